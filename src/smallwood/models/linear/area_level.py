"""The area-level model of Fay and Herriot (1979), fitted by REML.

y = x'b + u + e,   u ~ N(0, A) for each area,   e ~ N(0, psi) with psi known
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.least_squares import Basis

RATIOS = np.append(0, 10.0 ** np.arange(-6, 6.5, 0.5))
"""Where the search for A starts, as multiples of the direct estimates' variance."""
FEWEST_FOR_SMOOTHING = 3
"""Areas for each coefficient of the variance function. With fewer, it is cut down to its level."""


@dataclass(frozen=True)
class AreaModel:
    """A fitted model. Each array has an entry, or a row, for each area, sampled or not."""

    effect_variance: float
    """A."""
    coefficients: Floats
    root: Floats
    """The coefficients' covariance Q is root @ root.T."""
    shrinkage: Floats
    """g = A / (A + psi), the weight of the direct estimate."""
    estimate: Floats
    """g y + (1 - g) x'b."""
    own_error: Floats
    """g psi + 4 psi^2 / ((A + psi)^3 sum (A + psi)^-2): the part of the MSE that areas don't share."""
    shared_error: Floats
    """(1 - g) x @ root. Its squares add up to the part of the MSE that comes from b."""

    @property
    def mse(self) -> Floats:
        """The second-order approximation of Datta and Lahiri (2000)."""
        return self.own_error + (self.shared_error**2).sum(axis=1)


def fit_area_model(y: Floats, psi: Floats, x: Floats, adjusted: bool = False) -> AreaModel:
    """`y` is NaN for an area without a direct estimate, and `psi` is positive for the others.

    `adjusted` multiplies the likelihood by the root of A, which keeps A above zero (Li and Lahiri 2010).
    """
    seen = ~np.isnan(y)
    effect_variance = _reml(y[seen], psi[seen], x[seen], adjusted)
    precision = np.zeros(len(y))
    precision[seen] = 1 / (effect_variance + psi[seen])
    basis = Basis.of(x, precision)
    coefficients = basis.solve(x.T @ (precision * np.nan_to_num(y)))
    shrinkage = effect_variance * precision
    synthetic = x @ coefficients
    of_estimating_variance = 4 * (1 - shrinkage) ** 2 * precision / (precision @ precision)
    return AreaModel(
        effect_variance,
        coefficients,
        basis.rotation,
        shrinkage,
        estimate=synthetic + shrinkage * np.nan_to_num(y - synthetic),
        own_error=effect_variance * (1 - shrinkage) + of_estimating_variance,
        shared_error=(1 - shrinkage)[:, None] * (x @ basis.rotation),
    )


def smoothed_variances(variance: Floats, usable: Bools, predictors: Floats, expected: Floats) -> Floats:
    """A generalised variance function: the regression of log(variance / expected) on the predictors' logs.

    It is fitted to the usable areas and scaled to keep their sum. A skewed target's own variance estimates
    are small exactly where the estimate is too low, so that the model would trust the worst ones most.
    """
    from statsmodels.regression.linear_model import OLS

    logs = np.log(predictors)
    x = np.column_stack([np.ones(len(logs)), logs - logs[usable].mean(axis=0)])
    x = x[:, Basis.of(x, usable.astype(float)).kept]
    if usable.sum() >= FEWEST_FOR_SMOOTHING * x.shape[1]:
        fitted = OLS(np.log(variance[usable] / expected[usable]), x[usable]).fit()
        expected = expected * np.exp(fitted.predict(x))
    return expected * variance[usable].sum() / expected[usable].sum()


def _reml(y: Floats, psi: Floats, x: Floats, adjusted: bool) -> float:
    """The A of the greatest restricted likelihood: the score's root beside the best of a grid."""

    def deviance_and_score(variance: float) -> tuple[float, float]:
        precision = 1 / (variance + psi)
        basis = Basis.of(x, precision)
        residual = y - x @ basis.solve(x.T @ (precision * y))
        log_determinant = -2 * np.log(np.abs(np.diag(basis.rotation[basis.kept]))).sum()
        deviance = precision @ residual**2 - np.log(precision).sum() + log_determinant
        score = precision**2 @ residual**2 - precision @ (1 - basis.leverage(x, precision))
        return (deviance - np.log(variance), score + 1 / variance) if adjusted else (deviance, score)

    grid = RATIOS[int(adjusted) :] * (y.var() + psi.min())
    deviances, scores = np.array([deviance_and_score(variance) for variance in grid]).T
    best = int(np.argmin(deviances))
    low = best if scores[best] > 0 else best - 1
    if low < 0 or low + 1 == len(grid) or scores[low] * scores[low + 1] > 0:
        return float(grid[best])
    return brentq(lambda variance: deviance_and_score(variance)[1], grid[low], grid[low + 1], xtol=1e-300)
