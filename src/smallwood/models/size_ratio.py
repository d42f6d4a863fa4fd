"""The simplest prediction, a ratio to the size measure, as the starting point of robust fits."""

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.robust import ROUNDING, median_ratio
from smallwood.survey.data import TargetData
from smallwood.survey.size import positive_size


def starting_ratio(y: Floats, x: Floats) -> float:
    """The median of y / x. Larger units have steadier ratios, and count by the root of x."""
    return median_ratio(y, x, np.sqrt(np.abs(x)))


def ratio_magnitude(data: TargetData) -> Floats:
    """Each unit's |y| as a ratio to the size measure predicts it, kept above zero.

    Units with no size get a ratio of their own if the sample has some, since they may be dormant or newborn.
    """
    population = data.population
    size = population.derived(positive_size)
    y = np.abs(data.sample.y)
    x = size[data.sample.rows]
    sized = population.size[data.sample.rows] > 0
    ratio = starting_ratio(y[sized], x[sized]) or starting_ratio(y, x) or 1.0
    if sized.all():
        return ratio * size
    own_ratio = max(starting_ratio(y[~sized], x[~sized]), ROUNDING * ratio)
    return size * np.where(population.size > 0, ratio, own_ratio)
