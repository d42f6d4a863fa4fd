"""The generalised regression estimator."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from smallwood.errors import InputError
from smallwood.estimators.base import Fit
from smallwood.estimators.design_based import Winsorisable
from smallwood.models.linear.design_matrix import DesignMatrix, design_matrix
from smallwood.models.linear.formula import columns_of, parse_formula
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide
from smallwood.numerics.least_squares import Basis, weighted_least_squares
from smallwood.survey.calibration import Distance
from smallwood.survey.data import TargetData
from smallwood.survey.diagnostics import unusual_factors
from smallwood.survey.domains import Domains
from smallwood.survey.linearised import Regression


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
        """Those of the formula."""
        return columns_of(parse_formula(self.formula)) if self.formula else []

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """The predictions x'b."""
        design = self._design(data)
        units = data.weighted_units
        rows = units.rows[~units.take_none]
        weight = units.weight[~units.take_none]
        x = design.rows(rows)
        factors, damping = self._calibrate(design, data, x)
        coefficients = weighted_least_squares(x, units.y[~units.take_none], weight * damping)
        table = pd.DataFrame({"term": design.names, "estimate": coefficients})[coefficients != 0]
        remedy = "Calibrate on fewer covariates, or give `greg` the option `bounds`."
        return Fit(
            design.predict(coefficients, rows),
            {"least_factor": float(factors.min()), "greatest_factor": float(factors.max())},
            tables={"coefficients": table.reset_index(drop=True)},
            findings=unusual_factors(factors, "calibration", data.name, remedy),
        )

    def regression(self, data: TargetData, domains: Domains) -> Regression:
        """A unit's calibration factor for a domain is 1_d + x'(X'WX)^-1 (X_d - the estimate of X_d)."""
        design = self._design(data)
        units = data.weighted_units
        x = design.rows(units.rows[~units.take_none])
        damping = np.ones(len(x)) if self.bounds is None else self._calibrate(design, data, x)[1]
        rotation = Basis.of(x, units.weight[~units.take_none] * damping).rotation
        gaps = np.vstack([_gaps(design, data, part.code, len(part)) for part in domains.breakdowns])
        basis = x @ rotation * np.sqrt(damping)[:, None]
        return Regression(basis * np.sqrt(damping)[:, None], (gaps @ rotation).T, basis)

    def _design(self, data: TargetData) -> DesignMatrix:
        return data.population.derived(design_matrix, parse_formula(self.formula) if self.formula else None)

    def _calibrate(self, design: DesignMatrix, data: TargetData, x: Floats) -> tuple[Floats, Floats]:
        """The factors, and the share q of its shift that each keeps. A fit with weights q w implies them."""
        units = data.weighted_units
        weight = units.weight[~units.take_none]
        gaps = _gaps(design, data, np.zeros(len(data.population), np.intp), 1)[0]
        factors = 1 + x @ Basis.of(x, weight).solve(gaps)
        if self.bounds is None:
            return factors, np.ones(len(x))
        shift = Distance("linear", self.bounds).solve(x, weight, gaps + weight @ x)
        if shift is None:
            raise InputError(
                f"{data.name}: no factors from {self.bounds[0]:g} to {self.bounds[1]:g} reproduce the "
                f"frame's totals (unbounded, they run from {factors.min():.2f} to {factors.max():.2f}). "
                "Widen the `bounds` of `greg`, or calibrate on fewer covariates."
            )
        factors = np.clip(1 + shift, *self.bounds)
        return factors, divide(factors - 1, shift, 1, where=factors != 1 + shift)


def _gaps(design: DesignMatrix, data: TargetData, domain: Ints, n_domains: int) -> Floats:
    """Each domain's totals of x less their estimates. An unsampled category is shared out as predicted."""
    units = data.weighted_units
    unweighted = np.ones(len(domain))
    unweighted[units.rows] -= units.weight
    filling = design.fill_unseen(np.eye(len(design.names)), units.rows[~units.take_none])
    return design.sums(unweighted, domain, n_domains) @ filling.T
