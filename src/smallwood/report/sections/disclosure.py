"""What disclosure control did to the published tables."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.page import Block, Column, Figure, Figures, Link, Notices, Section, Table, Text
from smallwood.page.formats import count, percent
from smallwood.report.diagnostics import any_table
from smallwood.report.items import Item, in_place, placed
from smallwood.report.views import KEYS, View, switched
from smallwood.survey.domains import joined

TITLE = "Disclosure control"
HIDDEN = "Hidden cells"
WARNING_SHARE = 0.1
"""A table that hides more of its value than this no longer describes the population."""
COUNTS = {
    "published": "Cells published",
    "primary": "Primary suppressions",
    "secondary": "Secondary suppressions",
    "withheld": "Withheld as unreliable",
}
NOTE = (
    "Primary cells would disclose a unit. Secondary cells are suppressed so that primary ones can't be worked"
    " out from totals. Withheld cells are too unreliable. The published files don't tell primary from"
    " secondary."
)
CELL = ["target", "indicator", "cell"]
OTHER_RULES = {"confidential": "would tell a hidden cell of another figure", "withheld": "grade C"}
COLUMNS = [
    *map(Column, ["breakdown", "domain", "status", "rule", "estimate"]),
    Column("contributors", format="count"),
    Column("lower", "Could be from"),
    Column("upper", "Could be up to"),
]
BOUNDS = (
    "The audit has shown that, for all that is published, a primary cell could lie anywhere in its range."
)


@dataclass(frozen=True)
class Disclosure:
    """What the report shows of the confidential record."""

    summary: pd.DataFrame
    findings: list[Finding]
    figures: pd.DataFrame | None = None
    """By target, indicator, breakdown and its variables: the columns of `View.published`."""

    @classmethod
    def of(cls, publication: Any, record: Any) -> "Disclosure":
        """From the protect stage's `Publication` and `Record`."""
        public = publication.figures
        cells = record.cells[record.cells["status"].isin(["primary", "secondary"])]
        own = public[CELL].merge(cells, how="left", on=CELL)
        # A mean or a ratio has no assessment of its own, and is hidden with its total.
        totals = cells[cells["indicator"] == "total"].drop(columns=["indicator", "lower", "upper"])
        own = own.combine_first(public[CELL].merge(totals, how="left", on=["target", "cell"]))
        confidential = public["status"] == "confidential"
        is_raised = public[CELL].merge(record.figures, how="left", on=CELL)["coarse"]
        table = public[[*KEYS, "grade"]].assign(
            status=public["status"] + (", " + own["status"].astype("str")).where(confidential).fillna(""),
            rule=own["rule"].where(confidential).fillna(public["status"].map(OTHER_RULES)),
            rmse=public["rmse"].where(is_raised),
            cv=public["cv"].where(is_raised),
            **own[["contributors", "lower", "upper"]],
        )
        labels = publication.labels.reindex(public["cell"]).reset_index(drop=True)
        return cls(record.summary, record.findings, labels.join(table.add_prefix("published ")))


def disclosure_section(disclosure: Disclosure | None, views: list[View], config: Config) -> Section:
    """The counts of cells by status, and each hidden cell with its rule."""
    if disclosure is None:
        return Section(TITLE, [Text("No tables were prepared for publication with this report.")])
    blocks: list[Block] = [Notices(in_place(disclosure.findings))]
    if len(summary := disclosure.summary):
        counts = [Figure(label, count(summary[name].sum())) for name, label in COUNTS.items()]
        summary = summary.assign(
            **{key: summary[key].map(config.title_of) for key in ["target", "breakdown"]}
        )
        blocks += [Figures(counts), any_table("Cells by target and breakdown", summary, NOTE)]
    if disclosure.figures is not None:
        blocks.append(switched(views, lambda view: _hidden(view, views), KEYS[:2]))
    return Section(TITLE, blocks)


def _hidden(chosen: View, views: list[View]) -> list[Block]:
    """The hidden cells of all breakdowns together, since those of one protect those of another."""
    tables = []
    for view in (view for view in views if view.key[:2] == chosen.key[:2]):
        rows = view.published[view.published["rule"].notna()]
        names = {"breakdown": view.titles["breakdown"], "domain": joined(view.names.loc[rows.index], "all")}
        tables.append(rows.assign(**names, estimate=view.leading["estimate"][rows.index]))
    cells = pd.concat(tables).sort_values(["status", "breakdown", "domain"], kind="stable")
    if cells.empty:
        return [Text("No cell of this target and indicator is hidden.")]
    columns = [*COLUMNS[:4], Column("estimate", format=chosen.format), *COLUMNS[5:]]
    has_bounds = cells["lower"].notna().any()
    return [Table(HIDDEN, cells, columns if has_bounds else columns[:-2], BOUNDS if has_bounds else "")]


def disclosure_items(disclosure: Disclosure | None, config: Config) -> list[Item]:
    """Publication's own findings, and the tables that lose much of their value."""
    if disclosure is None:
        return []
    items = placed(disclosure.findings, TITLE)
    for row in disclosure.summary.to_dict("records"):
        if row["hidden_share"] > WARNING_SHARE:
            table = config.title_of(row["breakdown"])
            message = (
                f"The table {table} suppresses cells that hold {percent(row['hidden_share'])} of its value."
            )
            remedy = "Merge the domains of its primary cells with their neighbours to lose less."
            choices = {"target": row["target"], "indicator": "total"}
            link = Link(TITLE, choices, HIDDEN, {"Breakdown": f"={table}"})
            items.append(Item(Finding("warning", "much_hidden", message, row["target"], remedy=remedy), link))
    return items
