"""The size measure: which covariate it is, and how its gaps are filled."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.quantiles import weighted_quantile
from smallwood.survey.data import Population

UNITS_COMPARED = 2_000
"""Frame units on which the covariates are compared as fillers of each other's gaps."""
CAPPED_SHARE = 0.05
LEAST_WEIGHT = 0.01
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
    magnitude, weight = np.abs(y[used]), np.maximum(weight[used] - 1, LEAST_WEIGHT)
    if not used.any():
        return dict.fromkeys(candidates, 1.0)

    def errors(x: Floats) -> Floats:
        return weight * np.abs(magnitude - _median_ratio(magnitude, x, weight) * x)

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
        slope, x = _median_ratio(values[known], complete[name], np.ones(len(known))), others[name][gaps]
        # A zero, such as no employees, doesn't say how small the unit is.
        result[gaps[x > 0]] = slope * x[x > 0]
        gaps = gaps[~(x > 0)]
    if len(gaps):
        result[gaps] = stratum_medians(values, stratum)[stratum[gaps]]
    return result


def filled_covariate(population: Population, name: str) -> Floats:
    """A numeric covariate as it would be as the size measure. Call it through `population.derived`."""
    others = numeric_columns(population.covariates)
    return filled(others.pop(name), others, population.stratum)


def stratum_medians(values: Floats, stratum: Ints) -> Floats:
    """Each stratum's median of the known values. Where it has none, that of all strata, or else zero."""
    # As categories, the strata need not be numbered again for each column.
    strata = pd.Categorical.from_codes(stratum, pd.RangeIndex(stratum.max() + 1), validate=False)
    medians = pd.Series(values, copy=False).groupby(strata, observed=False).median().to_numpy()
    unknown = np.isnan(medians)
    if unknown.all() or not unknown.any():
        return np.nan_to_num(medians)
    return np.where(unknown, np.nanmedian(values), medians)


def positive(size: Floats) -> Floats:
    """The size measure raised to the 5th percentile of its positive values, so that it can be divided by."""
    above_zero = size[size > 0]
    if len(above_zero) == 0:
        return np.ones(len(size))
    return np.maximum(size, np.quantile(above_zero, 0.05, method="lower"))


def _all_missing(values: Floats) -> bool:
    """A few values nearly always settle it, which saves a pass over a national frame."""
    return bool(np.isnan(values[:UNITS_COMPARED]).all() and np.isnan(values).all())


def _median_ratio(y: Floats, x: Floats, weight: Floats) -> float:
    """The slope through the origin with the least weighted absolute error."""
    y, x, weight = y[x > 0], x[x > 0], weight[x > 0]
    return float(weighted_quantile(y / x, weight * x, 0.5)) if len(x) else 0.0


def _by_medians(values: Floats, stratum: Ints) -> Floats:
    gaps = np.isnan(values)
    return np.where(gaps, stratum_medians(values, stratum)[stratum], values) if gaps.any() else values
