"""Shows any table that a stage or an estimator left, with charts where its name and columns are known."""

import re
from collections.abc import Callable, Mapping

import pandas as pd

from smallwood.page import Block, Column, Table
from smallwood.page.formats import count, words

MAX_ROWS = 20_000
FRACTION = re.compile(r"(^|_)(rate|share|cv|relative|propensity)(_|$)")
LABELS = {
    "sha256": "SHA-256",
    "n_sample": "Respondents",
    "n_respondents": "Respondents",
    "n_population": "Frame units",
    "n_selected": "Selected",
    "n_inactive": "Inactive",
    "n_imputed": "Imputed",
    "n_missing": "Missing",
    "n_units": "Units",
    "n_winsorised": "Winsorised",
}
NOTES = {
    "size": "The error is that of predicting the target in proportion to the covariate, relative to"
    " predicting one value for all units. At 0.25 it is a quarter as large, and at 1 there is no gain.",
}
Known = Mapping[str, tuple[set[str], Callable[[pd.DataFrame], list[Block]]]]
"""By a table's name: the columns that it must have, and how to chart it."""


def any_table(title: str, frame: pd.DataFrame, note: str = "") -> Table:
    """A table whose labels and formats follow from the names of its columns."""
    frame = frame.rename(columns=str)
    columns = [
        Column(name, LABELS.get(name, ""), "percent" if FRACTION.search(name) else "auto") for name in frame
    ]
    if len(frame) > MAX_ROWS:
        note = f"{note} These are the first {count(MAX_ROWS)} of {count(len(frame))} rows."
    return Table(title, frame.head(MAX_ROWS), columns, note)


def all_tables(tables: Mapping[str, pd.DataFrame], titles: Mapping[str, str]) -> list[Block]:
    """Those that have rows."""
    return [
        any_table(titles.get(name, words(name)), frame, NOTES.get(name, ""))
        for name, frame in tables.items()
        if len(frame)
    ]


def known_charts(tables: Mapping[str, pd.DataFrame], known: Known) -> list[Block]:
    """The charts of the tables that are known."""
    return [
        chart
        for name, (columns, charts) in known.items()
        if name in tables and len(tables[name]) and columns <= set(tables[name])
        for chart in charts(tables[name])
    ]
