"""Robust multiplicative corrections to positive predictions: y = offset exp(x'b + v_d) + e."""

from dataclasses import dataclass

import numpy as np

from smallwood.arrays import Floats, Ints
from smallwood.models.nested_error import NestedError, Observations, fit_nested_error
from smallwood.models.spread import Spread, winsorised

CLIP = 2.0
"""Robust standard deviations beyond which a unit has no further say in the model."""
LARGEST_STEP = 4.0
LARGEST_CORRECTION = 25.0
TOLERANCE = 0.05
"""The fit stops when no domain's predictions move by this share of a typical residual."""
MAX_ITERATIONS = 20


@dataclass(frozen=True)
class Respondents:
    y: Floats
    domain: Ints
    n_domains: int


@dataclass(frozen=True)
class RelativeFit:
    model: NestedError
    fitted: Floats
    """The respondents' predictions, with their domain effects."""
    pseudo: Observations

    def effect_sd(self) -> float:
        """For errors, where an estimate of exactly zero would claim that the domains do not differ."""
        return float(np.sqrt(fit_nested_error(self.pseudo, "adjusted_reml").effect_variance))


def working_residuals(y: Floats, fitted: Floats) -> tuple[Floats, Floats]:
    """The winsorised (y - fitted) / fitted, and their precisions with a mean of one."""
    scale = Spread.of(fitted, y - fitted).at(fitted)
    relative_scale = scale / fitted
    residual = winsorised((y - fitted) / scale, CLIP) * relative_scale
    precision = relative_scale**-2
    return np.clip(residual, -LARGEST_STEP, LARGEST_STEP), precision / precision.mean()


def fit_relative(respondents: Respondents, offset: Floats, x: Floats | None = None) -> RelativeFit:
    """Penalised quasi-likelihood on Huber's pseudo-observations. Without `x`, the fixed part is a constant.

    It models the mean and not the mean of logs, so it needs no back-transformation and takes zeros as they are.
    """
    y, domain, n_domains = respondents.y, respondents.domain, respondents.n_domains
    x = np.ones((len(y), 1)) if x is None else x
    correction, fitted = np.zeros(len(y)), offset
    for _ in range(MAX_ITERATIONS):
        residual, precision = working_residuals(y, fitted)
        pseudo = Observations(correction + residual, domain, n_domains, x, precision)
        model = fit_nested_error(pseudo)
        updated = np.clip(
            x @ model.coefficients + model.effects[domain], -LARGEST_CORRECTION, LARGEST_CORRECTION
        )
        moved = np.bincount(domain, precision * (updated - correction) ** 2)
        correction, fitted = updated, offset * np.exp(updated)
        if (moved <= np.bincount(domain, precision) * (TOLERANCE**2 * model.residual_variance + 1e-20)).all():
            break
    return RelativeFit(model, fitted, pseudo)
