"""Robust scales, ratios and regressions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.least_squares import weighted_least_squares
from smallwood.numerics.quantiles import weighted_quantile

MAD_TO_SD = 1.482602218505602
"""The standard deviation of a normal variable over its median absolute value."""
HUBER = 1.345
"""Huber's bound, in standard deviations, which is 95% efficient under normal errors."""
ROUNDING = 1e-9
"""A difference below this share of the values is rounding, and must steer nothing."""
REWEIGHTINGS = 5


def robust_sd(residual: Floats, rounding: float = 0.0) -> float:
    """1.4826 times the median absolute residual.

    Residuals up to `rounding` are left out, since many exact fits would make the scale vanish.
    """
    sizes = np.abs(residual)
    sizes = sizes.compress(sizes > rounding)
    if len(sizes) == 0:
        return 0.0
    # This is `np.median` at a fraction of its cost, since NumPy vectorises a partition at one point only.
    half = len(sizes) // 2
    sizes.partition(half)
    return MAD_TO_SD * float(sizes[half] if len(sizes) % 2 else (sizes[:half].max() + sizes[half]) / 2)


def winsorised(residual: Floats, bound: float) -> Floats:
    """Clip standardised residuals at `bound` robust standard deviations.

    Each side has its own. With one for both, the few positive values of a target that is mostly zero
    would all count as outliers.
    """
    rounding = ROUNDING * np.abs(residual).mean()
    below = robust_sd(residual.compress(residual < 0), rounding)
    above = robust_sd(residual.compress(residual > 0), rounding)
    return np.clip(residual, -bound * below, bound * above)


def huber_weights(residual: Floats, varying: Bools, bound: float | None) -> Floats:
    """min(1, bound s / |residual|), where s is the robust scale of the residuals that `varying` marks.

    With a column for each of several targets, a unit gets the least of its weights. No bound gives ones.
    """
    weight = np.ones(len(residual))
    if bound is not None:
        for column, marks in zip(np.atleast_2d(residual.T), np.atleast_2d(varying.T), strict=True):
            if limit := bound * robust_sd(column[marks]):
                weight = np.minimum(weight, limit / np.maximum(np.abs(column), limit))
    return weight


@dataclass(frozen=True)
class HuberFit:
    """The coefficients, and the weights for which they are those of least squares."""

    coefficients: Floats
    weight: Floats


def huber_regression(
    x: Floats,
    y: Floats,
    start: Floats,
    scale: Floats,
    varying: Bools,
    bound: float | None = HUBER,
    weight: Floats | float = 1.0,
    rescale: Callable[[Floats], Floats] | None = None,
) -> HuberFit:
    """Minimise sum weight * huber((y - x'b) / scale) by reweighting, from the fitted values `start`.

    `rescale` takes each step's coefficients to new scales. Where `y` has a column for each of several
    targets, all share the weights, so identities between them hold in the fit.
    """
    fitted = start
    for _ in range(REWEIGHTINGS):
        residual = beyond_rounding(y - fitted, y)
        used = weight * huber_weights((residual.T / scale).T, varying, bound) / scale**2
        coefficients = weighted_least_squares(x, y, used)
        fitted = x @ coefficients
        if rescale:
            scale = rescale(coefficients)
    return HuberFit(coefficients, used)


def beyond_rounding(residual: Floats, y: Floats) -> Floats:
    """The residuals, with zeros in each column that is fitted perfectly."""
    return residual * (np.abs(residual).max(axis=0) > ROUNDING * np.abs(y).max(axis=0))


def median_ratio(y: Floats, x: Floats, weight: Floats) -> float:
    """The weighted median of y / x where neither is zero, times the share of the weight with y not zero.

    A median that left the zeros in would be zero for a rare item.
    """
    used = (x != 0) & (y != 0)
    if not used.any():
        return 0.0
    median = weighted_quantile(y[used] / x[used], weight[used], 0.5)
    return float(median * weight[used].sum() / weight[x != 0].sum())
