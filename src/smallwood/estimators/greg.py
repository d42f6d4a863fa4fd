"""The generalised regression estimator."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from smallwood.errors import InputError
from smallwood.estimators.base import Fit
from smallwood.estimators.design_based import Winsorisable
from smallwood.estimators.design_total import CALIBRATION_FACTOR
from smallwood.models.linear.design_matrix import DesignMatrix, design_matrix
from smallwood.models.linear.formula import columns_of, parse_formula
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.least_squares import weighted_least_squares
from smallwood.survey.calibration import bounded_shift, linear_factors
from smallwood.survey.data import TargetData
from smallwood.survey.diagnostics import unusual_factors


class Greg(Winsorisable):
    """T_d = sum over the domain of x'b + sum over its sample of w (y - x'b) (Sarndal et al. 1992).

    b is one least squares fit with the weights w, so overall this is linear calibration to frame totals.
    """

    formula: str | None = None
    """The terms to calibrate on, such as `x + employees + employees:x`. Default: intercept and covariates."""
    bounds: tuple[float, float] | None = None
    """The least and the greatest calibration factor, such as `[0.3, 3]`. Default: unbounded."""

    @model_validator(mode="after")
    def _options_make_sense(self) -> Self:
        if self.formula is not None:
            parse_formula(self.formula)
        if self.bounds is not None and not self.bounds[0] < 1 < self.bounds[1]:
            raise ValueError("`bounds` must be a number below 1 and a number above 1")
        return self

    def named_covariates(self) -> list[str]:
        return columns_of(parse_formula(self.formula)) if self.formula else []

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        population, units = data.population, data.weighted_units
        design = population.derived(
            design_matrix, None if self.formula is None else parse_formula(self.formula)
        )
        sampled = ~units.take_none
        rows, y, weight = units.rows[sampled], units.y[sampled], units.weight[sampled]
        covered = np.ones(len(population))
        covered[units.rows[units.take_none]] = 0

        x = design.rows(rows)
        totals = _totals(design, covered, rows)
        factors, damping = self._calibrate(x, weight, totals, data.name)
        coefficients = weighted_least_squares(x, y, weight * damping)

        all_factors = np.ones(len(sampled))
        all_factors[sampled] = factors
        table = pd.DataFrame({"term": design.names, "estimate": coefficients})[coefficients != 0]
        remedy = "Calibrate on fewer covariates, or give `greg` the option `bounds`."
        return Fit(
            design.predict(coefficients, rows),
            {"least_factor": float(factors.min()), "greatest_factor": float(factors.max())},
            {CALIBRATION_FACTOR: all_factors},
            {"coefficients": table.reset_index(drop=True)},
            unusual_factors(factors, "calibration", data.name, remedy),
        )

    def _calibrate(self, x: Floats, weight: Floats, totals: Floats, target: str) -> tuple[Floats, Floats]:
        """The factors, and the share q of its shift that each keeps. A fit with weights q w implies them."""
        factors = linear_factors(x, weight, totals)
        if self.bounds is None:
            return factors, np.ones(len(x))
        shift = bounded_shift(x, weight, factors, self.bounds)
        if shift is None:
            raise InputError(
                f"{target}: no factors from {self.bounds[0]:g} to {self.bounds[1]:g} reproduce the "
                f"frame's totals (unbounded, they run from {factors.min():.2f} to {factors.max():.2f}). "
                "Widen the `bounds` of `greg`, or calibrate on fewer covariates."
            )
        factors = np.clip(1 + shift, *self.bounds)
        return factors, np.divide(factors - 1, shift, out=np.ones(len(x)), where=factors != 1 + shift)


def _totals(design: DesignMatrix, covered: Floats, rows: Ints) -> Floats:
    """The frame's totals, with each category that the sample lacks shared out as the predictions share it."""
    totals = design.sums(covered, np.zeros(len(covered), np.intp), 1)[0]
    return np.array([totals @ design.fill_unseen(unit, rows) for unit in np.eye(len(totals))])
