"""From `design.calibration` to its columns, their totals and the factors that reproduce them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.config.design import CalibrationSettings
from smallwood.config.messages import listing
from smallwood.errors import InputError
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.calibration import Calibration, Distance
from smallwood.survey.response import Response

MAX_CELLS = 50_000_000
"""Of the matrix of selected units by totals: 400 MB."""


@dataclass(frozen=True)
class Term:
    """One entry of `variables`: a number, or a count, in each of its categories."""

    name: str
    category: Ints
    """For all N units, as is the next."""
    values: Floats
    labels: list[str]
    """The categories' codes. Without categories, one empty text."""

    @classmethod
    def of(cls, columns: list[str], covariates: pd.DataFrame) -> "Term":
        """The product of the numeric columns, in each combination of the others."""
        numbers = covariates[columns].select_dtypes(float)
        codes = covariates[columns].drop(columns=list(numbers))
        values = numbers.prod(axis=1, skipna=False).to_numpy(float)
        if codes.columns.empty:
            return cls(":".join(columns) or "the count", np.zeros(len(values), int), values, [""])
        category = codes.groupby(list(codes), sort=False, dropna=False).ngroup().to_numpy()
        first = codes.iloc[np.unique(category, return_index=True)[1]].astype("str").fillna("(missing)")
        return cls(":".join(columns), category, values, [":".join(row) for row in first.to_numpy(object)])

    @property
    def names(self) -> list[str]:
        """One for each total, for messages."""
        return [f"{self.name} = {label}" if label else self.name for label in self.labels]

    def sums(self, weight: Floats | float = 1.0) -> Floats:
        """The frame's totals. A gap counts as zero, here and in the sample."""
        return np.bincount(self.category, np.nan_to_num(self.values) * weight, len(self.labels)).astype(float)

    def rows(self, rows: Ints) -> Floats:
        """These units' columns."""
        x = np.zeros((len(rows), len(self.labels)))
        x[np.arange(len(rows)), self.category[rows]] = np.nan_to_num(self.values[rows])
        return x

    def totals(self, supplied: float | dict[str, float] | None, rows: Ints) -> Floats:
        """The supplied totals, which need a value for each of these units, or else the frame's."""
        if supplied is None:
            return self.sums()
        key = f"design.calibration.totals.{self.name}"
        by_label = supplied if isinstance(supplied, dict) else {"": supplied}
        if by_label.keys() != set(self.labels):
            wanted = f"a total for each of {listing(self.labels)}" if any(self.labels) else "one number"
            raise InputError(f"{key}: give {wanted}.")
        if gaps := np.isnan(self.values[rows]).sum():
            raise InputError(f"{key}: {gaps:,} of the weighted units have no value to add up to it.")
        return np.array([by_label[label] for label in self.labels])


def calibration_of(
    settings: CalibrationSettings, covariates: pd.DataFrame, response: Response, supplied: Floats | None
) -> Calibration:
    """The factors that reproduce the totals, or those that lead to the `supplied` calibrated weights."""
    strata = response.strata
    weight = response.weight
    terms = [Term.of(columns, covariates) for columns in settings.variables]
    counted = any(any(term.labels) and (term.values == 1).all() for term in terms)
    if terms and settings.count and not counted:
        terms.insert(0, Term.of([], covariates))
    names = np.array([name for term in terms for name in term.names])
    if len(names) * len(weight) > MAX_CELLS:
        raise InputError(
            f"design.calibration: {len(names):,} totals for {len(weight):,} units are over the limit of "
            f"{MAX_CELLS:,} cells. Use fewer or coarser variables."
        )
    x = np.hstack([np.zeros((len(weight), 0)), *(term.rows(strata.selected) for term in terms)])
    if supplied is not None:
        return Calibration(x, supplied / weight, supplied != 1)

    unsampled = strata.take_none[strata.code].astype(float)
    weighted = strata.selected[weight > 0]
    totals = np.concatenate(
        [term.totals(settings.totals.get(term.name), weighted) - term.sums(unsampled) for term in terms]
    )
    free = (weight > 0) & ~strata.certain
    distance = Distance(settings.method, settings.bounds or (-np.inf, np.inf))
    factors = np.ones(len(weight))
    if free.any():
        shift = distance.solve(x[free], weight[free], totals - (weight * ~free) @ x)
        if shift is None:
            remedy = "Widen `bounds`" if settings.bounds else "Check the totals"
            raise InputError(
                f"design.calibration: no {settings.method} factors reproduce the totals. {remedy}, or use "
                "fewer or coarser variables."
            )
        factors[free] = distance.at(shift)[0]
    missed = np.abs((weight * factors) @ x - totals) > 1e-7 * (weight @ np.abs(x) + np.abs(totals))
    if missed.any():
        raise InputError(
            f"design.calibration: no weights reproduce the totals of {listing(names[missed])}. Each needs a "
            "respondent that is not take-all, and totals that overlap must agree. Use coarser variables."
        )
    if (factors <= 0).any():
        raise InputError(
            f"design.calibration: the linear method gives {(factors <= 0).sum():,} units no positive weight. "
            "Set `bounds`, or the method `raking` or `logit`."
        )
    return Calibration(x, factors, free, distance)
