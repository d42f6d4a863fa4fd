"""The open queries, and the treatments that the round applied."""

from collections.abc import Iterator

import pandas as pd

from smallwood.findings import Finding
from smallwood.page import Block, Column, Link, PlainTable, Section, Table, Text
from smallwood.page.formats import count, number, percent
from smallwood.report.items import Item
from smallwood.stages.results import Results

TITLE = "Queries and treatments"
QUERIES = "Open queries"
TREATMENTS = "Treatments"
SHOWN_WHOLE = 100
"""Up to this many rows stand in the page itself, where they can be searched and printed for the file."""
INTRO = (
    "A query is a value that is implausible beside its unit's other data, and that moves a total by more than"
    " its margin of error. A treatment is a decision on a single unit, such as the answer to a query."
)
QUERY_COLUMNS: list[Column | str] = [
    "id",
    "column",
    "value",
    "expected",
    Column("effect", "Effect", "percent"),
    "target",
    "breakdown",
    "domain",
]


def section(results: Results) -> Section | None:
    """None for a round that was stored without a review."""
    queries = results.combined.tables.get("queries")
    treatments = results.linked.tables.get("treatments")
    blocks: list[Block] = []
    if queries is not None:
        note = (
            "The effect is the weight times the difference from the expected value, as a share of what the"
            " domain's total would be without that difference."
        )
        blocks.append(
            _table(QUERIES, queries, QUERY_COLUMNS, note) if len(queries) else Text("No query is open.")
        )
    if treatments is not None and len(treatments):
        note = "A treatment has lapsed, and changes nothing, if the data no longer have its value."
        blocks.append(_table(TREATMENTS, treatments, [], note))
    return Section(TITLE, blocks, INTRO) if blocks else None


def _table(title: str, rows: pd.DataFrame, columns: list[Column | str], note: str) -> Block:
    return (PlainTable if len(rows) <= SHOWN_WHOLE else Table)(title, rows, columns, note)


def items(results: Results) -> Iterator[Item]:
    """The open queries, which hold back the publication, and the number of treatments."""
    queries = results.combined.tables.get("queries")
    if queries is not None and len(queries):
        largest = queries.iloc[0]
        message = (
            f"Open queries: {count(len(queries))}, so nothing is published. The largest effect,"
            f" {percent(largest['effect'])}, is that of unit {largest['id']}, whose {largest['column']} is"
            f" {number(largest['value'])} where about {number(largest['expected'])} was expected."
        )
        remedy = "Fill in `action` and `reason` in queries.csv, and add its rows to the `treatments` file."
        yield Item(Finding("error", "open_queries", message, remedy=remedy), Link(TITLE))
    treatments = results.linked.tables.get("treatments")
    if treatments is not None and len(treatments):
        applied = int((treatments["outcome"] == "applied").sum())
        message = f"Treatments applied: {count(applied)}. Lapsed: {count(len(treatments) - applied)}."
        yield Item(Finding("note", "treatments", message), Link(TITLE))
