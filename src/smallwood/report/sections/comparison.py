"""Estimators against each other and against the direct one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.numerics.division import quotient
from smallwood.page import Block, Boxes, Column, Dots, Row, Section, Table
from smallwood.report.diagnostics import all_tables
from smallwood.report.items import AGREEMENT
from smallwood.report.statistics import median
from smallwood.report.views import KEYS, View, by_target, overall, switched
from smallwood.stages.combining.agreement import ALLOWANCE, LEVEL

INTRO = (
    "Direct estimates are noisy but close to unbiased. A sound estimator scatters evenly around them,"
    " and agrees with them where they are precise."
)
SHOWN_ELSEWHERE = ("agreement", "monte_carlo", "queries")
AGREEMENT_NOTE = (
    "In each domain, z is the direct total less the estimator's, over the standard error of that difference."
    " The statistic is the mean of the squares of z over the domains, so it is about 1 where the two differ"
    f" by sampling error alone. The threshold is {ALLOWANCE:g} times what chance would exceed once in"
    f" {1 / LEVEL:,.0f} rounds, which leaves room for a sound model's own error. An estimator above it is"
    " biased in that breakdown."
)


def section(views: list[View], tables: Mapping[str, pd.DataFrame], config: Config) -> Section:
    """`tables` are those of the combine stage."""
    blocks: list[Block] = [switched(overall(views), _whole_population, KEYS[:2]), switched(views, _domains)]
    if len(tables.get("agreement", ())):
        blocks.append(by_target(config, lambda target: [_agreement(tables["agreement"], target, config)]))
    others = {name: table for name, table in tables.items() if name not in SHOWN_ELSEWHERE}
    return Section("Estimators compared", blocks + all_tables(others, {}), INTRO)


def _agreement(table: pd.DataFrame, target: str, config: Config) -> Table:
    own = table[table["target"] == target].round({"statistic": 4})
    own = own.assign(breakdown=own["breakdown"].map(config.title_of))
    own["mark"] = np.where(own["disagrees"], "Above the threshold", "")
    statistic = Column("statistic", "Mean squared z", mark="mark")
    return Table(
        AGREEMENT, own, ["estimator", "breakdown", statistic, "threshold", "disagrees"], AGREEMENT_NOTE
    )


def _whole_population(view: View) -> list[Block]:
    frame = pd.DataFrame([view.first_row(name) for name in view.figures])
    estimate = frame["estimate"].to_numpy()
    frame["difference"] = view.difference(estimate, estimate[:1])
    difference = Column("difference", f"Against {view.lead}", "percent")
    chart = Dots(
        "The whole population, with 95% intervals",
        frame,
        x=Column("estimate", format=view.format),
        y="estimator",
        bounds=("lower", "upper"),
        reference=estimate[0] if np.isfinite(estimate[0]) else None,
    )
    columns = [
        "estimator",
        Column("estimate", format=view.format),
        Column("cv", format="percent"),
        difference,
    ]
    return [Row([chart, Table("The whole population", frame, columns)])]  # type: ignore[arg-type]


def _domains(view: View) -> list[Block]:
    if len(view.figures) == 1 or len(view.domains) == 1:
        return []
    base = view.direct or view.lead
    differences = view.long(
        lambda own: view.difference(own["estimate"], view.figures[base]["estimate"]), base
    )
    spread = Boxes(
        f"Domains: difference from {base}",
        differences,
        x=Column(
            "value",
            "Difference, in points" if view.is_change else f"Difference, as a share of {base}",
            "percent",
        ),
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
        change = view.difference(estimate, theirs["estimate"])
        # An exact domain has no interval to fall into, and would differ by rounding alone.
        testable = both & (theirs["rmse"] > 0)
        above = estimate > theirs["estimate"]
        inside = (estimate >= theirs["lower"]) & (estimate <= theirs["upper"])
        shares = quotient(np.array([above[testable].sum(), inside[testable].sum()]), testable.sum())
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
