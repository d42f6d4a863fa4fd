"""Quantiles and Gini coefficients. They don't add up, but they can tell a unit's value."""

import numpy as np
import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.config.publish import Disclosure
from smallwood.estimators.base import LEVEL_COLUMNS
from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.disclosure.control import REASONS, Control
from smallwood.publish.disclosure.measures import Measure
from smallwood.publish.disclosure.rules import first_broken
from smallwood.publish.figures import Figures
from smallwood.publish.release import Microdata


def protected(
    tables: Figures, control: Control, microdata: Microdata, rules: Disclosure
) -> tuple[Figures, dict[Measure, pd.DataFrame]]:
    """The figures with their quantiles rounded, and the verdict on each quantile and Gini coefficient."""
    tables = dict(tables)
    verdicts = {}
    for (target, indicator), table in tables.items():
        if indicator.kind not in ("quantile", "gini"):
            continue
        totals = control.cells[Measure(target)]
        broken = {
            ("few_contributors", "too few contributors for a distribution"): _too_few(
                indicator, totals, rules
            ),
            ("total_hidden", REASONS["total_hidden"]): control.hidden(Measure(target)),
        }
        if indicator.kind == "quantile":
            tables[target, indicator] = _rounded_quantiles(table, rules.quantile_digits)
            numbers = tables[target, indicator][["estimate", "lower", "upper"]].to_numpy().T
            equal = [_is_unit_value(column, target, microdata, rules) for column in numbers]
            broken["unit_value", "equals one respondent's answer"] = np.any(equal, axis=0)
        else:
            close = _bounds_largest(table["estimate"].to_numpy(), target, microdata, rules)
            broken["bounds_largest", "bounds the largest value within p%"] = close
        verdict = totals[["contributors"]].assign(value=table["estimate"], **first_broken(broken))
        verdicts[Measure(target, indicator.name)] = verdict
    return tables, verdicts


def _rounded_quantiles(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """The errors are rounded too, and the CV follows, or they would give the unrounded value back."""
    numbers = table[LEVEL_COLUMNS].map(lambda number: float(f"{number:.{digits}g}"))
    return table.assign(**numbers, cv=numbers["rmse"] / numbers["estimate"].abs().replace(0, np.nan))


def _too_few(indicator: Indicator, totals: pd.DataFrame, rules: Disclosure) -> Bools:
    """`totals` is the assessment of the target's total. A quantile needs contributors on both sides."""
    few = totals["contributors"] < rules.min_distribution_contributors
    if indicator.p is not None:
        few |= totals["members"] * min(indicator.p, 1 - indicator.p) < rules.min_contributors - 1e-9
    return few.to_numpy()


def _bounds_largest(gini: Floats, target: str, microdata: Microdata, rules: Disclosure) -> Bools:
    """No value in a cell of N units exceeds (Gini + 1 / N) times its total, and the largest comes close if
    the others are alike. These are the cells where it comes within p%."""
    size = microdata.values[target].abs().to_numpy()
    total = np.zeros(len(gini))
    count = np.zeros(len(gini))
    largest = np.zeros(len(gini))
    for _, column in microdata.cells.items():
        cell = column.to_numpy()
        total += np.bincount(cell, size, len(gini))
        count += np.bincount(cell, microdata.units["active"].to_numpy(), len(gini))
        np.maximum.at(largest, cell, size)
    return (gini + 1 / np.maximum(count, 1)) * total < (1 + rules.p / 100) * largest


def _is_unit_value(numbers: Floats, target: str, microdata: Microdata, rules: Disclosure) -> Bools:
    """The cells whose number is exactly what one of their respondents reported, or just a few of them."""
    rows = np.flatnonzero(microdata.observed[target])
    reported = microdata.values[target].to_numpy()[rows]
    holders = np.zeros(len(numbers), dtype=int)
    for _, column in microdata.cells.items():
        cell = column.to_numpy()[rows]
        holders += np.bincount(cell[reported == numbers[cell]], minlength=len(numbers))
    return (holders > 0) & (holders < rules.min_contributors)
