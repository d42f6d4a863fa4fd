"""What disclosure control did to the published tables."""

from dataclasses import dataclass

import pandas as pd

from smallwood.findings import Finding
from smallwood.report.diagnostics import any_table
from smallwood.report.page import Block, Notices, Section, Text
from smallwood.report.sections.attention import grouped

TITLE = "Disclosure control"
NOTE = (
    "Primary cells would disclose a unit. Secondary cells are suppressed so that primary ones can't be worked"
    " out from totals. Withheld cells are too unreliable. The published files don't tell primary from"
    " secondary."
)


@dataclass(frozen=True)
class Disclosure:
    summary: pd.DataFrame
    findings: list[Finding]


def disclosure_section(disclosure: Disclosure | None) -> Section:
    if disclosure is None:
        return Section(TITLE, [Text("No tables were prepared for publication with this report.")])
    blocks: list[Block] = [Notices(grouped(disclosure.findings))]
    if len(disclosure.summary):
        blocks.append(any_table("Cells published and suppressed", disclosure.summary, NOTE))
    return Section(TITLE, blocks)
