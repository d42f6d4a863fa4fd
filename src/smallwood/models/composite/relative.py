"""Robust multiplicative corrections to positive predictions: y = offset exp(x'b + v_d) + e."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from smallwood.models.linear.nested_error import NestedError, Observations
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.robust import HUBER, ROUNDING, winsorised
from smallwood.numerics.spread import Spread, volatility

TOLERANCE = 0.05
"""The fit stops when no domain moves by this share of a typical residual, or of themselves."""
MAX_ITERATIONS = 20
"""Most fits take three or four. A domain at twenty times the level of the others takes about ten."""


@dataclass(frozen=True)
class Respondents:
    """The answers, made positive on average, and the domains that carry random effects."""

    y: Floats
    domain: Ints
    n_domains: int

    def volatility(self, fitted: Floats) -> Floats:
        """How widely each domain's residuals spread, against those of all domains."""
        scale = Spread.of(fitted, self.y - fitted).at(fitted)
        return volatility((self.y - fitted) / scale, self.y != 0, self.domain, self.n_domains)

    def working_residuals(self, fitted: Floats, bound: float = HUBER) -> tuple[Floats, Floats]:
        """The clipped (y - fitted) / fitted, and their precisions with a mean of one."""
        residual = self.y - fitted
        scale = Spread.of(fitted, residual).at(fitted)
        scale *= volatility(residual / scale, self.y != 0, self.domain, self.n_domains)[self.domain]
        precision = (fitted / scale) ** 2
        return winsorised(residual / scale, bound) * scale / fitted, precision / precision.mean()


@dataclass(frozen=True)
class RelativeFit:
    """The last linear step of the fit, on logs."""

    model: NestedError
    fitted: Floats
    """The respondents' predictions, with their domain effects."""
    converged: bool


def fit_relative(
    respondents: Respondents,
    offset: Floats,
    solve: Callable[[Observations], NestedError],
    x: Floats | None = None,
) -> RelativeFit:
    """Penalised quasi-likelihood: `solve` is applied to Huber's pseudo-observations until they settle.

    It models the mean, not the mean of logs, so it needs no back-transformation and takes zeros as they are.
    Without `x`, the fixed part is a constant.
    """
    domain = respondents.domain
    x = np.ones((len(domain), 1)) if x is None else x
    correction: Floats = np.zeros(len(domain))
    fitted = offset
    for _ in range(MAX_ITERATIONS):
        residual, precision = respondents.working_residuals(fitted)
        model = solve(Observations(correction + residual, domain, respondents.n_domains, x, precision))
        # A working residual is never below -1, and a step upwards is held to the same length.
        step = np.clip(x @ model.coefficients + model.effects[domain] - correction, -1, 1)
        correction = correction + step
        fitted = offset * np.exp(correction)
        allowed = TOLERANCE**2 * min(model.residual_variance, 1) + ROUNDING**2
        if converged := bool((np.bincount(domain, precision * (step**2 - allowed)) <= 0).all()):
            break
    return RelativeFit(model, fitted, converged)
