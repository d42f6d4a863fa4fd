"""Transformations of a target, with their parameters estimated from the data.

All are one family: the Box-Cox transformation of y / unit, or of 1 + |y| / shift with y's sign kept (John and
Draper 1980). For y >= 0 that is the usual shifted form, and a negative value needs no larger shift.
`unit` and `shift` are in the target's currency, so a change of currency changes nothing else.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.least_squares import weighted_least_squares
from smallwood.numerics.quantiles import typical_magnitude

Kind = Literal["none", "log", "log_shift", "box_cox"]

LARGEST_EXPONENT = 100.0
"""Keeps the inverse, and sums of its squares, finite."""


@dataclass(frozen=True)
class Transformation:
    """Store it with `dataclasses.asdict`, and restore it with `Transformation(**stored)`."""

    kind: Kind = "none"
    power: float = 1.0
    shift: float = 0.0
    unit: float = 1.0
    """Without a shift: what y is divided by."""
    floor: float = 0.0
    """Without a shift: the value that stands in for any smaller one, which only new data can hold."""
    nonnegative: bool = False
    """Whether the inverse stops at zero."""

    def forward(self, y: Floats) -> Floats:
        """(u^power - 1) / power, or log u at power 0, for u = y / unit or 1 + |y| / shift."""
        if self.kind == "none":
            return y
        logs = self._logs(y)
        values = np.expm1(self.power * logs) / self.power if self.power else logs
        return np.copysign(values, y) if self.shift else values

    def inverse(self, values: Floats) -> Floats:
        """Back to the target's scale."""
        y = values if self.kind == "none" else self._undo(values)
        return np.maximum(y, 0) if self.nonnegative else y

    def log_slope(self, y: Floats) -> Floats:
        """The log of the derivative of `forward`, which makes likelihoods on two scales comparable."""
        if self.kind == "none":
            return np.zeros(len(y))
        return (self.power - 1) * self._logs(y) - np.log(self.shift or self.unit)

    def _logs(self, y: Floats) -> Floats:
        return (
            np.log1p(np.abs(y) / self.shift) if self.shift else np.log(np.maximum(y, self.floor) / self.unit)
        )

    def _undo(self, values: Floats) -> Floats:
        logs = np.abs(values) if self.shift else values
        if self.power:
            grown = np.clip(1 + self.power * logs, 0, np.exp(self.power * LARGEST_EXPONENT)) ** (
                1 / self.power
            )
        else:
            grown = np.exp(np.minimum(logs, LARGEST_EXPONENT))
        return np.copysign(self.shift * (grown - 1), values) if self.shift else self.unit * grown


def estimate_transformation(
    kind: Kind, y: Floats, score: Callable[[Transformation], float]
) -> Transformation:
    """The transformation of this kind with the highest score.

    Where y has zeros or negative values, `log` and `box_cox` get a shift too.
    """
    start = Transformation(kind, nonnegative=bool((y >= 0).all()))
    if kind == "none":
        return start
    if kind != "log_shift" and (y > 0).all():
        start = replace(start, power=0.0, floor=float(y.min(initial=np.inf)) / 2)
        if kind == "log":
            return start
        start = replace(start, unit=typical_magnitude(y))
    else:
        # With zeros the likelihood grows without bound as the shift vanishes, so the search has a lower end.
        low = typical_magnitude(y, 0.01)
        high = 10 * typical_magnitude(y, 0.9)
        start = _search(lambda step: replace(start, power=0.0, shift=low * (high / low) ** step), score)
    return _search(lambda step: replace(start, power=step), score) if kind == "box_cox" else start


def alike(transformation: Transformation, y: Floats, x: Floats, positive: bool) -> Transformation:
    """y's transformation, carried over to a covariate that has a unit of its own.

    y and x are the respondents'. `positive` says whether x is above zero throughout the frame.
    """
    if transformation.kind == "none":
        return Transformation()
    if transformation.shift:
        shift = transformation.shift * typical_magnitude(x) / typical_magnitude(y)
    else:
        shift = 0.0 if positive else typical_magnitude(x, 0.01)
    return Transformation(transformation.kind, transformation.power, shift, typical_magnitude(x))


def regression_score(y: Floats, size: Floats) -> Callable[[Transformation], float]:
    """The normal log-likelihood of the transformed y, regressed on the size measure transformed alike."""
    share = np.full(len(y), 1 / len(y))
    size = size * (typical_magnitude(y) / typical_magnitude(size))

    def score(transformation: Transformation) -> float:
        values = transformation.forward(y)
        x = np.column_stack([np.ones(len(y)), transformation.forward(size)])
        squares = share @ (values - x @ weighted_least_squares(x, values, share)) ** 2
        if squares <= 1e-24 * (share @ values**2):
            return np.inf
        return len(y) * float(share @ transformation.log_slope(y) - np.log(squares) / 2)

    return score


def _search(
    candidate: Callable[[float], Transformation], score: Callable[[Transformation], float]
) -> Transformation:
    """Ever finer grids on [0, 1]. Unlike an optimiser's, their result does not move with rounding."""
    scores = {step: score(candidate(step)) for step in np.linspace(0, 1, 5).tolist()}
    for width in 0.5 ** np.arange(3, 8):
        best = max(scores, key=scores.__getitem__)
        steps = [float(step) for step in (best - width, best + width) if 0 <= step <= 1]
        scores.update({step: score(candidate(step)) for step in steps})
    return candidate(max(scores, key=scores.__getitem__))
