"""The bootstrap's Monte Carlo error."""

from collections.abc import Mapping

import pandas as pd

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.page import Column, Link, Section, Table, Text
from smallwood.page.formats import count, percent
from smallwood.report.items import Item
from smallwood.report.views import by_target

TITLE = "Monte Carlo error"
TABLE = "Monte Carlo error of the RMSE"
WARNING_ERROR = 0.1
"""Beyond this, another seed would give many domains another reliability grade."""
INTRO = (
    "A bootstrap RMSE would come out a little differently with another seed. This is its standard error, as a"
    " share of the RMSE. Four times the replicates halve it. It does not touch the estimates themselves."
)
COLUMNS = [
    Column("estimator"),
    Column("indicator"),
    Column("replicates"),
    Column("median_relative_error", "Median over the domains", "percent"),
    Column("max_relative_error", "Largest", "percent"),
]


def section(tables: Mapping[str, pd.DataFrame], config: Config) -> Section:
    """`tables` are those of the combine stage."""
    table = tables.get("monte_carlo")
    if table is None or table.empty:
        return Section(TITLE, [Text("No error in this round comes from a bootstrap.")])
    switch = by_target(config, lambda target: [Table(TABLE, table[table["target"] == target], COLUMNS)])
    return Section(TITLE, [switch], INTRO)


def items(tables: Mapping[str, pd.DataFrame], estimator: str) -> list[Item]:
    """A warning for each target whose errors are noisy."""
    table = tables.get("monte_carlo")
    if table is None or table.empty:
        return []
    noisy = table[(table["estimator"] == estimator) & (table["median_relative_error"] > WARNING_ERROR)]
    found = []
    for row in noisy.drop_duplicates("target").to_dict("records"):
        message = (
            f"With {count(row['replicates'])} replicates, the RMSEs of {estimator} are themselves uncertain"
            f" by about {percent(row['median_relative_error'])}."
        )
        remedy = "Raise `bootstrap.replicates`."
        link = Link(TITLE, {"target": row["target"]}, TABLE, {"Estimator": f"={estimator}"})
        found.append(Item(Finding("warning", "few_replicates", message, row["target"], remedy=remedy), link))
    return found
