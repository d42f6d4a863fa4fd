"""Calibration factors g such that the sum of g w x over the sample is the frame's total of x."""

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.least_squares import Basis, gram_matrix

MAX_ITERATIONS = 200
TOLERANCE = 1e-11


def linear_factors(x: Floats, weight: Floats, totals: Floats) -> Floats:
    """g = 1 + x'l, the factors nearest to 1 in the chi-square distance (Deville and Sarndal 1992)."""
    basis = Basis.of(x, weight)
    factors = np.ones(len(x))
    # The second pass wins back the digits that the normal equations lose.
    for _ in range(2):
        factors += x @ basis.solve(totals - (factors * weight) @ x)
    return factors


def bounded_shift(x: Floats, weight: Floats, factors: Floats, bounds: tuple[float, float]) -> Floats | None:
    """x'l such that g = 1 + x'l, clipped to the bounds, gives the totals that `factors` give, or None.

    Newton's method on the convex dual problem, with steps halved until it improves.
    """
    weight = weight / weight.sum()
    z = x @ Basis.of(x, weight).rotation
    totals, multipliers = (factors * weight) @ z, np.zeros(z.shape[1])

    def objective(trial: Floats) -> float:
        free = 1 + z @ trial
        clipped = np.clip(free, *bounds)
        return float(weight @ (clipped * (free - clipped / 2)) - totals @ trial)

    for _ in range(MAX_ITERATIONS):
        shift = z @ multipliers
        clipped = np.clip(1 + shift, *bounds)
        gap = totals - (clipped * weight) @ z
        if np.abs(gap).max() < TOLERANCE:
            return shift
        curvature = gram_matrix(z, weight * (clipped == 1 + shift)) + 1e-9 * np.eye(len(gap))
        step, level = np.linalg.solve(curvature, gap), objective(multipliers)
        while objective(multipliers + step) > level + 1e-14 * abs(level):
            step /= 2
        multipliers = multipliers + step
    return None
