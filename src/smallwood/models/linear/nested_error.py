"""The nested-error model of Battese, Harter and Fuller (1988), fitted from each domain's sums.

    y = x'b + z v + e,   v ~ N(0, effect_variance) for each domain,   e ~ N(0, residual_variance / precision)

Given the ratio of the two variances all else has a closed form, so the fit is a search in one dimension.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.optimize import brentq

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.least_squares import Basis

Method = Literal["reml", "ml", "adjusted_reml"]
"""The last maximises sd(v) times the restricted likelihood, so sd(v) is not zero (Li and Lahiri 2010)."""

RATIOS = np.concatenate([[0], 10.0 ** np.arange(-4, 9.5)])
"""Where the search starts: variance ratios, times the mean precision of a sampled domain."""
FLAT = 1e-7
"""A gain in deviance below this is rounding, and no evidence of domain effects."""
FEWEST_WITHIN = 5
"""Respondents beyond each domain's first. With fewer, the two variances can't be told apart."""
PERFECT = 1e-24
"""A residual sum of squares below this share of the total one is rounding."""


@dataclass(frozen=True)
class Observations:
    """The respondents on the model's scale."""

    y: Floats
    domain: Ints
    n_domains: int
    x: Floats | None = None
    """The fixed part, n x p, with its intercept if it has one. None is no fixed part."""
    precision: Floats | None = None
    """Each unit's inverse error variance up to a constant, above zero. None is equal variances."""
    loading: Floats | None = None
    """z, which makes the effect a random slope. None is 1, a random intercept."""


@dataclass(frozen=True)
class NestedError:
    """The estimates, and the best linear unbiased predictions of the domain effects."""

    coefficients: Floats
    """Zero for aliased columns."""
    estimable: Bools
    covariance: Floats
    """Of the coefficients."""
    effect_variance: float
    residual_variance: float
    """Of a unit whose precision is 1."""
    effects: Floats
    """Each domain's predicted effect, zero where it has no sample."""
    shrinkage: Floats
    """The share of a domain's mean residual that becomes its effect."""
    log_likelihood: float
    """Restricted, after REML. Infinite for a perfect fit."""

    @property
    def effect_error_variance(self) -> Floats:
        """The variance of each domain's effect, given the sample and the parameters."""
        return self.effect_variance * (1 - self.shrinkage)


@dataclass(frozen=True)
class _Profile:
    """The deviance as a function of the variance ratio, in a basis where X'WX is the identity."""

    mass: Floats
    """Each domain's sum of precision times z^2."""
    x_mean: Floats
    y_mean: Floats
    moments: Floats
    squares: float
    freedom: int
    restricted: bool
    adjusted: bool

    def solve(self, ratio: float) -> tuple[Floats, Floats, float]:
        """The inverse of X'V^-1 X, the coefficients, and the generalised residual sum of squares."""
        removed = ratio * self.mass**2 / (1 + ratio * self.mass)
        weighted = self.x_mean.T * removed
        inverse = np.linalg.inv(np.eye(len(self.moments)) - weighted @ self.x_mean)
        moments = self.moments - weighted @ self.y_mean
        coefficients = inverse @ moments
        squares = self.squares - removed @ self.y_mean**2 - moments @ coefficients
        return inverse, coefficients, max(squares, 1e-15 * self.squares)

    def deviance(self, ratio: float) -> float:
        inverse, _, squares = self.solve(ratio)
        deviance = self.freedom * np.log(squares / self.squares) + np.log1p(ratio * self.mass).sum()
        if self.adjusted:
            deviance -= np.log(ratio) if ratio else -np.inf
        return deviance - np.linalg.slogdet(inverse)[1] if self.restricted else deviance

    def slope(self, ratio: float) -> float:
        inverse, coefficients, squares = self.solve(ratio)
        information = self.mass / (1 + ratio * self.mass)
        spread = self.freedom * (self.y_mean - self.x_mean @ coefficients) ** 2 / squares
        if self.restricted:
            spread += ((self.x_mean @ inverse) * self.x_mean).sum(axis=1)
        return information.sum() - information**2 @ spread - (1 / max(ratio, 1e-300) if self.adjusted else 0)

    def best_ratio(self) -> float:
        """The grid finds the deepest valley. The root of the slope gives its floor to full precision."""
        if not self.mass.any():
            return 0.0
        grid = RATIOS / self.mass[self.mass > 0].mean()
        deviances = np.array([self.deviance(ratio) for ratio in grid])
        best = int(deviances.argmin())
        if deviances[0] - deviances[best] < FLAT * max(1, grid[best] / grid[-6]):
            return 0.0
        slope = self.slope(grid[best])
        other = min(best + 1, len(grid) - 1) if slope < 0 else best - 1
        if slope * self.slope(grid[other]) >= 0:
            return float(grid[best])
        return brentq(self.slope, grid[best], grid[other], xtol=1e-13 * grid[best], rtol=1e-13, disp=False)


def fit_nested_error(data: Observations, method: Method = "reml", ratio: float | None = None) -> NestedError:
    """Fit the model. A given `ratio`, effect_variance / residual_variance, is kept and not estimated."""
    n = len(data.y)
    x = np.empty((n, 0)) if data.x is None else data.x
    precision = np.ones(n) if data.precision is None else data.precision
    basis = Basis.of(x, precision)
    # Work on least-squares residuals: sums of squares of y itself would cancel in a close fit.
    start = basis.solve(x.T @ (precision * data.y))
    profile = _profile(replace(data, x=x, precision=precision), start, basis, method)
    estimable = np.isin(np.arange(x.shape[1]), basis.kept)
    if n <= len(basis.kept) or profile.squares <= PERFECT * (precision @ data.y**2):
        none = np.zeros(data.n_domains)
        return NestedError(start, estimable, np.zeros((len(start), len(start))), 0.0, 0.0, none, none, np.inf)

    if ratio is None:
        # Only units that share a domain tell its effect from their own errors.
        within = n - np.count_nonzero(profile.mass)
        ratio = profile.best_ratio() if within >= min(FEWEST_WITHIN, n / 4) else 0.0
    inverse, correction, squares = profile.solve(ratio)
    variance = float(squares / profile.freedom)
    shrinkage = ratio * profile.mass / (1 + ratio * profile.mass)
    constant = profile.freedom * (1 + np.log(2 * np.pi * profile.squares / profile.freedom))
    if profile.restricted:
        constant -= 2 * np.log(np.diag(basis.rotation[basis.kept])).sum()
    return NestedError(
        coefficients=start + basis.rotation @ correction,
        estimable=estimable,
        covariance=variance * basis.rotation @ inverse @ basis.rotation.T,
        effect_variance=float(ratio * variance),
        residual_variance=variance,
        effects=shrinkage * (profile.y_mean - profile.x_mean @ correction),
        shrinkage=shrinkage,
        log_likelihood=float(np.log(precision).sum() - constant - profile.deviance(ratio)) / 2,
    )


def domain_sums(x: Floats, weight: Floats, domain: Ints, n_domains: int) -> Floats:
    """The weighted sums of each column of `x`, one row for each domain."""
    sums = np.zeros((n_domains, x.shape[1]))
    for index, column in enumerate(x.T):
        sums[:, index] = np.bincount(domain, weight * column, n_domains)
    return sums


def _profile(data: Observations, start: Floats, basis: Basis, method: Method) -> _Profile:
    x = data.x
    precision = data.precision
    assert x is not None and precision is not None
    residual = data.y - x @ start
    domain = data.domain.astype(np.intp)
    loading = 1.0 if data.loading is None else data.loading
    pull = precision * loading
    mass = np.bincount(domain, pull * loading, data.n_domains).astype(float)
    divisor = np.where(mass > 0, mass, 1)
    freedom = len(residual) - len(basis.kept) * (method != "ml")
    # With fewer than three domains the adjusted likelihood has no maximum.
    adjusted = bool(method == "adjusted_reml" and np.count_nonzero(mass) >= 3 and freedom > 1)
    return _Profile(
        mass=mass,
        x_mean=domain_sums(x, pull, domain, data.n_domains) @ basis.rotation / divisor[:, None],
        y_mean=np.bincount(domain, pull * residual, data.n_domains) / divisor,
        moments=basis.rotation.T @ (x.T @ (precision * residual)),
        squares=float(precision @ residual**2),
        freedom=freedom - adjusted,
        restricted=method != "ml",
        adjusted=adjusted,
    )
