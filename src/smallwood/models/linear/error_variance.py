"""A unit's error variance as a power of a size variable."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from smallwood.models.linear.design_matrix import filled_column
from smallwood.numerics.arrays import Floats
from smallwood.numerics.least_squares import weighted_least_squares
from smallwood.numerics.quantiles import typical_magnitude
from smallwood.numerics.spread import SMALL_UNIT
from smallwood.survey.data import Population


@dataclass(frozen=True)
class ErrorVariance:
    """Var(e) is proportional to (max(|column|, floor) + offset) ^ power."""

    column: str | None = None
    power: float = 0.0
    offset: float = 0.0
    floor: float = 0.0

    def at(self, values: Floats) -> Floats:
        """The variances at these values of the column, up to a constant."""
        return (np.maximum(np.abs(values), self.floor) + self.offset) ** self.power


def relative_variances(population: Population, variance: ErrorVariance) -> Floats:
    """Each of the N units' error variance, up to a constant."""
    if variance.column is None:
        return np.ones(len(population))
    return variance.at(population.derived(filled_column, variance.column))


def fixed_variance(population: Population, column: str | None, power: float) -> ErrorVariance:
    """A zero counts as a small value, since no unit is free of error."""
    if column is None or power == 0:
        return ErrorVariance()
    values = population.derived(filled_column, column)
    return ErrorVariance(column, power, floor=0.0 if values.all() else typical_magnitude(values, SMALL_UNIT))


def estimate_variance(
    start: ErrorVariance, values: Floats, x: Floats, y: Floats, powers: Floats
) -> ErrorVariance:
    """The power and offset of highest normal likelihood, alternating with weighted least squares.

    `values` are the respondents' values of the size variable.
    """
    offsets = [0.0, *(typical_magnitude(values, p) for p in (0.1, 0.5))]
    logs = {offset: np.log(replace(start, offset=offset, power=1.0).at(values)) for offset in offsets}
    best = start
    for _ in range(2):
        precision = 1 / best.at(values)
        squares = (y - x @ weighted_least_squares(x, y, precision)) ** 2
        if precision @ squares <= 1e-24 * (precision @ y**2):
            break
        # The Bayesian information criterion keeps equal variances unless the data speak against them.
        lowest = np.log(squares.mean()) - np.log(len(y)) / len(y)
        best = ErrorVariance()
        for (offset, log), power in product(logs.items(), powers):
            deviance = np.log(np.mean(squares * np.exp(-power * (log - log.mean()))))
            if deviance < lowest - 1e-9:
                lowest = deviance
                best = replace(start, power=float(power), offset=offset)
    return best
