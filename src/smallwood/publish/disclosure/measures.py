"""The figures that add up over units, and so can be had from one another by subtraction."""

from typing import NamedTuple

import numpy as np

from smallwood.config import Config
from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.release import Microdata

SHARES = ("share_above", "share_below")


class Measure(NamedTuple):
    """A target's total, or the count of units behind one of its shares."""

    target: str
    indicator: str = "total"

    @property
    def is_share(self) -> bool:
        return self.indicator.startswith(SHARES)

    def observed(self, microdata: Microdata) -> Bools:
        return microdata.observed[self.target].to_numpy()

    def values(self, microdata: Microdata) -> Floats:
        """What each unit adds. For a share, only observed, active units count for certain."""
        values = microdata.values[self.target].to_numpy()
        if not self.is_share:
            return values
        kind, threshold = self.indicator.rsplit("_", 1)
        compare = np.greater if kind == "share_above" else np.less
        counted = self.observed(microdata) & microdata.units["active"].to_numpy()
        return (compare(values, float(threshold)) & counted).astype(float)


def tied_totals(config: Config) -> list[list[Measure]]:
    """The totals, grouped so that those in one identity are protected together."""
    groups = [{target} for target in config.targets]
    for identity in config.identities:
        tied = [group for group in groups if group & set(identity.targets)]
        groups = [group for group in groups if group not in tied] + [set().union(*tied)]
    return [[Measure(target) for target in sorted(group)] for group in groups]


def shares_of(target: str, config: Config) -> list[Measure]:
    indicators = config.targets[target].indicators
    return [Measure(target, indicator.name) for indicator in indicators if indicator.kind in SHARES]
