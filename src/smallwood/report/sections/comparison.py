"""Estimators against each other and against the direct one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from smallwood.page import Block, Boxes, Column, Dots, Row, Section, Table
from smallwood.report.diagnostics import all_tables, any_table
from smallwood.report.statistics import median, ratio, relative_change
from smallwood.report.views import KEYS, View, overall, switched

INTRO = (
    "Direct estimates are noisy but close to unbiased. A sound estimator scatters evenly around them,"
    " and agrees with them where they are precise."
)
AGREEMENT = "Tests of agreement with the direct estimates"
AGREEMENT_NOTE = "An estimator disagrees where the statistic is above the threshold."


def section(views: list[View], tables: Mapping[str, pd.DataFrame]) -> Section:
    """`tables` are those of the combine stage."""
    blocks: list[Block] = [switched(overall(views), _whole_population, KEYS[:2]), switched(views, _domains)]
    if len(tables.get("agreement", ())):
        blocks.append(switched(views, lambda view: [_agreement(tables["agreement"], view.target)], KEYS[:1]))
    others = {name: table for name, table in tables.items() if name not in ("agreement", "monte_carlo")}
    return Section("Estimators compared", blocks + all_tables(others, {}), INTRO)


def _agreement(table: pd.DataFrame, target: str) -> Table:
    own = table[table["target"] == target].drop(columns="target").round({"statistic": 4})
    return any_table(AGREEMENT, own, AGREEMENT_NOTE)


def _whole_population(view: View) -> list[Block]:
    frame = pd.DataFrame([view.first_row(name) for name in view.figures])
    estimate = frame["estimate"].to_numpy()
    frame["difference"] = relative_change(estimate, estimate[:1])
    difference = Column("difference", f"Against {view.lead}", "percent")
    chart = Dots(
        "The whole population, with 95% intervals",
        frame,
        x="estimate",
        y="estimator",
        bounds=("lower", "upper"),
        reference=estimate[0] if np.isfinite(estimate[0]) else None,
    )
    columns = ["estimator", "estimate", Column("cv", format="percent"), difference]
    return [Row([chart, Table("The whole population", frame, columns)])]  # type: ignore[arg-type]


def _domains(view: View) -> list[Block]:
    if len(view.figures) == 1 or len(view.domains) == 1:
        return []
    base = view.direct or view.lead
    differences = view.long(
        lambda own: relative_change(own["estimate"], view.figures[base]["estimate"]), base
    )
    spread = Boxes(
        f"Domains: difference from {base}",
        differences,
        x=Column("value", f"Difference, as a share of {base}", "percent"),
        y="estimator",
        reference=0,
        note="The box holds the middle half of the domains, and the whiskers 90%.",
    )
    charts = Row([view.widget("oneAgainstAnother"), spread])
    return [charts, _closeness(view, base), view.widget("sideBySide")]


def closeness(view: View, base: str) -> pd.DataFrame:
    """How each estimator stands to `base`, over the domains where both have a figure."""
    theirs = view.figures[base]
    rows = []
    for name in (name for name in view.figures if name != base):
        estimate = view.figures[name]["estimate"]
        both = np.isfinite(estimate) & np.isfinite(theirs["estimate"])
        change = relative_change(estimate, theirs["estimate"])
        # An exact domain has no interval to fall into, and would differ by rounding alone.
        testable = both & (theirs["rmse"] > 0)
        above = estimate > theirs["estimate"]
        inside = (estimate >= theirs["lower"]) & (estimate <= theirs["upper"])
        shares = ratio(np.array([above[testable].sum(), inside[testable].sum()]), testable.sum())
        rows.append((name, both.sum(), median(change), median(abs(change)), *shares))
    return pd.DataFrame(rows, columns=["estimator", "domains", "difference", "distance", "above", "inside"])


def _closeness(view: View, base: str) -> Table:
    columns = [
        Column("estimator"),
        Column("domains"),
        Column("difference", "Median difference", "percent"),
        Column("distance", "Median absolute difference", "percent"),
        Column("above", f"Above {base}", "percent"),
        Column("inside", f"Inside the interval of {base}", "percent"),
    ]
    note = (
        f"The last two columns count the domains where {base} has a positive error. In small, skewed domains"
        " direct estimates are more often too low than too high, and their intervals cover less than 95%."
    )
    return Table(f"Domains: closeness to {base}", closeness(view, base), columns, note)
