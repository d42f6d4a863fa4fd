"""How residuals widen with the size of a unit, and from one domain to another."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.robust import ROUNDING, winsorised
from smallwood.numerics.sorting import stable_order

SMALL_UNIT = 0.05
"""The quantile of the sizes below which differences in size no longer tell."""
USUAL_POWER = 0.75
"""Between Poisson and lognormal errors. It stands in where a sample is too small to tell."""
CLIP = 2.0
"""Robust standard deviations beyond which a residual is an outlier. Wider bounds gave larger errors."""
PRIOR_RESPONDENTS = 10
"""A domain's own volatility counts for half when it has this many respondents."""


@dataclass(frozen=True)
class Spread:
    """A residual's standard deviation is proportional to max(magnitude, floor) ** power."""

    power: float
    floor: float

    @classmethod
    def of(cls, magnitude: Floats, residual: Floats, power: float | None = None) -> "Spread":
        """Unless `power` is given, regress the median residual of each size group on its size, in logs."""
        order = stable_order(magnitude)
        ordered = magnitude[order]
        positive = ordered[ordered > 0]
        floor = float(positive[int(SMALL_UNIT * len(positive))]) if len(positive) else 1.0
        if power is None:
            power = _slope(np.maximum(ordered, floor), np.abs(residual[order]))
        return cls(power, floor)

    def at(self, magnitude: Floats) -> Floats:
        """The standard deviations at these magnitudes, up to a constant."""
        return self.floor * np.maximum(magnitude / self.floor, 1) ** self.power


def size_groups(respondents: int) -> int:
    """sqrt(n) / 3 groups, so that a larger sample gives both finer groups and fuller ones."""
    return max(isqrt(respondents) // 3, 1)


def volatility(standardised: Floats, varying: Bools, domain: Ints, n_domains: int) -> Floats:
    """Each domain's mean absolute clipped residual over that of all domains, shrunk towards one.

    Only the `varying` respondents count, since zeros say nothing of how widely the others spread.
    """
    width = np.abs(winsorised(standardised, CLIP))[varying]
    if not width.any():
        return np.ones(n_domains)
    sums = np.bincount(domain[varying], width / width.mean(), n_domains)
    counts = np.bincount(domain[varying], minlength=n_domains)
    return (sums + PRIOR_RESPONDENTS) / (counts + PRIOR_RESPONDENTS)


def _slope(sorted_magnitude: Floats, absolute_residual: Floats) -> float:
    groups = size_groups(len(sorted_magnitude))
    width = len(sorted_magnitude) // groups
    if groups == 1:
        return USUAL_POWER
    middle = width // 2
    sizes = sorted_magnitude[-groups * width :].reshape(groups, width)[:, middle]
    typical = np.partition(absolute_residual[-groups * width :].reshape(groups, width), middle)[:, middle]
    usable = typical > ROUNDING * sizes
    x = np.log(sizes[usable])
    if len(x) <= 2 or np.ptp(x) < ROUNDING:
        return USUAL_POWER
    x -= x.mean()
    return float(np.clip(x @ np.log(typical[usable]) / (x @ x), 0, 1))
