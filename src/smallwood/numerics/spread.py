"""How residuals widen with the size of a unit."""

from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.sorting import stable_order

GROUPS, SMALLEST_GROUP = 10, 8
FLOOR_QUANTILE = 0.02
USUAL_POWER = 0.75
"""Between Poisson and lognormal errors. It stands in where a sample is too small to tell."""


@dataclass(frozen=True)
class Spread:
    """A residual's standard deviation is proportional to max(magnitude, floor) ** power."""

    power: float
    floor: float

    @classmethod
    def of(cls, magnitude: Floats, residual: Floats, power: float | None = None) -> "Spread":
        """Unless `power` is given, regress the typical residual of each size group on its size, in logs."""
        order = stable_order(magnitude)
        ordered = magnitude[order]
        positive = ordered[ordered > 0]
        floor = float(positive[int(FLOOR_QUANTILE * len(positive))]) if len(positive) else 1.0
        if power is None:
            power = _slope(np.maximum(ordered, floor), np.abs(residual[order]))
        return cls(power, floor)

    def at(self, magnitude: Floats) -> Floats:
        return self.floor * np.maximum(magnitude / self.floor, 1) ** self.power


def _slope(sorted_magnitude: Floats, absolute_residual: Floats) -> float:
    groups = min(GROUPS, len(sorted_magnitude) // SMALLEST_GROUP)
    if groups < 3:
        return USUAL_POWER
    width = len(sorted_magnitude) // groups
    sizes = sorted_magnitude[-groups * width :].reshape(groups, width)[:, width // 2]
    rank = int(0.6 * width)
    typical = np.partition(absolute_residual[-groups * width :].reshape(groups, width), rank)[:, rank]
    usable = typical > 1e-9 * sizes
    if usable.sum() < 3:
        return USUAL_POWER
    x = np.log(sizes[usable]) - np.log(sizes[usable]).mean()
    return float(np.clip(x @ np.log(typical[usable]) / (x @ x), 0, 1)) if x @ x > 1e-9 else USUAL_POWER
