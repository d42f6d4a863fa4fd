"""Division that meets zeros."""

import numpy as np
from numpy.typing import ArrayLike

from smallwood.numerics.arrays import Floats


def divide(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = 0.0) -> Floats:
    """The quotient, or `otherwise` where the denominator is zero."""
    result = np.full(np.broadcast(numerator, denominator).shape, otherwise, dtype=float)
    return np.divide(numerator, denominator, out=result, where=np.not_equal(denominator, 0))
