"""What validation and linkage found."""

import pandas as pd

from smallwood.page import Bars, Block, Column, Details, Link, Notice, Notices, Row, Section
from smallwood.page.formats import count
from smallwood.report.diagnostics import all_tables, known_charts
from smallwood.report.items import Item, in_place
from smallwood.survey.linked import Linked

TITLE = "Validation and linkage"
LOWEST_STRATA = 12
RATE = Column("rate", "Frame units found in the register", "percent")
UNFOLDED = ["sources", "linkage", "unlinked", "code_differences"]
TITLES = {
    "sources": "Input files",
    "linkage": "Linkage",
    "link_rates": "Link rates by stratum and size",
    "unlinked": "Units that did not link",
    "checks": "Validation checks",
    "columns": "Columns used",
    "code_differences": "Codes that differ between survey and frame",
}


def section(linked: Linked) -> Section:
    """The findings, with the files and their link rates."""
    tables = dict(linked.tables)
    if "unlinked" in tables:
        unlinked = tables["unlinked"].groupby(["source", "side"], observed=True)
        tables["unlinked"] = unlinked.size().reset_index(name="units")
    if "link_rates" in tables:
        rates = tables["link_rates"]
        tables["linkage"] = rates.loc[rates["by"] == "overall", ["source", "units", "linked", "rate"]]
    main = {name: tables.pop(name) for name in UNFOLDED if name in tables}
    blocks: list[Block] = [
        Notices([*_verdict(tables.get("checks")), *in_place(linked.findings)]),
        Row(all_tables(main, TITLES)),
        Row(known_charts(tables, {"link_rates": ({"source", "by", "group", "rate"}, _link_charts)})),
    ]
    if rest := all_tables(tables, TITLES):
        blocks.append(Details("Checks, columns and link rates in full", rest))
    return Section(TITLE, blocks)


def items(linked: Linked) -> list[Item]:
    """Each finding points to the checks that failed on its column, or else to that column's summary."""
    checks = linked.tables.get("checks", pd.DataFrame({"column": [], "passed": []}))
    failed = set(checks.loc[~checks["passed"].astype(bool), "column"])
    used = set(linked.tables["columns"]["column"]) if "columns" in linked.tables else set()
    found = []
    for finding in linked.findings:
        link = Link(TITLE)
        if finding.column in failed:
            link = Link(TITLE, {}, TITLES["checks"], {"Column": f"={finding.column}", "Passed": "no"})
        elif finding.column in used:
            link = Link(TITLE, {}, TITLES["columns"], {"Column": f"={finding.column}"})
        found.append(Item(finding, link))
    return found


def _verdict(checks: pd.DataFrame | None) -> list[Notice]:
    if checks is None or checks.empty:
        return []
    text = f"{count(checks['passed'].sum())} of {count(len(checks))} validation checks passed."
    return [Notice("good" if checks["passed"].all() else "note", text)]


def _link_charts(rates: pd.DataFrame) -> list[Block]:
    strata = rates[rates["by"] == "stratum"]
    lowest = strata.groupby("group")["rate"].min().nsmallest(LOWEST_STRATA).index
    shown = {
        "Link rate by size": rates[rates["by"] == "size"],
        "Strata with the lowest link rates": strata[strata["group"].isin(lowest)].sort_values("rate"),
    }
    return [Bars(title, rows, RATE, "group", "source") for title, rows in shown.items() if len(rows)]
