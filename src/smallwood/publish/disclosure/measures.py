"""The figures that add up over units, and so can be had from one another by subtraction."""

from typing import NamedTuple

import numpy as np

from smallwood.config import Config
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.publish.release import Microdata

SHARES = ("share_above", "share_below")
RESPONDENTS = "respondents"


class Units(NamedTuple):
    """What each unit adds to one measure."""

    value: Floats
    contributor: Ints
    observed: Bools
    active: Bools

    def take(self, rows: Ints) -> "Units":
        """These units alone."""
        return Units(self.value[rows], self.contributor[rows], self.observed[rows], self.active[rows])


class Measure(NamedTuple):
    """A target's total, the count behind one of its shares, or the sum over its `RESPONDENTS`.

    The last is never published, but an exact error gives it away: see `smallwood.publish.errors`.
    """

    target: str
    indicator: str = "total"

    @property
    def is_share(self) -> bool:
        """Whether it counts the units on one side of a threshold."""
        return self.indicator.startswith(SHARES)

    def units(self, microdata: Microdata) -> Units:
        """What each unit adds. For a share, only observed, active units count for certain."""
        value = microdata.values[self.target].to_numpy()
        observed = microdata.observed[self.target].to_numpy()
        active = microdata.units["active"].to_numpy()
        if self.is_share:
            kind, threshold = self.indicator.rsplit("_", 1)
            compare = np.greater if kind == "share_above" else np.less
            value = (compare(value, float(threshold)) & observed & active).astype(float)
        return Units(value, microdata.units["contributor"].to_numpy(), observed, active)


def tied_totals(config: Config) -> list[list[Measure]]:
    """The totals, grouped so that those in one identity are protected together."""
    groups = [{target} for target in config.targets]
    for identity in config.identities:
        tied = [group for group in groups if group & set(identity.targets)]
        groups = [group for group in groups if group not in tied] + [set().union(*tied)]
    return [[Measure(target) for target in sorted(group)] for group in groups]


def shares_of(target: str, config: Config) -> list[Measure]:
    """The counts behind a target's shares."""
    indicators = config.targets[target].indicators
    return [Measure(target, indicator.name) for indicator in indicators if indicator.kind in SHARES]
