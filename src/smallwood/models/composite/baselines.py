"""The parametric candidates, and the choice among them."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from smallwood.models.composite.features import Features
from smallwood.models.composite.relative import CLIP, Respondents, fit_relative
from smallwood.models.linear.design_matrix import DesignMatrix
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.robust import huber_regression, robust_sd
from smallwood.numerics.spread import Spread

Name = Literal["ratio", "linear", "log_linear"]
NAMES: tuple[Name, ...] = get_args(Name)

AS_GOOD = 0.15
"""Smaller differences in the error for units say little about the error for domains."""
LINEAR_FLOOR = 0.05
"""A linear prediction is kept above this share of the ratio's, since a line can cross zero."""
EXTRAPOLATION = np.log(1.5)
"""How far a correction may go beyond those of the respondents."""


@dataclass(frozen=True)
class Baseline:
    marginal: Floats
    """N positive predictions without domain effects."""
    fitted: Floats
    """The respondents' predictions with them."""
    n_parameters: int


@dataclass(frozen=True)
class Baselines:
    features: Features
    rows: Ints
    respondents: Respondents
    ratio: Floats
    """N positive predictions to start from."""

    def fit(self, name: Name) -> Baseline:
        if name == "ratio":
            return self._corrected(self.ratio, self.features.context)
        if name == "log_linear":
            return self._corrected(self.ratio, self.features.log_linear)
        line = self._corrected(self._line(), self.features.context)
        return Baseline(line.marginal, line.fitted, line.n_parameters + len(self.features.linear.names) - 1)

    def _corrected(self, offset: Floats, design: DesignMatrix) -> Baseline:
        fit = fit_relative(self.respondents, offset[self.rows], design.rows(self.rows))
        correction = design.predict(fit.model.coefficients, self.rows)
        seen = correction[self.rows]
        correction = np.clip(correction, seen.min() - EXTRAPOLATION, seen.max() + EXTRAPOLATION)
        return Baseline(offset * np.exp(correction), fit.fitted, int(fit.model.estimable.sum()))

    def _line(self) -> Floats:
        """Huber regression on the target's own scale, with residuals that widen with the prediction."""
        x, y = self.features.linear.rows(self.rows), self.respondents.y
        start = self.ratio[self.rows]

        def scale_at(fitted: Floats) -> Floats:
            fitted = np.maximum(fitted, LINEAR_FLOOR * start)
            return Spread.of(fitted, y - fitted).at(fitted)

        fit = huber_regression(x, y, start, scale_at(start), y != 0, rescale=lambda b: scale_at(x @ b))
        coefficients = fit.coefficients
        fitted = np.maximum(x @ coefficients, LINEAR_FLOOR * start)
        line, seen = self.features.linear.predict(coefficients, self.rows), self.ratio[self.rows]
        ceiling = np.exp(EXTRAPOLATION) * (fitted / seen).max() * np.maximum(self.ratio, seen.min())
        return np.clip(line, LINEAR_FLOOR * self.ratio, ceiling)


def prediction_errors(candidates: dict[Name, Baseline], y: Floats) -> dict[Name, float]:
    """Each candidate's generalised cross-validation error, on one scale and with outliers capped."""
    consensus = np.median([candidate.fitted for candidate in candidates.values()], axis=0)
    scale = Spread.of(consensus, y - consensus).at(consensus)
    typical = np.abs(y - consensus) / scale
    cap = max(2 * CLIP * robust_sd(typical), np.quantile(typical, 0.9), 1e-6)

    def error(candidate: Baseline) -> float:
        if 4 * candidate.n_parameters > len(y):
            return np.inf
        squares = np.mean(np.minimum(np.abs(y - candidate.fitted) / scale, cap) ** 2)
        return float(max(squares, 1e-16) / (1 - candidate.n_parameters / len(y)) ** 2)

    return {name: error(candidate) for name, candidate in candidates.items()}


def as_good_as_the_best(errors: dict[Name, float]) -> list[Name]:
    best = min(errors.values())
    if best == np.inf:
        return ["ratio"]
    return [name for name, error in errors.items() if error <= (1 + AS_GOOD) * best]
