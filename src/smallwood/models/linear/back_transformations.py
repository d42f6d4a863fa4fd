"""From a prediction on a transformed scale to the expected value of the target."""

import numpy as np
from scipy.special import ndtr

from smallwood.models.linear.transformations import LARGEST_EXPONENT, Transformation
from smallwood.numerics.arrays import Floats

NODES = 48
BANDS = 64
"""Quadrature nodes and bands of residuals: enough that neither shows in a total."""


def normal_expectation(transformation: Transformation, mean: Floats, variance: Floats) -> Floats:
    """E[inverse(t)] for t ~ N(mean, variance): a closed form, but for Box-Cox, which takes quadrature."""
    if transformation.kind == "none" or not variance.all():
        return transformation.inverse(mean)
    if transformation.power:
        nodes, weights = np.polynomial.hermite_e.hermegauss(NODES)
        return _mixture(transformation, mean, np.sqrt(variance), nodes, weights)
    if not transformation.shift:
        return transformation.inverse(mean + variance / 2)
    above = _expm1_above_zero(mean, variance)
    return transformation.shift * (
        above if transformation.nonnegative else above - _expm1_above_zero(-mean, variance)
    )


def smeared(transformation: Transformation, mean: Floats, spread: Floats, residuals: Floats) -> Floats:
    """Duan's (1983) mean of inverse(mean + spread * e) over the standardised residuals e."""
    if transformation.power == 0 and not transformation.shift and np.ptp(spread) == 0:
        return (
            transformation.inverse(mean) * np.exp(np.minimum(spread[0] * residuals, LARGEST_EXPONENT)).mean()
        )
    return _mixture(transformation, mean, spread, *_condensed(residuals))


def _expm1_above_zero(mean: Floats, variance: Floats) -> Floats:
    """E[max(exp(t) - 1, 0)]."""
    sd = np.sqrt(variance)
    lognormal = np.exp(np.minimum(mean + variance / 2, LARGEST_EXPONENT))
    return np.maximum(lognormal * ndtr(mean / sd + sd) - ndtr(mean / sd), 0)


def _mixture(
    transformation: Transformation, mean: Floats, spread: Floats, nodes: Floats, weights: Floats
) -> Floats:
    total = np.zeros(len(mean))
    for node, weight in zip(nodes, weights / weights.sum(), strict=True):
        total += weight * transformation.inverse(mean + spread * node)
    return total


def _condensed(residuals: Floats) -> tuple[Floats, Floats]:
    """Two points for each narrow band of residuals, with its mean and variance: N x n terms are too many."""
    edges = np.linspace(residuals.min(), residuals.max(), BANDS + 1)[1:-1]
    band = np.unique(np.digitize(residuals, edges), return_inverse=True)[1]
    counts = np.bincount(band)
    means = np.bincount(band, residuals) / counts
    spreads = np.sqrt(np.bincount(band, (residuals - means[band]) ** 2) / counts)
    return np.concatenate([means - spreads, means + spreads]), np.tile(counts, 2).astype(float)
