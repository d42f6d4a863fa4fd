"""Arithmetic that passes over figures which are missing."""

import numpy as np

from smallwood.numerics.arrays import Floats

Z_95 = 1.96


def ratio(numerator: np.ndarray, denominator: np.ndarray | float) -> Floats:
    """NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def relative_change(values: Floats, base: Floats) -> Floats:
    """(values - base) / |base|."""
    return ratio(values - base, np.abs(base))


def median(values: Floats) -> float:
    """Of the finite values, and NaN if there are none."""
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan
