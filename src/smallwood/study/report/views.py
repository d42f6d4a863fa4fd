"""What the sections of the study's report share."""

import math
from collections.abc import Callable, Mapping

import pandas as pd

from smallwood.page import Block, Column, PlainTable, Switch
from smallwood.page.formats import MISSING, number
from smallwood.study.config import MAIN, Study
from smallwood.study.performance import ROUNDING

Tables = Mapping[str, pd.DataFrame]
INDICATOR = "Indicator"
BREAKDOWN = "Breakdown"


def main_scenario(table: pd.DataFrame, tables: Tables) -> pd.DataFrame:
    """The rows of the main design at its own sample size."""
    return table[(table["design"] == MAIN) & (table["n"] == tables["designs"]["n"].iloc[0])]


def by_indicator(table: pd.DataFrame, blocks: Callable[[pd.DataFrame], list[Block]]) -> Switch:
    """A view for each target and indicator."""
    groups = table.groupby(["target", "indicator"], sort=False)
    return Switch(INDICATOR, {f"{target}: {indicator}": blocks(own) for (target, indicator), own in groups})


def by_breakdown(table: pd.DataFrame, study: Study, blocks: Callable[[pd.DataFrame], list[Block]]) -> Switch:
    """A view for each indicator and breakdown. The overall figure comes last."""

    def breakdowns(rows: pd.DataFrame) -> list[Block]:
        names = [*study.breakdowns, "overall"]
        return [Switch(BREAKDOWN, {name: blocks(rows[rows["breakdown"] == name]) for name in names})]

    return by_indicator(table, breakdowns)


def domain_names(rows: pd.DataFrame, variables: list[str]) -> pd.Series:
    """Each row's codes as one text."""
    return pd.Series([" / ".join(row) or "overall" for row in rows[variables].to_numpy()], rows.index, "str")


def table_with_errors(title: str, rows: pd.DataFrame, columns: list[Column], note: str = "") -> PlainTable:
    """A table in which each measure that has a Monte Carlo error shows it."""
    shown = {}
    for column in columns:
        if f"{column.name}_mce" in rows:
            scale, unit = (100, "%") if column.format == "percent" else (1, "")
            pairs = scale * rows[[column.name, f"{column.name}_mce"]].to_numpy()
            shown[column.name] = [_with_error(value, error, unit) for value, error in pairs]
    return PlainTable(title, rows.assign(**shown), columns, note)


def _with_error(value: float, error: float, unit: str) -> str:
    """As many decimals as give the error two digits."""
    if not math.isfinite(value):
        return MISSING
    if not error > ROUNDING * abs(value) or not math.isfinite(error):
        return number(value) + unit
    decimals = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:z,.{decimals}f}{unit} ± {error:,.{decimals}f}".replace(" ", "\N{NO-BREAK SPACE}")
