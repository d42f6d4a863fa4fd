"""Huber's bound on the influence of a residual."""

import numpy as np

from smallwood.models.spread import MAD_TO_SD
from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.data import TargetData


def varying_units(data: TargetData) -> Bools:
    """The zeros of a rare target, or the unchanged answers of a sticky one, would make a scale vanish."""
    return (data.sample.y != 0) & ~data.unchanged


def robust_sd(standardised: Floats, varying: Bools) -> float:
    """From the units that `varying_units` gives."""
    return MAD_TO_SD * float(np.median(np.abs(standardised[varying]))) if varying.any() else 0.0


def influence(standardised: Floats, varying: Bools, bound: float | None) -> Floats:
    """The share of each residual that lies within `bound` robust standard deviations."""
    share = np.ones(len(standardised))
    if bound is None:
        return share
    limit, magnitude = bound * robust_sd(standardised, varying), np.abs(standardised)
    return np.divide(limit, magnitude, out=share, where=magnitude > limit)
