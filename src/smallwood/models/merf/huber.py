"""Huber's bound on the influence of a residual."""

import numpy as np

from smallwood.arrays import Bools, Floats
from smallwood.models.spread import MAD_TO_SD


def robust_sd(standardised: Floats, nonzero: Bools) -> float:
    """From the units whose target is not zero: the zeros of a rare target would make it vanish."""
    return MAD_TO_SD * float(np.median(np.abs(standardised[nonzero]))) if nonzero.any() else 0.0


def influence(standardised: Floats, nonzero: Bools, bound: float | None) -> Floats:
    """The share of each residual that lies within `bound` robust standard deviations."""
    share = np.ones(len(standardised))
    if bound is None:
        return share
    limit, magnitude = bound * robust_sd(standardised, nonzero), np.abs(standardised)
    return np.divide(limit, magnitude, out=share, where=magnitude > limit)
