"""Populations whose residuals come from respondents of like size.

One pool for all would hand a tiny firm's thousandfold growth to the largest ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide
from smallwood.numerics.robust import ROUNDING, winsorised
from smallwood.numerics.spread import CLIP, Spread, size_groups, volatility
from smallwood.survey.data import TargetData

LARGEST_JUMP = 0.1
"""An outlier adds at most this share of its domain's largest unit, or the share that its donor gained.
A tiny wholesaler can grow by millions, and a tiny hairdresser does not."""


@dataclass(frozen=True)
class GroupEffects:
    """What is unknown of the random effects of a classification other than the model domain."""

    level: Ints
    """Each unit's group."""
    sd: Floats
    """Each group's standard error, on logs."""


class SizeAwareModel:
    """y* = m + u z + s e, for a unit with the prediction m.

    u is what the sample leaves unknown of its domain's effect, and z a normal score. s is the spread of the
    residuals at its size and in its domain, and e the standardised residual of a respondent of like size.
    Residuals are not centred, so what a fit misses at some sizes is in its error. A zero stays zero.
    """

    redraws_sample = False

    def __init__(
        self,
        data: TargetData,
        prediction: Floats,
        effect_sd: Floats | None = None,
        groups: Sequence[GroupEffects] = (),
        known_total: float | None = None,
        whole_effects: bool = False,
        caution: float = 1.0,
    ) -> None:
        """`effect_sd` is how far a domain effect of one standard deviation moves each unit.

        Each population adds up to `known_total`, so that a replicate knows its own total as the round does.
        With `whole_effects`, u is all of `effect_sd`, as if the sample had told nothing of the effect.
        The fit shrank the effects as if their noise had `caution` times its variance.
        """
        population = data.population
        rows = data.sample.rows
        y = data.sample.y
        domain = population.domain[rows]
        self.data = data
        self.prediction = prediction
        self.effect_sd = np.zeros(len(prediction)) if effect_sd is None else effect_sd
        self.groups = groups
        self.known_total = known_total
        self.n_effects = population.n_domains + sum(len(group.sd) for group in groups)
        extent = np.bincount(population.domain, np.abs(prediction) + self.effect_sd)
        self.absent = (extent == 0)[population.domain]

        # A prediction that is a difference, as of profit, says little of the spread.
        self.magnitude = np.abs(prediction if (y >= 0).all() else population.size)
        residual = residuals(data, prediction)
        self.scale = Spread.of(self.magnitude[rows], residual).at(self.magnitude)
        widths = volatility(residual / self.scale[rows], y != 0, domain, population.n_domains)
        self.scale *= widths[population.domain]
        self.standardised = residual / self.scale[rows]
        self.clipped = winsorised(self.standardised, CLIP)
        signal = divide(self.effect_sd[rows] / self.scale[rows], self.clipped.std()) ** 2 / caution
        self.unknown = 1 / (1 + np.bincount(domain, signal, population.n_domains))
        self.effect_error = self.effect_sd * (
            1 if whole_effects else np.sqrt(self.unknown)[population.domain]
        )
        # The fitted effect of a respondent's own domain took a part of its residual, and at most half counts.
        self.unshrunk = self.standardised / np.sqrt(1 - np.minimum(signal * self.unknown[domain], 1 / 2))

        self.usual = np.abs(self.clipped).max()
        largest = np.zeros(population.n_domains)
        np.maximum.at(largest, population.domain, self.magnitude)
        self.largest = largest[population.domain]
        self.jump = np.maximum(divide(residual, self.largest[rows]), LARGEST_JUMP)

        # A respondent stands in its pool as often as its weight says, since volatile strata are oversampled.
        gives = ~self.absent[rows] | self.absent[rows].all()
        pool = _pools(self.magnitude, rows[gives])
        self.copies = np.rint(data.sample.weight).astype(int) * gives
        self.order = np.lexsort((self.unshrunk, pool[rows]))
        self.donors = self.order.repeat(self.copies[self.order])
        counts = np.bincount(pool[rows], self.copies).astype(int)
        self.first = (np.cumsum(counts) - counts)[pool]
        self.count = counts[pool]

    def draw(self, levels: Floats, scores: Floats | None = None) -> Floats:
        """See `PopulationModel.draw`."""
        sample = self.data.sample
        expected = self.prediction if scores is None else self._with_new_effects(scores)
        if sample.is_binary:
            return (levels > 1 - expected).astype(float)
        donor = self.donors[self.first + np.minimum((levels * self.count).astype(np.intp), self.count - 1)]
        ceiling = np.maximum(self.usual * self.scale, self.jump[donor] * self.largest)
        y = expected + np.minimum(self.unshrunk[donor] * self.scale, ceiling)
        y[(sample.y == 0)[donor] | self.absent] = 0
        if (sample.y >= 0).all():
            y = np.maximum(y, 0)
        if self.known_total is not None:
            y += np.abs(y) * (self.known_total - self.data.unique_excess - y.sum()) / (np.abs(y).sum() or 1)
        return y

    def respondent_levels(self) -> Floats:
        """See `PopulationModel.respondent_levels`."""
        rows = self.data.sample.rows
        ends = np.cumsum(self.copies[self.order])[np.argsort(self.order)]
        return (ends - self.copies / 2 - self.first[rows]) / self.count[rows]

    def _with_new_effects(self, scores: Floats) -> Floats:
        expected = self.prediction + self.effect_error * scores[self.data.population.domain]
        start = self.data.population.n_domains
        for group in self.groups:
            effects = group.sd * scores[start : start + len(group.sd)]
            expected += np.abs(expected) * np.expm1(effects)[group.level]
            start += len(group.sd)
        return expected


def residuals(data: TargetData, prediction: Floats) -> Floats:
    """y less its prediction. Where a fit is exact, the sign of what rounding leaves must steer nothing."""
    residual = data.sample.y - prediction[data.sample.rows]
    return residual * (np.abs(residual) > np.sqrt(ROUNDING) * np.abs(data.sample.y))


def _pools(magnitude: Floats, rows: Ints) -> Ints:
    """Each unit's size pool. Pools hold like numbers of respondents, and none is empty."""
    count = size_groups(len(rows))
    starts = np.unique(np.sort(magnitude[rows])[np.arange(count) * len(rows) // count])
    # The margin keeps equal magnitudes together when rounding tells them apart.
    pool = np.searchsorted(starts[1:] * (1 - ROUNDING), magnitude, side="right")
    filled = np.bincount(pool[rows], minlength=len(starts)) > 0
    return np.maximum(np.cumsum(filled) - 1, 0)[pool]
