"""The input tables before and after validation. Each goes by its config key, such as `registers.vat`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.cells import as_text
from smallwood.inputs.headers import column_named
from smallwood.numerics.arrays import Bools, Ints

FIRST_ROWS = 5
"""A finding names this many rows."""
NO_CODE = "unreadable_code"
"""The code of a reader's finding that counts only if its column is used as a code."""


def fault(code: str, message: str, column: str = "", remedy: str = "", level: Any = "error") -> Finding:
    """A finding on some rows, whose message completes "3 row(s) ...". `about_rows` says which."""
    return Finding(level, code, message, column=column, remedy=remedy)


def about_rows(
    source: str, rows: Ints | Sequence[int], finding: Finding, cells: pd.Series | None = None
) -> list[Finding]:
    """A `fault` of the rows of these numbers, if there are any. The first of their `cells` are quoted."""
    first = tuple(np.sort(rows)[:FIRST_ROWS].tolist())
    examples = [] if cells is None else cells.iloc[:FIRST_ROWS].dropna().unique()
    quoted = [f"{cell:.15g}" if isinstance(cell, float) else repr(str(cell)[:40]) for cell in examples]
    message = f"{len(rows):,} row(s) {finding.message}" + (f", such as {listing(quoted)}." if quoted else ".")
    return [replace(finding, message=message, source=source, count=len(rows), rows=first)] if first else []


@dataclass(frozen=True)
class Raw:
    """A table as it came."""

    name: str
    """What messages call it."""
    data: pd.DataFrame
    """At least the columns that the round uses."""
    header: list[str]
    """The names of all columns."""
    rows: Ints
    """Each row's number, as a spreadsheet shows it."""
    findings: list[Finding] = field(default_factory=list)
    read_as: str = ""
    """The sheet or the encoding."""
    shown: dict[str, dict[int, str]] = field(default_factory=dict)
    """By column and row number, the text of the numbers that have a number format."""

    def text_of(self, label: str) -> pd.Series:
        """A column as codes or ids."""
        text = as_text(self.data[label])
        if label not in self.shown:
            return text
        return pd.Series(self.rows, text.index).map(self.shown[label]).astype("str").fillna(text)

    @classmethod
    def given(cls, name: str, data: pd.DataFrame) -> "Raw":
        """A caller's DataFrame, with its named index among the columns."""
        levels = [level for level in data.index.names if level is not None and level not in data.columns]
        data = (data.reset_index(levels) if levels else data).reset_index(drop=True).rename(columns=str)
        return cls(name, data, list(data.columns), np.arange(1, len(data) + 1))


@dataclass(frozen=True)
class Inputs:
    """DataFrames that the caller gave, or tables that were read from files."""

    frame: pd.DataFrame | Raw
    survey: pd.DataFrame | Raw | None
    """None where only the frame is wanted, to draw a sample from."""
    registers: dict[str, pd.DataFrame | Raw] = field(default_factory=dict)
    lookups: dict[str, Raw] = field(default_factory=dict)
    """Crosswalks, code mappings and classifications."""

    def by_key(self) -> dict[str, pd.DataFrame | Raw]:
        """All the tables."""
        survey = {} if self.survey is None else {"survey": self.survey}
        registers = {f"registers.{name}": register for name, register in self.registers.items()}
        return {"frame": self.frame, **survey, **registers, **self.lookups}


@dataclass(frozen=True)
class Table:
    """A typed table. A column that serves both as a code and as a number is in both parts."""

    name: str
    rows: Ints
    ids: pd.DataFrame
    """The key, as text without gaps."""
    text: pd.DataFrame
    """Codes, as categoricals."""
    numbers: pd.DataFrame

    def __len__(self) -> int:
        return len(self.rows)

    def text_of(self, name: str) -> pd.Series:
        """A column of codes, by its name in the config."""
        return self.text[column_named(name, self.text.columns)]

    def numbers_of(self, name: str) -> pd.Series:
        """A column of numbers, by its name in the config."""
        return self.numbers[column_named(name, self.numbers.columns)]

    def about(self, rows: Bools | pd.Series, finding: Finding) -> list[Finding]:
        """A `fault` of the marked rows, if there are any."""
        return about_rows(self.name, self.rows[np.asarray(rows)], finding)

    def take(self, positions: Ints) -> "Table":
        """The rows at these positions."""
        parts = [part.iloc[positions].reset_index(drop=True) for part in (self.ids, self.text, self.numbers)]
        return Table(self.name, self.rows[positions], *parts)


@dataclass(frozen=True)
class Validated:
    """The typed tables, and what was found wrong with them."""

    tables: dict[str, Table]
    places: dict[str, tuple[str, str]]
    """For each frame or register column that the config names: its table and its name there."""
    numeric: list[str]
    """The covariates that are numbers. The others are categories."""
    checks: pd.DataFrame
    """The expectations that were run."""
    findings: list[Finding]
    complete: bool = True
    """False if a column was not found, so that linkage cannot be tried."""
