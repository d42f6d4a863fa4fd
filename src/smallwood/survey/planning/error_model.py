"""What is expected of a target before the survey: its mean and its spread for each frame unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import chdtr, chdtri

from smallwood.errors import InputError
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.quantiles import typical_magnitude
from smallwood.survey.size import SMALL_UNIT

USUAL_SPREAD = 0.5
"""With nothing to learn from, it sets the level of the anticipated CVs. It hardly changes a plan for `n`."""
USUAL_POWER = 0.85
"""Large units are a little steadier than small ones: between Poisson errors, 0.5, and proportional ones."""
USUAL_OFFSET = 0.3
"""A unit far below its domain's median is often there by chance, and is likely to come back."""
EFFECT_SHARE = 0.3
"""The standard deviation of the domain effects, as a share of a typical unit's, where it is not learned."""
OUTLIER = 6.0
"""Residuals count up to this many standard deviations, so that one windfall does not steer the plan."""
FEWEST_PAIRS = 30
MOST_PAIRS = 100_000
"""More pairs would not change the three parameters of the spread."""
TAIL_UNITS = 50
"""Smaller domains count as this large, so that none is planned as if it could hold no outlier."""
PASSES = 4
LEAST_MEAN = 0.05
"""A mean is at least this share of the unit's size, where a negative intercept would take it to zero."""


@dataclass(frozen=True)
class ErrorModel:
    """With t a domain's median size and s = size / t, a unit's target has

        mean = t b_d (s + intercept)
        sd = t b_d (1 + intercept) c_d spread ((s + offset) / (1 + offset))^power

    and all units of a domain are off by a common factor, whose standard deviation is `effect_sd`.
    """

    spread: float = USUAL_SPREAD
    power: float = USUAL_POWER
    offset: float = USUAL_OFFSET
    intercept: float = USUAL_OFFSET
    effect_sd: float = EFFECT_SHARE * USUAL_SPREAD
    slopes: pd.Series = field(default_factory=pd.Series)
    """b_d by the domain's name, with a geometric mean near 1. Other domains get 1."""
    spread_factors: pd.Series = field(default_factory=pd.Series)
    """c_d, in the same way."""
    tail: tuple[float, ...] = (1.0,)
    """The factor on the variance of a domain with 1, 2, 4, ... units. See `tail_factors`."""
    pairs: int = 0
    """The number of units that it was learned from."""

    @classmethod
    def assumed(cls, spread: float | None) -> "ErrorModel":
        """The model for a frame alone."""
        return cls(spread=spread, effect_sd=EFFECT_SHARE * spread) if spread else cls()

    def moments(self, size: Floats, domain: Ints, names: np.ndarray) -> tuple[Floats, Floats]:
        """Each unit's mean and variance. `names` are those of the domains."""
        typical = typical_sizes(size, domain)[domain]
        relative = size / typical
        level = typical * self.slopes.reindex(names, fill_value=1).to_numpy(float)[domain]
        factor = self.spread_factors.reindex(names, fill_value=1).to_numpy(float)[domain]
        sd = self.spread * (1 + self.intercept) * _growth(relative, self.power, self.offset)
        return level * _mean(relative, self.intercept), (level * factor * sd) ** 2

    def tail_factors(self, units: Floats, robust: Bools) -> Floats:
        """The variance that a typical domain with so many units has, as a multiple of the model's.

        Most of a skewed target's variance lies in rare windfalls. The overall total holds them all, while a
        domain of N units seldom holds one that is rarer than 1 in N. A `robust` estimate also clips those
        in its sample, and errs about as a plain one would with the root of N.
        """
        doublings = np.log2(np.maximum(units, TAIL_UNITS))
        return np.interp(np.where(robust, doublings / 2, doublings), range(len(self.tail)), self.tail)


def planning_size(size: Floats, others: Mapping[str, Floats], domain: Ints) -> Floats:
    """The size measure, corrected by the `others`, which are the target's further numeric covariates.

    A regression on logs, within domains, predicts each unit's size from them. The prediction replaces a zero
    or a gap. A unit below it, such as a hotel out of season, is raised to the geometric mean of the two.
    """
    known = size > 0
    logs = np.log(size, where=known, out=np.zeros(len(size)))
    rows = np.flatnonzero(known)[:: 1 + known.sum() // MOST_PAIRS]
    predicted = np.log(typical_sizes(size, domain))[domain]
    if not others:
        return np.where(known, size, np.exp(predicted))

    def centred(values: Floats) -> Floats:
        """The log, kept finite at zero, less its domain's mean. A gap is at that mean."""
        values = np.log(np.abs(values) + typical_magnitude(np.nan_to_num(values[rows]), SMALL_UNIT))
        seen = ~np.isnan(values)
        means = np.bincount(domain, np.where(seen, values, 0)) / np.maximum(np.bincount(domain, seen), 1)
        return np.where(seen, values - means[domain], 0)

    terms = np.column_stack([centred(values)[rows] for values in others.values()])
    slopes = np.linalg.lstsq(terms, (logs - predicted)[rows])[0]
    for slope, values in zip(slopes, others.values(), strict=True):
        predicted += slope * centred(values)
    return np.exp(np.where(known, np.maximum(logs, (logs + predicted) / 2), predicted))


def typical_sizes(size: Floats, domain: Ints) -> Floats:
    """Each domain's median of the sizes above zero, or else the median of all."""
    positive = pd.Series(size).where(size > 0)
    medians = positive.groupby(domain).median().reindex(range(domain.max() + 1))
    return medians.fillna(positive.median() if medians.isna().any() else 1).fillna(1).to_numpy()


def learn(size: Floats, y: Floats, domain: Ints, names: np.ndarray, source: str) -> ErrorModel:
    """Fit the model to an earlier frame, whose target `y` is NaN where it was not observed.

    The mean, the spread and the domains' factors are fitted in turn. The factors are shrunk together.
    """
    typical = typical_sizes(size, domain)[domain]
    rows = np.flatnonzero(np.isfinite(y) & (size > 0))
    rows = rows[:: 1 + len(rows) // MOST_PAIRS]
    if np.count_nonzero(y[rows]) < FEWEST_PAIRS:
        raise InputError(
            f"{source}: fewer than {FEWEST_PAIRS} units have both values, too few to learn from."
        )
    relative = size[rows] / typical[rows]
    domain = domain[rows]
    # A target such as profit has a total near zero. Its errors are then taken relative to its magnitudes.
    y = y[rows] / typical[rows]
    y = y / (np.abs(y).sum() / relative.sum())
    signed = y
    y = np.abs(y)

    shape = np.array([USUAL_POWER, np.log(USUAL_OFFSET)])
    slopes: Floats = np.ones(len(names))
    mean = relative
    sd = _growth(relative, USUAL_POWER, USUAL_OFFSET)
    sd = sd * np.sqrt(np.mean(((y - mean) / sd) ** 2))
    if not sd.any():
        raise InputError(f"{source}: the two values are exactly proportional, so they show no spread.")
    for _ in range(PASSES):
        clipped = mean + np.clip(y - mean, -OUTLIER * sd, OUTLIER * sd)
        terms = np.column_stack([relative, np.ones(len(y))]) * (slopes[domain] / sd)[:, None]
        slope, constant = np.linalg.lstsq(terms, clipped / sd)[0]
        slope = max(slope, LEAST_MEAN * constant)
        intercept = max(constant / slope, LEAST_MEAN - 1 / 2)
        common = slope * _mean(relative, intercept)
        precision = (common * slopes[domain] / sd) ** 2
        slopes, effect_sd = _shrunk_factors(clipped / common, precision, domain, len(names))
        mean = common * slopes[domain]
        whole = signed - mean * np.sum(signed) / np.sum(y)
        residual = np.clip(whole, -OUTLIER * sd, OUTLIER * sd)
        shape, scale = _spread(residual / slopes[domain], relative, shape)
        sd = scale * slopes[domain] * _growth(relative, shape[0], np.exp(shape[1]))
    absolute = np.abs(residual / sd)
    precision = np.full(len(y), absolute.mean() ** 2 / absolute.var())
    factors, _ = _shrunk_factors(absolute / absolute.mean(), precision, domain, len(names))
    spread = float(scale / slope / (1 + intercept))
    return ErrorModel(
        spread=spread,
        power=float(shape[0]),
        offset=float(np.exp(shape[1])),
        intercept=float(intercept),
        # One period may by chance show no effects, and a plan that counts on none has no reserve.
        effect_sd=max(effect_sd, EFFECT_SHARE * spread / 3),
        slopes=pd.Series(slopes, names),
        spread_factors=pd.Series(factors, names),
        tail=_tail((whole / sd / factors[domain]) ** 2),
        pairs=len(y),
    )


def _tail(squares: Floats) -> tuple[float, ...]:
    """The mean of the squares, capped at the median of the largest among 1, 2, 4, ... of them.

    It is divided by that of normal residuals, which lose nothing as they hold no windfalls.
    """
    levels = 0.5 ** (0.5 ** np.arange(np.log2(len(squares)) + 4))
    capped = np.array([np.minimum(squares, cap).mean() for cap in np.quantile(squares, levels)])
    normal_caps = chdtri(1, 1 - levels)
    return tuple((capped / (chdtr(3, normal_caps) + normal_caps * (1 - levels))).tolist())


def _mean(relative: Floats, intercept: float) -> Floats:
    return np.maximum(relative + intercept, LEAST_MEAN * (relative + LEAST_MEAN))


def _growth(relative: Floats, power: float, offset: float) -> Floats:
    return ((relative + offset) / (1 + offset)) ** power


def _spread(residual: Floats, relative: Floats, start: Floats) -> tuple[Floats, float]:
    """The power and the log of the offset by normal likelihood, and the sd of a unit of the median size."""

    def variance_and_growth(shape: Floats) -> tuple[float, Floats]:
        growth = _growth(relative, shape[0], np.exp(shape[1]))
        return float(np.mean((residual / growth) ** 2)), growth

    def deviance(shape: Floats) -> float:
        variance, growth = variance_and_growth(shape)
        return float(np.log(variance) + 2 * np.log(growth).mean())

    shape = minimize(deviance, start, method="L-BFGS-B", bounds=[(0, 1), (np.log(0.01), np.log(10))]).x
    return shape, float(np.sqrt(variance_and_growth(shape)[0]))


def _shrunk_factors(ratio: Floats, precision: Floats, domain: Ints, n_domains: int) -> tuple[Floats, float]:
    """Each domain's weighted mean of ratios around 1, shrunk to the typical one, and the true means' sd.

    The variance of the true means is DerSimonian and Laird's moment estimate.
    """
    weight = np.bincount(domain, precision, n_domains)
    excess = np.bincount(domain, precision * (ratio - 1), n_domains)
    seen = weight > 0
    heterogeneity = np.sum(excess[seen] ** 2 / weight[seen]) - excess.sum() ** 2 / weight.sum()
    room = weight.sum() - weight @ weight / weight.sum()
    variance = max(heterogeneity - (seen.sum() - 1), 0) / room if seen.sum() > 1 else 0.0
    damping = 1 + variance * weight
    typical = np.sum(excess / damping) / np.sum(weight / damping)
    factors = 1 + (typical + variance * excess) / damping
    return np.maximum(factors, LEAST_MEAN), float(np.sqrt(variance))
