"""One estimator's shards become each indicator's root mean squared error."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.arrays import Floats
from smallwood.bootstrap.errors import ReplicateErrors
from smallwood.bootstrap.size_aware import SizeAwareWorld
from smallwood.survey.domains import Domains

Key = tuple[str, str]
"""A target and an indicator's name."""


def read_errors(shards: Iterable[pd.DataFrame], n_cells: int) -> dict[Key, ReplicateErrors]:
    errors: dict[Key, ReplicateErrors] = {}
    for shard in shards:
        for key, rows in shard.groupby(["target", "indicator"], observed=True, sort=False):
            differences = (rows["estimate"] - rows["truth"]).to_numpy().reshape(-1, n_cells)
            errors.setdefault(key, ReplicateErrors(n_cells)).add(differences)
    return errors


@dataclass(frozen=True)
class Adjustment:
    """The last step of the size-aware bootstrap, for indicators that scale with their target.

    It is here, and not in the populations, so that one breakdown has no bearing on another's errors.
    """

    world: SizeAwareWorld
    domains: Domains
    unobserved: Floats
    """The magnitude of what each cell's total predicts."""
    total: Floats
    scale: Floats
    unmodelled_variance: Floats
    """Of the breakdown's own effects, relative to `unobserved`."""

    @classmethod
    def of(cls, world: SizeAwareWorld, domains: Domains, total: Floats) -> "Adjustment":
        unobserved, average = (
            domains.sum(world.unobserved(each)) for each in (world.prediction, world.marginal)
        )
        # Replicates have the errors of a domain with an average effect. This takes them to its own level.
        level = np.divide(unobserved, average, out=np.ones(len(total)), where=unobserved * average > 0)
        variances = [world.unmodelled_variance(breakdown) for breakdown in domains.breakdowns]
        return cls(world, domains, unobserved, total, level**world.spread.power, domains.repeat(variances))

    def unmodelled(self, estimate: Floats) -> Floats:
        return self.unmodelled_variance * self._exposure(estimate) ** 2

    def mse(self, errors: ReplicateErrors, estimate: Floats) -> Floats:
        variance = np.maximum(errors.mse - errors.bias**2, 0) * self.scale**2
        squared_bias = (errors.bias * self.scale) ** 2
        if self.world.pools_bias:
            squared_bias = self._pooled(squared_bias, self._exposure(estimate))
        return variance + squared_bias + self.unmodelled(estimate)

    def _exposure(self, estimate: Floats) -> Floats:
        """The predicted part of a cell in the indicator's units."""
        return self.unobserved * np.abs(
            np.divide(estimate, self.total, out=np.zeros(len(estimate)), where=self.total != 0)
        )

    def _pooled(self, squared_bias: Floats, exposure: Floats) -> Floats:
        """One mean squared relative bias for each breakdown, weighted by the domains' predicted parts."""
        usable = (exposure > 0) & ~np.isnan(squared_bias)
        weight = np.where(usable, self.unobserved, 0)
        weighted = weight * np.divide(squared_bias, exposure**2, out=np.zeros(len(weight)), where=usable)
        parts = zip(self.domains.split(weighted), self.domains.split(weight), strict=True)
        pooled = self.domains.repeat([values.sum() / (weights.sum() or 1) for values, weights in parts])
        return np.where(usable, pooled * exposure**2, squared_bias)
