"""Arithmetic that passes over figures which are missing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide

Z_95 = 1.96
ratio: Callable[..., Floats] = partial(divide, otherwise=np.nan)


def median(values: Floats) -> float:
    """Of the finite values, and NaN if there are none."""
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan
