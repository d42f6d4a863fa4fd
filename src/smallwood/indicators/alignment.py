"""Calibrating a simulated population's distribution to the weighted sample, as predictions are for totals."""

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.quantiles import weighted_quantile
from smallwood.survey.data import Sample

LEVELS = np.linspace(0.005, 0.995, 199)
FEWEST_RESPONDENTS = 30


def aligned(values: Floats, sample: Sample) -> Floats:
    """Pass N simulated values through the rising function that gives the respondents their real quantiles.

    Respondents count w - 1 times, for the unobserved units that they stand for. The far tails are too thinly
    sampled for this, and only move with the outermost quantiles.
    """
    stands_in = ~sample.design.take_all
    if stands_in.sum() < FEWEST_RESPONDENTS:
        return values
    weight = sample.design.represented[stands_in]
    simulated, real = (
        weighted_quantile(own[stands_in], weight, LEVELS) for own in (values[sample.rows], sample.y)
    )
    knots, first, repeats = np.unique(simulated, return_index=True, return_counts=True)
    targets = real[first + repeats // 2]
    if knots[0] > 0 and (sample.y >= 0).all():
        knots = np.r_[0, knots]
        targets = np.r_[0, targets]
    return np.interp(values, knots, targets) + (values - np.clip(values, knots[0], knots[-1]))
