"""Arithmetic that passes over figures which are missing."""

import numpy as np

from smallwood.numerics.arrays import Floats

Z_95 = 1.96


def median(values: Floats) -> float:
    """Of the finite values, and NaN if there are none."""
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan
