"""Robust multiplicative corrections to positive predictions: y = offset exp(x'b + v_d) + e."""

from dataclasses import dataclass

import numpy as np

from smallwood.models.linear.nested_error import NestedError, Observations, fit_nested_error
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.robust import winsorised
from smallwood.numerics.spread import Spread

CLIP = 2.5
"""Robust standard deviations beyond which a unit has no further say in the model."""
LARGEST_RESIDUAL = 4.0
LARGEST_STEP = 2.0
TOLERANCE = 0.05
"""The fit stops when no domain's predictions move by this share of a typical residual."""
MAX_ITERATIONS = 20
SD_MULTIPLES = np.linspace(0.1, 2.5, 25)


@dataclass(frozen=True)
class Respondents:
    y: Floats
    domain: Ints
    n_domains: int
    variance_ratio: float | None = None
    """Of the domain effects to the residuals, if it is not to be estimated."""


@dataclass(frozen=True)
class RelativeFit:
    model: NestedError
    fitted: Floats
    """The respondents' predictions, with their domain effects."""
    pseudo: Observations

    def effect_sd(self) -> float:
        """The upper quartile of its posterior under a flat prior on the variance.

        This is for errors. A few dozen domains leave the variance so uncertain that intervals which take
        its estimate for the truth are too short, and of no width at all where that is zero.
        """
        mode = fit_nested_error(self.pseudo, "adjusted_reml")
        if mode.effect_variance == 0:
            return 0.0
        ratios = SD_MULTIPLES**2 * mode.effect_variance / mode.residual_variance
        likelihoods = np.array(
            [fit_nested_error(self.pseudo, ratio=ratio).log_likelihood for ratio in ratios]
        )
        mass = SD_MULTIPLES * np.exp(likelihoods - likelihoods.max())
        multiple = np.interp(0.75 * mass.sum(), np.cumsum(mass) - mass / 2, SD_MULTIPLES)
        return float(multiple * np.sqrt(mode.effect_variance))


def working_residuals(y: Floats, fitted: Floats) -> tuple[Floats, Floats]:
    """The winsorised (y - fitted) / fitted, and their precisions with a mean of one.

    A shift moves only the residuals that are not clipped, so all are divided by the share of those.
    """
    scale = Spread.of(fitted, y - fitted).at(fitted)
    relative_scale = scale / fitted
    standardised = (y - fitted) / scale
    clipped = winsorised(standardised, CLIP)
    residual = clipped * relative_scale / np.mean(clipped == standardised)
    precision = relative_scale**-2
    # The spread hardly bounds a tiny unit's relative residual. A rare item's are all large, and must stay so.
    limit = max(LARGEST_RESIDUAL, winsorised(residual, CLIP).max())
    return np.clip(residual, -LARGEST_RESIDUAL, limit), precision / precision.mean()


def fit_relative(respondents: Respondents, offset: Floats, x: Floats | None = None) -> RelativeFit:
    """Penalised quasi-likelihood on Huber's pseudo-observations. Without `x`, the fixed part is a constant.

    It models the mean, not the mean of logs, so it needs no back-transformation and takes zeros as they are.
    """
    y, domain, n_domains = respondents.y, respondents.domain, respondents.n_domains
    x = np.ones((len(y), 1)) if x is None else x
    correction, fitted = np.zeros(len(y)), offset
    for _ in range(MAX_ITERATIONS):
        residual, precision = working_residuals(y, fitted)
        pseudo = Observations(correction + residual, domain, n_domains, x, precision)
        model = fit_nested_error(pseudo, ratio=respondents.variance_ratio)
        updated = x @ model.coefficients + model.effects[domain]
        updated = np.clip(updated, correction - LARGEST_STEP, correction + LARGEST_STEP)
        moved = np.bincount(domain, precision * (updated - correction) ** 2)
        correction, fitted = updated, offset * np.exp(updated)
        if (moved <= np.bincount(domain, precision) * (TOLERANCE**2 * model.residual_variance + 1e-20)).all():
            break
    return RelativeFit(model, fitted, pseudo)
