"""Populations whose residuals come from respondents of like size.

One pool for all would hand a tiny firm's thousandfold growth to the largest ones.
"""

from collections.abc import Sequence

import numpy as np

from smallwood.models.linear.nested_error import Observations, fit_nested_error
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.robust import winsorised
from smallwood.numerics.spread import Spread
from smallwood.survey.data import Population, TargetData
from smallwood.survey.domains import Breakdown, nests_in
from smallwood.uncertainty.new_effects import GroupEffects, NewEffects

EXACT = 1e-7
LARGEST_LEVERAGE = 0.5
PRIOR_RESPONDENTS = 10
CLIP = 3.0
"""Robust standard deviations within which a residual suits any domain."""
LARGEST_JUMP = 0.1
"""Beyond them a unit gains at most this share of its domain's largest, or the share that its donor gained.
A tiny wholesaler can grow by millions, and a tiny hairdresser does not."""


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
        marginal = prediction if marginal is None else marginal
        effect_sd = np.zeros(len(prediction)) if effect_sd is None else effect_sd
        rows, y = data.sample.rows, data.sample.y
        self.nonnegative = bool((y >= 0).all())
        silent = np.bincount(data.population.domain, np.abs(prediction) + effect_sd) == 0
        self.always_zero = silent[data.population.domain]
        self.residual = y - prediction[rows]
        # Where a fit is exact for a respondent, the sign of what is left must not steer the draws.
        self.residual[np.abs(self.residual) < EXACT * np.abs(y).mean()] = 0

        # The prediction says little of the spread where it is a difference, as of profit.
        size = np.abs(data.population.size)
        misfits = [_misfit(magnitude[rows], self.residual) for magnitude in (np.abs(prediction), size)]
        self.by_size = size if misfits[1] < misfits[0] - 0.01 else None
        self.spread = Spread.of(self._magnitude(prediction)[rows], self.residual)
        scale = self.spread.at(self._magnitude(prediction)[rows])
        self.volatility = _volatility(data, self.residual / scale)
        self.scale = scale * self.volatility[rows]

        standardised = self.residual / self.scale
        signal = (effect_sd[rows] / self.scale / (standardised.std() or 1)) ** 2
        unexplained = 1 / (1 + np.bincount(data.population.domain[rows], signal, data.population.n_domains))
        # The fitted effect of a respondent's own domain took a part of its residual.
        standardised /= np.sqrt(
            1 - np.minimum(signal * unexplained[data.population.domain[rows]], LARGEST_LEVERAGE)
        )
        self.effects = NewEffects.of(data, prediction, marginal, effect_sd, unexplained)
        pool = _pools(self._magnitude(self.effects.centre), rows)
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
        expected = self.effects.draw(rng, self.groups) if new_effects else self.prediction
        if self.data.sample.is_binary:
            return (levels > 1 - expected).astype(float)
        donor = self.donors[self.first + np.minimum((levels * self.count).astype(np.intp), self.count - 1)]
        scale = self.spread.at(self._magnitude(expected)) * self.volatility
        ceiling = np.maximum(self.usual * scale, self.jump[donor] * self.largest)
        y = expected + np.minimum(self.standardised[donor] * scale, ceiling)
        y[(self.data.sample.y == 0)[donor] | self.always_zero] = 0
        if self.nonnegative:
            y = np.maximum(y, 0)
        if self.known_total is not None:
            y += np.abs(y) * (self.known_total - self.data.unique_excess - y.sum()) / (np.abs(y).sum() or 1)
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
        if nests_in(population.domain, breakdown.code):
            return 0.0
        steadiness = np.maximum(self._magnitude(self.prediction)[rows], self.spread.floor) / self.scale
        relative = winsorised(self.residual / self.scale, CLIP) / steadiness
        residuals = Observations(
            relative, breakdown.code[rows], len(breakdown), np.ones((len(rows), 1)), steadiness**2
        )
        return fit_nested_error(residuals).effect_variance

    def _magnitude(self, expected: Floats) -> Floats:
        return np.abs(expected) if self.by_size is None else self.by_size


def _volatility(data: TargetData, standardised: Floats) -> Floats:
    """For each unit, how wide its domain's residuals are against the rest, shrunk towards one."""
    population, varying = data.population, data.sample.y != 0
    domain, width = (
        population.domain[data.sample.rows][varying],
        np.abs(winsorised(standardised, CLIP))[varying],
    )
    relative = width / width.mean() if width.any() else None
    sums, counts = (np.bincount(domain, values, population.n_domains) for values in (relative, None))
    return ((sums + PRIOR_RESPONDENTS) / (counts + PRIOR_RESPONDENTS))[population.domain]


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
    typical = np.abs(winsorised(residual / scale, 4 * CLIP)).mean()
    return float(np.log(scale).mean() + np.log(typical)) if typical else 0.0
