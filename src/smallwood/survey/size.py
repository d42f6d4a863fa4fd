"""The size measure: which covariate it is, and how its gaps are filled."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.quantiles import typical_magnitude
from smallwood.numerics.robust import median_ratio
from smallwood.numerics.spread import SMALL_UNIT
from smallwood.survey.data import Population

UNITS_COMPARED = 2_000
"""Frame units on which the covariates are compared as fillers of each other's gaps."""
CAPPED_SHARE = 0.05
"""The largest errors are capped, so that a few outliers don't choose the size measure."""
LEAST_WEIGHT = 0.01
"""Take-all units stand for no others, but they decide where there are no other respondents."""
DIGITS = 9
"""Errors that agree to this many digits are tied, so that rounding never decides a choice."""


def numeric_columns(covariates: pd.DataFrame) -> dict[str, Floats]:
    """The covariates that could be a size measure."""
    numeric = {str(name): column.to_numpy() for name, column in covariates.items() if column.dtype == float}
    return {name: values for name, values in numeric.items() if not _all_missing(values)}


def size_errors(candidates: Mapping[str, Floats], y: Floats, weight: Floats) -> dict[str, float]:
    """Each candidate's error as a ratio predictor of |y| outside the sample, over that of a constant.

    The slope is a weighted median and each unit's absolute error is capped, so no outlier decides.
    Zeros are left out, since they say nothing about proportion.
    """
    used = y != 0
    magnitude = np.abs(y[used])
    weight = np.maximum(weight[used] - 1, LEAST_WEIGHT)
    if not used.any():
        return dict.fromkeys(candidates, 1.0)

    def errors(x: Floats) -> Floats:
        return weight * np.abs(magnitude - median_ratio(magnitude, x, weight * x) * x)

    of_constant = errors(np.ones(len(magnitude)))
    cap = np.quantile(of_constant, 1 - CAPPED_SHARE, method="higher")
    scale = np.minimum(of_constant, cap).sum()
    if scale == 0:
        return dict.fromkeys(candidates, 1.0)
    return {
        name: round(float(np.minimum(errors(np.abs(x[used])), cap).sum() / scale), DIGITS)
        for name, x in candidates.items()
    }


def ranked(errors: Mapping[str, float]) -> list[str]:
    """The candidates that beat a constant, best first."""
    return sorted((name for name in errors if errors[name] < 1), key=errors.__getitem__)


def candidates_at(covariates: pd.DataFrame, stratum: Ints, rows: Ints) -> dict[str, Floats]:
    """The candidates' values at `rows`, with gaps roughly filled, so that many gaps count against one."""
    return {name: _by_medians(x[rows], stratum[rows]) for name, x in numeric_columns(covariates).items()}


def filled(values: Floats, others: Mapping[str, Floats], stratum: Ints) -> Floats:
    """Fill gaps in proportion to the other covariates, the closest first, and the rest by stratum medians."""
    gaps = np.flatnonzero(np.isnan(values))
    if len(gaps) == 0:
        return values
    known = np.flatnonzero(~np.isnan(values))
    known = known[:: 1 + len(known) // UNITS_COMPARED]
    complete = {name: _by_medians(x[known], stratum[known]) for name, x in others.items()}
    result = values.copy()
    for name in ranked(size_errors(complete, values[known], np.ones(len(known)))):
        slope = median_ratio(values[known], complete[name], np.abs(complete[name]))
        x = others[name][gaps]
        # A zero, such as no employees, doesn't say how small the unit is.
        result[gaps[x > 0]] = slope * x[x > 0]
        gaps = gaps[~(x > 0)]
    if len(gaps):
        result[gaps] = stratum_medians(values, stratum)[stratum[gaps]]
    return result


@dataclass(frozen=True)
class Filled:
    """A covariate whose gaps are filled as they are read, which spares a copy of each column of the frame."""

    values: Floats
    gaps: Ints
    fillers: Floats

    def __getitem__(self, rows: Ints | slice) -> Floats:
        values = self.values[rows].copy()
        if isinstance(rows, slice):
            start = rows.start or 0
            # With limits of another type, NumPy would convert all the gaps for each block of units.
            within = slice(*np.searchsorted(self.gaps, np.array([start, start + len(values)], np.int32)))
            values.put(self.gaps[within] - start, self.fillers[within])
        else:
            missing = np.flatnonzero(np.isnan(values))
            values[missing] = self.fillers[np.searchsorted(self.gaps, rows[missing])]
        return values


def filled_covariate(population: Population, name: str) -> Floats | Filled:
    """A numeric covariate as it would be as the size measure. Call it through `population.derived`."""
    if name == population.size_name:
        return population.size
    values = population.covariates[name].to_numpy(float)
    gaps = np.flatnonzero(np.isnan(values)).astype(np.int32)
    if len(gaps) == 0:
        return values
    others = numeric_columns(population.covariates.drop(columns=name))
    return Filled(values, gaps, filled(values, others, population.stratum)[gaps])


def positive_size(population: Population, name: str | None = None) -> Floats:
    """The size measure, or the covariate `name`, with its stratum's median where it is not above zero.

    A zero, as of a new firm, doesn't say how small the unit is. Call it through `population.derived`.
    """
    size = population.size if name is None else population.derived(filled_covariate, name)[:]
    if not (size > 0).any():
        return np.ones(len(size))
    return size if (size > 0).all() else _by_medians(np.where(size > 0, size, np.nan), population.stratum)


def floored(size: Floats, rows: Ints | Bools | slice = slice(None)) -> Floats:
    """The magnitudes, raised to that of a small unit among `rows`, so that they can be divided by."""
    return np.maximum(np.abs(size), typical_magnitude(size[rows], SMALL_UNIT))


def stratum_medians(values: Floats, stratum: Ints) -> Floats:
    """Each stratum's median of the known values. Where it has none, that of all strata, or else zero."""
    # As categories, the strata need not be numbered again for each column.
    strata = pd.Categorical.from_codes(stratum, pd.RangeIndex(stratum.max() + 1), validate=False)
    medians = pd.Series(values, copy=False).groupby(strata, observed=False).median().to_numpy()
    unknown = np.isnan(medians)
    if unknown.all() or not unknown.any():
        return np.nan_to_num(medians)
    return np.where(unknown, np.nanmedian(values), medians)


def _all_missing(values: Floats) -> bool:
    """A few values nearly always settle it, which saves a pass over a national frame."""
    return bool(np.isnan(values[:UNITS_COMPARED]).all() and np.isnan(values).all())


def _by_medians(values: Floats, stratum: Ints) -> Floats:
    gaps = np.isnan(values)
    return np.where(gaps, stratum_medians(values, stratum)[stratum], values) if gaps.any() else values
