"""The refits of a bootstrap. On a large frame, the replicates of a group may share the first one's trees.

Groups go by the replicates' numbers, so that no result depends on how they are divided into shards.
"""

from dataclasses import replace

from smallwood.config.estimators import METHODS, EstimatorEntry
from smallwood.estimators.base import Block, Estimator, Fits
from smallwood.models.learners.interface import is_large

GROUP = 20
"""Growing then takes a twentieth of its time, and 200 replicates still see ten sets of trees."""


class Refits:
    """Refits in the order of the replicates. The first of each group, its leader, must not be left out."""

    def __init__(self, estimator: Estimator, real: Fits) -> None:
        self.estimator = estimator
        self.real = real
        self.tuned = real

    def fit(self, block: Block, seed: int, replicate: int) -> Fits:
        """Fit one replicate's data, with the real fit's choices."""
        if replicate % GROUP == 0:
            self.tuned = self.real
        refits = self.estimator.fit_block(block, seed, self.tuned)
        if replicate % GROUP == 0:
            self.tuned = {name: replace(fit, kept=refits[name].kept) for name, fit in self.real.items()}
        return refits


def with_leader(replicates: range, block: Block, entry: EstimatorEntry) -> list[int]:
    """A shard's replicates, after the leader of the first one's group if they need its trees."""
    periods = [block.data, *(earlier.data for earlier in block.earlier)]
    large = any(is_large(data.population) for period in periods for data in period.values())
    if not (large and METHODS[entry.method].grows_forest):
        return list(replicates)
    return sorted({*replicates, *(replicate - replicate % GROUP for replicate in replicates)})
