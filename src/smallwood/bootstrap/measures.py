"""One estimator's shards become each indicator's errors."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.arrays import Floats
from smallwood.bootstrap.errors import ReplicateErrors
from smallwood.bootstrap.size_aware import SizeAwareWorld
from smallwood.seeds import stream
from smallwood.survey.domains import Domains

Key = tuple[str, str]
"""A target and an indicator's name."""


@dataclass(frozen=True)
class Adjustment:
    """What the size-aware bootstrap adds to a cell's errors. It is here, and not in the populations,
    so that one breakdown has no bearing on another's errors."""

    scale: Floats
    relative_sd: Floats
    """Of the breakdown's own effects, over the cell's estimate."""

    @classmethod
    def of(cls, world: SizeAwareWorld, domains: Domains, totals: Floats) -> "Adjustment":
        scale = np.concatenate([world.error_scale(breakdown) for breakdown in domains.breakdowns])
        sd = np.concatenate([world.unmodelled_sd(breakdown) for breakdown in domains.breakdowns])
        return cls(scale, np.divide(sd, np.abs(totals), out=np.zeros(len(sd)), where=totals != 0))


@dataclass(frozen=True)
class Measures:
    domains: Domains
    seed: int
    errors: dict[Key, ReplicateErrors]
    adjusted: dict[Key, tuple[Adjustment, Floats]]
    """For the indicators that scale with their target: the adjustment and the estimates."""

    def read(self, shards: Iterable[pd.DataFrame]) -> None:
        for shard in shards:
            for key, rows in shard.groupby(["target", "indicator"], observed=True, sort=False):
                errors = (rows["estimate"] - rows["truth"]).to_numpy().reshape(-1, len(self.domains))
                if key in self.adjusted:
                    adjustment, estimate = self.adjusted[key]
                    replicates = rows["replicate"].iloc[:: len(self.domains)]
                    effects = np.array([self._effects(key[0], replicate) for replicate in replicates])
                    errors = errors * adjustment.scale + effects * adjustment.relative_sd * np.abs(estimate)
                self.errors[key].add(errors)

    def _effects(self, target: str, replicate: int) -> Floats:
        return np.concatenate(
            [
                stream(self.seed, "breakdown effects", target, replicate).standard_normal(len(breakdown))
                for breakdown in self.domains.breakdowns
            ]
        )
