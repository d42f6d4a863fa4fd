"""Division that meets zeros."""

import numpy as np
from numpy.typing import ArrayLike

from smallwood.numerics.arrays import Bools, Floats


def divide(
    numerator: ArrayLike, denominator: ArrayLike, otherwise: ArrayLike = 0.0, where: Bools | None = None
) -> Floats:
    """The quotient `where` it is wanted, by default where the denominator is not zero, or `otherwise`."""
    result = np.full(np.broadcast(numerator, denominator).shape, otherwise, dtype=float)
    wanted = np.not_equal(denominator, 0) if where is None else where
    return np.divide(numerator, denominator, out=result, where=wanted)


def quotient(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """NaN where the denominator is zero."""
    return divide(numerator, denominator, np.nan)
