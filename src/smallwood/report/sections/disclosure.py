"""What disclosure control did to the published tables."""

from dataclasses import dataclass

import pandas as pd

from smallwood.findings import Finding
from smallwood.page import Block, Figure, Figures, Notices, Section, Text
from smallwood.page.formats import count, percent
from smallwood.report.diagnostics import any_table
from smallwood.report.sections.attention import grouped

TITLE = "Disclosure control"
WARNING_SHARE = 0.1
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


@dataclass(frozen=True)
class Disclosure:
    """The summary and the findings of the confidential record."""

    summary: pd.DataFrame
    findings: list[Finding]


def disclosure_section(disclosure: Disclosure | None) -> Section:
    """The counts of cells by status."""
    if disclosure is None:
        return Section(TITLE, [Text("No tables were prepared for publication with this report.")])
    blocks: list[Block] = [Notices(grouped(disclosure.findings))]
    if len(disclosure.summary):
        counts = [Figure(label, count(disclosure.summary[name].sum())) for name, label in COUNTS.items()]
        blocks += [Figures(counts), any_table("Cells by target and breakdown", disclosure.summary, NOTE)]
    return Section(TITLE, blocks)


def disclosure_findings(disclosure: Disclosure | None) -> list[Finding]:
    """Publication's own findings, and the tables that lose much of their value."""
    if disclosure is None:
        return []
    return disclosure.findings + [
        Finding(
            "warning",
            "much_hidden",
            f"The table {row['breakdown']} suppresses cells that hold {percent(row['hidden_share'])}"
            " of its value.",
            source=row["target"],
            remedy="Coarser domains would lose less; see Disclosure control.",
        )
        for row in disclosure.summary.to_dict("records")
        if row["hidden_share"] > WARNING_SHARE
    ]
