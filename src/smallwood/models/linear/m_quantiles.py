"""M-quantile regression (Breckling and Chambers 1988) with Huber's influence function and unit weights.

The line of order q minimises the sum of w |q - 1(r < 0)| rho(r), where rho(r) is r^2 / 2 up to a cut-off and
linear beyond. All orders share the cut-off of the central line, so each is one convex problem.
"""

from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.kernels import kernel
from smallwood.numerics.least_squares import Basis
from smallwood.numerics.robust import robust_sd

ORDERS = np.array([0.01, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 0.99])
CENTRE = len(ORDERS) // 2
MAX_ITERATIONS = 200
UNITS_AT_ONCE = 1_024
"""Few enough to stay in the processor's cache."""
TRACE = 1e-6
"""Curvature beyond the cut-off. It settles a line that only outliers bear on, as in a small category."""


@dataclass(frozen=True)
class MQuantiles:
    """The regression lines of all orders, and where each respondent lies among them."""

    coefficients: Floats
    """One row for each of `ORDERS`."""
    estimable: Bools
    scale: float
    """The robust standard deviation of the central line's residuals."""
    unit_orders: Floats
    """The order of the line that passes through each unit."""
    converged: bool

    def at(self, orders: Floats) -> Floats:
        """A row of coefficients for each order, interpolated between the fitted lines."""
        shares = np.column_stack([np.interp(orders, ORDERS, corner) for corner in np.eye(len(ORDERS))])
        return shares @ self.coefficients


def fit_m_quantiles(x: Floats, y: Floats, weight: Floats, huber: float) -> MQuantiles:
    """Divide x and y by each unit's error scale first. The cut-off is `huber` robust standard deviations."""
    basis = Basis.of(x, weight)
    estimable = np.isin(np.arange(x.shape[1]), basis.kept)
    start = basis.solve(x.T @ (weight * y))
    orthonormal = np.ascontiguousarray(x @ basis.rotation)
    residual = y - x @ start
    rounding = 1e-10 * np.sqrt(weight @ y**2 / weight.sum())
    steps = np.zeros((len(ORDERS), len(basis.kept)))
    residuals = np.zeros((len(ORDERS), len(y)))
    curvature = weight.astype(float)
    hessian = np.eye(len(basis.kept))

    scale = robust_sd(residual, rounding)
    converged = False
    if scale == 0:
        return MQuantiles(np.tile(start, (len(ORDERS), 1)), estimable, 0.0, np.full(len(y), 0.5), True)
    for iteration in range(MAX_ITERATIONS):
        step, _ = _descend(orthonormal, residual, weight, 0.5, huber * scale, curvature, hessian)
        steps[CENTRE] += step
        # The median moves in jumps and can swing back and forth, so later steps are damped.
        change = (robust_sd(residual, rounding + 1e-6 * scale) - scale) / (1 + iteration // 4)
        if converged := abs(change) <= 1e-3 * scale:
            break
        scale += change
    central = residual.copy()
    for index in [*range(CENTRE, len(ORDERS)), *range(CENTRE - 1, -1, -1)]:
        neighbour = index - np.sign(index - CENTRE)
        residuals[index] = central if index == CENTRE else residuals[neighbour]
        step, done = _descend(
            orthonormal, residuals[index], weight, ORDERS[index], huber * scale, curvature, hessian
        )
        steps[index] = steps[neighbour] + step
        converged &= done
    orders = _crossing_orders(residuals, ORDERS, rounding + 1e-6 * scale)
    return MQuantiles(start + steps @ basis.rotation.T, estimable, scale, orders, bool(converged))


def warm() -> None:
    """Compile and cache the kernels."""
    fit_m_quantiles(np.ones((8, 1)), np.arange(8.0), np.ones(8), 1.0)


@kernel
def _influence(r: float, cut: float) -> float:
    return (1 - TRACE) * min(max(r, -cut), cut) + TRACE * min(max(r, -1000 * cut), 1000 * cut)


@kernel
def _descend(
    x: Floats, residual: Floats, weight: Floats, order: float, cut: float, curvature: Floats, hessian: Floats
) -> tuple[Floats, bool]:
    """Newton's method. It updates the residuals, and the Hessian for the units whose curvature changes."""
    n, p = x.shape
    total = np.zeros(p)
    influence = np.empty(n)
    moved = np.empty(n, np.intp)
    changes = np.empty(n)
    for _ in range(MAX_ITERATIONS):
        count = 0
        for unit in range(n):
            r = residual[unit]
            tilt = weight[unit] * (order if r > 0 else 1 - order)
            influence[unit] = tilt * _influence(r, cut)
            change = tilt * (1.0 if abs(r) <= cut else TRACE) - curvature[unit]
            if abs(change) > 1e-9 * tilt:
                curvature[unit] += change
                moved[count] = unit
                changes[count] = change
                count += 1
        _add_squares(x, moved[:count], changes, hessian)
        gradient = influence @ x
        step = np.linalg.solve(hessian, gradient)
        gain = gradient @ step
        if gain <= 1e-18 * cut**2 * weight.sum():
            return total, True
        move = x @ step
        length = _step_length(residual, move, weight, order, cut, gain)
        residual -= length * move
        total += length * step
    return total, False


@kernel
def _add_squares(x: Floats, units: Ints, weight: Floats, total: Floats) -> None:
    """Add X'WX of these units, a few at a time so that a wide X is never copied."""
    for start in range(0, len(units), UNITS_AT_ONCE):
        size = min(UNITS_AT_ONCE, len(units) - start)
        rows = np.empty((size, x.shape[1]))
        weighted = np.empty((size, x.shape[1]))
        for row in range(size):
            for column in range(x.shape[1]):
                rows[row, column] = x[units[start + row], column]
                weighted[row, column] = weight[start + row] * rows[row, column]
        total += rows.T @ weighted


@kernel
def _step_length(
    residual: Floats, move: Floats, weight: Floats, order: float, cut: float, gain: float
) -> float:
    """The full step, or a shorter one at whose end the loss still falls, but at most half as steeply."""
    short = 0.0
    long = 1.0
    length = 1.0
    for attempt in range(MAX_ITERATIONS):
        slope = 0.0
        for unit in range(len(move)):
            r = residual[unit] - length * move[unit]
            slope += weight[unit] * (order if r > 0 else 1 - order) * _influence(r, cut) * move[unit]
        if slope < -1e-4 * gain:
            long = length
        elif attempt and slope > gain / 2:
            short = length
        else:
            break
        length = (short + long) / 2 if attempt else gain / (gain - slope)
    return length


@kernel
def _crossing_orders(residuals: Floats, orders: Floats, rounding: float) -> Floats:
    """The measure of the orders whose line lies below each unit, which holds where lines cross too."""
    found = np.full(residuals.shape[1], orders[0])
    for index in range(len(orders) - 1):
        for unit in range(len(found)):
            first = residuals[index, unit]
            second = residuals[index + 1, unit]
            span = abs(first) + abs(second)
            below = (max(first, 0) + max(second, 0)) / span if span > rounding else 0.5
            found[unit] += below * (orders[index + 1] - orders[index])
    return found
