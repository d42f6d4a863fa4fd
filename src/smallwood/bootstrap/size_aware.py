"""Populations whose residuals come from respondents of like size.

One pool for all would hand a tiny firm's thousandfold growth to the largest ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.arrays import Floats, Ints
from smallwood.models.nested_error import Observations, fit_nested_error
from smallwood.models.spread import Spread, winsorised
from smallwood.survey.data import Population, TargetData
from smallwood.survey.domains import Breakdown

LARGEST_LEVERAGE = 0.5
PRIOR_RESPONDENTS = 10
CLIP = 3.0
"""Robust standard deviations within which a residual suits any domain."""
LARGEST_JUMP = 0.1
"""Beyond them a unit gains at most this share of its domain's largest, or the share that its donor gained.
A tiny wholesaler can grow by millions, and a tiny hairdresser does not."""


@dataclass(frozen=True)
class GroupEffects:
    """Random effects of a classification other than the model domain."""

    level: Ints
    """Each unit's group."""
    effects: Floats
    """Each group's, on logs."""
    sd: float


class SizeAwareWorld:
    """y* = m* + (y_j - m_j) s(m*) / s(m_j), for a respondent j from the unit's size pool.

    m* is the prediction with a new domain effect, and s the residuals' spread at a prediction. Residuals are
    not centred, so what a fit misses at some sizes is in its error. A respondent's zero is passed on as zero.
    """

    redraws_sample = False
    pools_bias = False
    """Whether the replicates' squared bias is averaged over the domains of a breakdown."""
    known_total: float | None = None
    """If it is set, each population has this total, so that a replicate knows its own as the round does."""
    groups: Sequence[GroupEffects] = ()

    def __init__(
        self, data: TargetData, prediction: Floats, marginal: Floats | None, effect_sd: Floats | None
    ) -> None:
        """`marginal` is each unit's prediction without its domain's effect, and `effect_sd` how far
        an effect of one standard deviation moves it, both on the target's scale."""
        self.data, self.prediction = data, prediction
        self.marginal = prediction if marginal is None else marginal
        self.effect_sd = np.zeros(len(prediction)) if effect_sd is None else effect_sd
        rows, y = data.sample.rows, data.sample.y
        self.nonnegative = bool((y >= 0).all())
        self.residual = y - prediction[rows]

        # The prediction says little of the spread where it is a difference, as of profit.
        size = np.abs(data.population.size)
        misfits = [_misfit(magnitude[rows], self.residual) for magnitude in (np.abs(prediction), size)]
        self.by_size = size if misfits[1] < misfits[0] - 0.01 else None
        self.spread = Spread.of(self._magnitude(prediction)[rows], self.residual)
        scale = self.spread.at(self._magnitude(prediction)[rows])
        self.volatility = _volatility(data, self.residual / scale)
        self.scale = scale * self.volatility[rows]

        pool = _pools(self._magnitude(self.marginal), rows)
        standardised = self.residual / self.scale
        standardised /= np.sqrt(1 - self._leverage(standardised))
        self.standardised, self.usual = standardised, np.abs(winsorised(standardised, CLIP)).max()
        self.largest = _largest_in_domain(data.population, np.abs(prediction))
        self.jump = np.maximum(
            self.residual / np.maximum(self.largest[rows], self.spread.floor), LARGEST_JUMP
        )

        # A respondent stands in its pool as often as its weight says, since volatile strata are oversampled.
        self.copies = np.rint(data.sample.weight).astype(int)
        self.order = np.lexsort((standardised, pool[rows]))
        self.donors = self.order.repeat(self.copies[self.order])
        counts = np.bincount(pool[rows], self.copies).astype(int)
        self.first, self.count = (np.cumsum(counts) - counts)[pool], counts[pool]

    def draw(self, levels: Floats, rng: np.random.Generator, new_effects: bool) -> Floats:
        expected = self._with_new_effects(rng) if new_effects else self.prediction
        donor = self.donors[self.first + np.minimum((levels * self.count).astype(np.intp), self.count - 1)]
        scale = self.spread.at(self._magnitude(expected)) * self.volatility
        ceiling = np.maximum(self.usual * scale, self.jump[donor] * self.largest)
        y = expected + np.minimum(self.standardised[donor] * scale, ceiling)
        y[(self.data.sample.y == 0)[donor]] = 0
        if self.nonnegative:
            y = np.maximum(y, 0)
        if self.known_total is not None:
            y += np.abs(y) * (self.known_total - y.sum()) / (np.abs(y).sum() or 1)
        return y

    def respondent_levels(self) -> Floats:
        rows, ends = self.data.sample.rows, np.cumsum(self.copies[self.order])[np.argsort(self.order)]
        return (ends - self.copies / 2 - self.first[rows]) / self.count[rows]

    def unobserved(self, expected: Floats) -> Floats:
        """The magnitude of each unit that is predicted, and zero for the respondents."""
        magnitude = self._magnitude(expected).copy()
        magnitude[self.data.sample.rows] = 0
        return magnitude

    def unmodelled_variance(self, breakdown: Breakdown) -> float:
        """The variance of the relative effects of a breakdown that divides the model domains."""
        population, rows = self.data.population, self.data.sample.rows
        usual_domain = np.zeros(population.n_domains, breakdown.code.dtype)
        usual_domain[population.domain] = breakdown.code
        if np.array_equal(usual_domain[population.domain], breakdown.code):
            return 0.0
        steadiness = np.maximum(self._magnitude(self.prediction)[rows], self.spread.floor) / self.scale
        relative = winsorised(self.residual / self.scale, CLIP) / steadiness
        residuals = Observations(
            relative, breakdown.code[rows], len(breakdown), np.ones((len(rows), 1)), steadiness**2
        )
        return fit_nested_error(residuals).effect_variance

    def _magnitude(self, expected: Floats) -> Floats:
        return np.abs(expected) if self.by_size is None else self.by_size

    def _leverage(self, standardised: Floats) -> Floats:
        """The part of each residual's variance that the fitted effect of its own domain took."""
        rows = self.data.sample.rows
        domain = self.data.population.domain[rows]
        signal = (self.effect_sd[rows] / self.scale / (standardised.std() or 1)) ** 2
        return np.minimum(signal / (1 + np.bincount(domain, signal)[domain]), LARGEST_LEVERAGE)

    @cached_property
    def _relative_sd(self) -> float:
        """Effects on a target that is never negative are lognormal, with this deviation on logs."""
        positive = self.marginal > 0
        if not (self.nonnegative and positive.any()):
            return 0.0
        return min(float(np.median(self.effect_sd[positive] / self.marginal[positive])), 1.0)

    def _with_new_effects(self, rng: np.random.Generator) -> Floats:
        population, bend = self.data.population, self._relative_sd
        effects = rng.standard_normal(population.n_domains)
        if bend > 0:
            effects = np.expm1(bend * effects) / bend
        expected = self.marginal + self.effect_sd * effects[population.domain]
        for group in self.groups:
            change = rng.normal(0, group.sd, len(group.effects)) - group.effects
            expected += np.abs(expected) * np.expm1(change)[group.level]
        return expected


def _volatility(data: TargetData, standardised: Floats) -> Floats:
    """For each unit, how wide its domain's residuals are against the rest, shrunk towards one."""
    domain, width = data.population.domain, np.abs(winsorised(standardised, CLIP))
    sums, counts = (
        np.bincount(domain[data.sample.rows], values, data.population.n_domains)
        for values in (width / width.mean() if width.any() else None, None)
    )
    return ((sums + PRIOR_RESPONDENTS) / (counts + PRIOR_RESPONDENTS))[domain]


def _largest_in_domain(population: Population, values: Floats) -> Floats:
    largest = np.zeros(population.n_domains)
    np.maximum.at(largest, population.domain, values)
    return largest[population.domain]


def _pools(magnitude: Floats, rows: Ints) -> Ints:
    """Each unit's size pool. Pools hold like numbers of respondents, and none is empty."""
    ordered, count = np.sort(magnitude[rows]), max(1, int(np.sqrt(len(rows)) / 3))
    starts = np.unique(ordered[np.arange(count) * len(rows) // count])
    # The margin keeps equal magnitudes together when rounding tells them apart.
    pool = np.searchsorted(starts[1:] * (1 - 1e-9), magnitude, side="right")
    filled = np.bincount(pool[rows], minlength=len(starts)) > 0
    return np.maximum(np.cumsum(filled) - 1, 0)[pool]


def _misfit(magnitude: Floats, residual: Floats) -> float:
    """How badly the spread follows a magnitude: the mean log scale, in a Laplace likelihood."""
    scale = Spread.of(magnitude, residual).at(magnitude)
    typical = np.abs(winsorised(residual / scale, CLIP)).mean()
    return float(np.log(scale).mean() + np.log(typical)) if typical else 0.0
