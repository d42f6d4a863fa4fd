"""Division that meets zeros."""

import numpy as np

from smallwood.numerics.arrays import Floats


def divide(numerator: Floats | float, denominator: Floats, otherwise: float = 0.0) -> Floats:
    """The quotient, or `otherwise` where the denominator is zero."""
    result = np.full(np.broadcast(numerator, denominator).shape, otherwise, dtype=float)
    return np.divide(numerator, denominator, out=result, where=denominator != 0)
