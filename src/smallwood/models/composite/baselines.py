"""The parametric models whose average is the baseline."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from smallwood.models.composite.features import PER_COEFFICIENT, Features
from smallwood.models.composite.relative import Respondents, fit_relative
from smallwood.models.linear.design_matrix import DesignMatrix
from smallwood.models.linear.nested_error import fit_nested_error
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.robust import huber_regression
from smallwood.numerics.spread import Spread

Name = Literal["ratio", "linear", "log_linear"]

LEAST_FACTOR = 0.05
"""A linear correction can cross zero, so it keeps at least this share of the prediction that it corrects."""


@dataclass(frozen=True)
class Baselines:
    """Each is fitted beside normal domain effects, which it then leaves out."""

    features: Features
    rows: Ints
    respondents: Respondents
    ratio: Floats
    """N positive predictions to start from."""
    variance_ratio: float | None
    """Of the domain effects to the residuals. A refit keeps it, since the baselines hardly depend on it."""

    def supported(self) -> list[Name]:
        """The two regressions, as far as the sample is large enough for them, and else the ratio."""
        designs: dict[Name, DesignMatrix] = {
            "linear": self.features.linear,
            "log_linear": self.features.log_linear,
        }
        names = [name for name in designs if PER_COEFFICIENT * len(designs[name].names) <= len(self.rows)]
        return names or ["ratio"]

    def predict(self, name: Name) -> Floats:
        """N positive predictions. No unit is corrected by more than the most extreme respondent."""
        offset = self._line() if name == "linear" else self.ratio
        design = self.features.log_linear if name == "log_linear" else self.features.domain_level
        solve = partial(fit_nested_error, ratio=self.variance_ratio)
        fit = fit_relative(self.respondents, offset[self.rows], solve, design.rows(self.rows))
        correction = design.predict(fit.model.coefficients, self.rows)
        seen = correction[self.rows]
        return offset * np.exp(np.clip(correction, seen.min(), seen.max()))

    def _line(self) -> Floats:
        """Huber regression on the target's own scale, with residuals that widen with the prediction."""
        x = self.features.linear.rows(self.rows)
        y = self.respondents.y
        start = self.ratio[self.rows]

        def scale_at(fitted: Floats) -> Floats:
            fitted = np.maximum(fitted, LEAST_FACTOR * start)
            return Spread.of(fitted, y - fitted).at(fitted)

        fit = huber_regression(x, y, start, scale_at(start), y != 0, rescale=lambda b: scale_at(x @ b))
        line = self.features.linear.predict(fit.coefficients, self.rows)
        ceiling = np.max(line[self.rows] / start) * np.maximum(self.ratio, start.min())
        return np.maximum(np.minimum(line, ceiling), LEAST_FACTOR * self.ratio)
