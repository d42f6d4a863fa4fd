"""What the sections of the study's report share."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.page import Block, Column, Switch, Table
from smallwood.study.config import MAIN
from smallwood.study.performance import THIRDS
from smallwood.survey.domains import joined

Tables = Mapping[str, pd.DataFrame]
INDICATOR = "Indicator"
BREAKDOWN = "Breakdown"
MISS_RATES = {"truth_above": 0.025, "truth_below": 0.025}
MISS_RATES |= dict.fromkeys(["coverage", "overall_coverage", "worst_coverage", *THIRDS], 0.05)
"""How often a 95% interval should miss, for each measure of coverage."""
POOR = 2
"""Missing twice as often as stated misleads a reader, whatever the cause."""


def main_scenario(table: pd.DataFrame, tables: Tables) -> pd.DataFrame:
    """The rows of the main design at its own sample size."""
    return table[(table["design"] == MAIN) & (table["n"] == tables["designs"]["n"].iloc[0])]


def by_indicator(table: pd.DataFrame, blocks: Callable[[pd.DataFrame], list[Block]]) -> Switch:
    """A view for each target and indicator."""
    groups = table.groupby(["target", "indicator"], sort=False)
    return Switch(INDICATOR, {f"{target}: {indicator}": blocks(own) for (target, indicator), own in groups})


def by_breakdown(table: pd.DataFrame, blocks: Callable[[pd.DataFrame], list[Block]]) -> Switch:
    """A view for each indicator and breakdown. The overall figure comes last."""

    def breakdowns(rows: pd.DataFrame) -> list[Block]:
        names = sorted(rows["breakdown"].unique(), key=lambda name: name == "overall")
        return [Switch(BREAKDOWN, {name: blocks(rows[rows["breakdown"] == name]) for name in names})]

    return by_indicator(table, breakdowns)


def domain_names(rows: pd.DataFrame, variables: list[str]) -> pd.Series:
    """Each row's codes as one text."""
    return pd.Series(joined(rows[variables]), rows.index, "str")


def table_with_errors(title: str, rows: pd.DataFrame, columns: list[Column], note: str = "") -> Table:
    """A table in which each measure shows its Monte Carlo error, and is marked if it shows poor coverage."""
    shown = []
    for column in columns:
        if f"{column.name}_mce" in rows:
            column = replace(column, error=f"{column.name}_mce")
        if column.name in MISS_RATES:
            missed = 1 - rows[column.name] if "coverage" in column.name else rows[column.name]
            is_poor = missed.round(9) > POOR * MISS_RATES[column.name]
            column = replace(column, mark=f"{column.name}_mark")
            rows = rows.assign(
                **{column.mark: np.where(is_poor, "Misses over twice as often as it should", "")}
            )
        shown.append(column)
    return Table(title, rows, shown, note)
