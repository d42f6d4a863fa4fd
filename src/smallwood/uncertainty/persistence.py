"""The joint bootstrap of two periods: how far units' and domains' errors persist from one to the other."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from smallwood.indicators.activity import ActiveUnits, size_classes
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide
from smallwood.uncertainty.dependence import MOST_CLASSES, RESPONDENTS_PER_CLASS

JOINT = "joint/"
NOW = f"{JOINT}now"
"""Among a shard's indicators, this period's totals. Those of an earlier one are `joint/<period>`."""
FEWEST_IN_COMMON = 10
"""With fewer common respondents, nothing shows that units' errors persist, and they are drawn anew."""


class Persistence:
    """The random numbers of an earlier period's population, given those of this period's.

    A unit whose residual has the rank of some common respondent's now gets that respondent's earlier rank.
    Ranks are taken in size classes. They keep the persistence of outliers, which a correlation would lose.
    """

    def __init__(
        self, now: ActiveUnits, then: ActiveUnits, unit: Ints, domain: Ints, correlation: float
    ) -> None:
        """`unit` and `domain` give the earlier position of each unit and model domain, or -1."""
        self.n_units = len(then.data.population)
        self.n_effects = then.model.n_effects
        self.domain = domain
        self.correlation = correlation
        rows = now.data.sample.rows
        _, own, other = np.intersect1d(unit[rows], then.data.sample.rows, return_indices=True)
        self.kept = np.flatnonzero((unit >= 0) & (len(own) >= FEWEST_IN_COMMON))
        self.place = unit[self.kept]
        if not len(self.kept):
            return
        size = now.data.population.size
        n_classes = int(np.clip(len(own) // RESPONDENTS_PER_CLASS, 1, MOST_CLASSES))
        size_class = size_classes(size, size[rows[own]], n_classes)
        of_common = size_class[rows[own]]
        counts = np.bincount(of_common)
        starts = np.cumsum(counts) - counts
        self.count = counts[size_class[self.kept]]
        self.start = starts[size_class[self.kept]]
        earlier_rank = np.argsort(np.lexsort((then.model.respondent_levels()[other], of_common)))
        by_rank_now = np.lexsort((now.model.respondent_levels()[own], of_common))
        self.ranks = (earlier_rank - starts[of_common])[by_rank_now]

    def earlier_draws(
        self, levels: Floats, scores: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Its uniform numbers and normal scores. A unit or a domain that has gone since gets new ones."""
        earlier = rng.random(self.n_units)
        if len(self.kept):
            position = levels[self.kept] * self.count
            rank = np.minimum(position.astype(np.intp), self.count - 1)
            earlier[self.place] = (self.ranks[self.start + rank] + position - rank) / self.count
        effects = rng.standard_normal(self.n_effects)
        kept = np.flatnonzero(self.domain >= 0)
        fresh = np.sqrt(max(1 - self.correlation**2, 0)) * effects[self.domain[kept]]
        effects[self.domain[kept]] = self.correlation * scores[kept] + fresh
        return earlier, effects


def replicate_correlations(shards: Iterable[pd.DataFrame], n_cells: int) -> dict[tuple[str, str], Floats]:
    """By target and earlier period, sum e1 e2 / sqrt(sum e1^2 sum e2^2) over the replicates' relative errors.

    The errors are not centred, because a bias that persists cancels in a change too.
    """
    sums: dict[tuple[str, str], Floats] = {}
    for shard in shards:
        joint = shard[shard["indicator"].astype("str").str.startswith(JOINT)]
        errors = {
            key: _relative_errors(rows, n_cells)
            for key, rows in joint.groupby(["target", "indicator"], observed=True, sort=False)
        }
        for (target, name), earlier in errors.items():
            if name != NOW:
                moments = sums.setdefault((target, name.removeprefix(JOINT)), np.zeros((3, n_cells)))
                # Row by row, so that the sums do not depend on where the shards end.
                for now, then in zip(errors[target, NOW], earlier, strict=True):
                    moments += [now * then, now**2, then**2]
    return {
        key: divide(products, np.sqrt(now * then), where=now * then > 0)
        for key, (products, now, then) in sums.items()
    }


def _relative_errors(rows: pd.DataFrame, n_cells: int) -> Floats:
    """Against the mean of the estimate and the truth, so that a truth near zero does not swamp the rest."""
    estimate, truth = (rows[name].fillna(0).to_numpy().reshape(-1, n_cells) for name in ("estimate", "truth"))
    scale = (np.abs(estimate) + np.abs(truth)) / 2
    return divide(estimate - truth, scale)
