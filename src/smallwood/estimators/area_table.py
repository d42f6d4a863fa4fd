"""The Fay-Herriot model for a table of direct estimates, with no unit data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.config.messages import listing, suggestion
from smallwood.errors import InputError
from smallwood.estimators.base import NORMAL_MULTIPLE
from smallwood.models.linear.area_level import fit_area_model, smoothed_variances
from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.division import divide
from smallwood.numerics.least_squares import Basis


@dataclass(frozen=True)
class FayHerriotResult:
    """What `fay_herriot` returns."""

    estimates: pd.DataFrame
    """With the table's index: `estimate`, `mse`, `rmse`, `cv`, `lower`, `upper`, `shrinkage`, `variance`."""
    coefficients: pd.DataFrame
    """By term: `estimate` and `standard_error`."""
    effect_variance: float


def fay_herriot(
    table: pd.DataFrame,
    estimate: str,
    variance: str,
    covariates: Sequence[str] = (),
    *,
    categorical: Sequence[str] = (),
    smooth_by: Sequence[str] = (),
) -> FayHerriotResult:
    """Fit y = x'b + u + e by REML to a table with a row for each area. The arguments name its columns.

    An area whose `estimate` is empty gets x'b. `covariates` that hold text, and `categorical` ones, are
    categories. `smooth_by` names positive numbers, such as the sample size, on whose logs the logs of the
    variances are regressed first.
    """
    numeric = _as_list(covariates)
    categories = _as_list(categorical)
    smoothers = _as_list(smooth_by)
    for name in [estimate, variance, *numeric, *categories, *smoothers]:
        if name not in table:
            raise InputError(f"The table has no column `{name}`.{suggestion(name, map(str, table))}")
    y = _numbers(table, estimate)
    seen = ~np.isnan(y)
    psi = np.where(seen, _numbers(table, variance), np.nan)
    _require(table, variance, ~(psi < 0), "are negative")
    if smoothers and (psi > 0).any():
        for name in smoothers:
            _require(table, name, ~seen | (_numbers(table, name) > 0), "are not positive")
        predictors = np.column_stack([_numbers(table, name) for name in smoothers])[seen]
        psi[seen] = smoothed_variances(psi[seen], psi[seen] > 0, predictors, np.ones(seen.sum()))
    remedy = "are empty or zero. Smooth the variances with `smooth_by`, or leave these areas' estimates empty"
    _require(table, variance, ~seen | (psi > 0), remedy)

    columns = _columns(table, list(dict.fromkeys([*numeric, *categories])), categories, seen)
    x = columns.to_numpy(float)
    rank = len(Basis.of(x, 1.0 * seen).kept)
    if seen.sum() <= rank or not seen.any():
        raise InputError(f"{seen.sum()} direct estimates are too few for a model with {rank} coefficients.")
    model = fit_area_model(y, psi, x)
    rmse = np.sqrt(model.mse)
    estimates = {
        "estimate": model.estimate,
        "mse": model.mse,
        "rmse": rmse,
        "cv": divide(rmse, np.abs(model.estimate), np.nan),
        "lower": model.estimate - NORMAL_MULTIPLE * rmse,
        "upper": model.estimate + NORMAL_MULTIPLE * rmse,
        "shrinkage": model.shrinkage,
        "variance": psi,
    }
    errors = np.linalg.norm(model.root, axis=1)
    terms = pd.DataFrame({"estimate": model.coefficients, "standard_error": errors}, columns.columns)
    return FayHerriotResult(pd.DataFrame(estimates, table.index), terms[errors > 0], model.effect_variance)


def _as_list(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _columns(table: pd.DataFrame, names: list[str], categorical: list[str], seen: Bools) -> pd.DataFrame:
    """An intercept, the numbers, and an indicator for each category but the first."""
    columns: dict[str, Floats] = {"intercept": np.ones(len(table))}
    for name in names:
        column = table[name]
        _require(table, name, column.notna().to_numpy(), "are empty")
        if name not in categorical and pd.api.types.is_numeric_dtype(column):
            columns[name] = _numbers(table, name)
            continue
        _require(table, name, column.isin(column[seen]).to_numpy(), "are categories with no direct estimate")
        for level in sorted(column.unique(), key=str)[1:]:
            columns[f"{name}[{level}]"] = (column == level).to_numpy(float)
    return pd.DataFrame(columns)


def _numbers(table: pd.DataFrame, name: str) -> Floats:
    values = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
    _require(table, name, np.isfinite(values) | table[name].isna().to_numpy(), "are not finite numbers")
    return values


def _require(table: pd.DataFrame, name: str, holds: Bools, fault: str) -> None:
    if not holds.all():
        rows = listing(map(str, table.index[~holds][:5]))
        raise InputError(f"{name}: {(~holds).sum():,} values, as in the rows {rows}, {fault}.")
