"""How a column of a table, or an axis of a chart, is labelled and formatted."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype, is_integer_dtype

from smallwood.page import formats

Format = Literal["auto", "text", "number", "count", "percent"]
FORMATTERS = {"number": formats.number, "count": formats.count, "percent": formats.percent}


@dataclass(frozen=True)
class Column:
    """A frame's column, by name, and how to show it."""

    name: str
    label: str = ""
    """Default: the name in words."""
    format: Format = "auto"
    log: bool = False
    """On an axis: a logarithmic scale, which turns linear near zero if it must show zeros or negatives."""
    span: tuple[float, ...] = ()
    """On an axis: values that it must reach, so that several charts share a scale."""
    error: str = ""
    """In a `Table`: the column of the values' errors, which follow them after a ±."""
    mark: str = ""
    """In a `Table`: a column of remarks. A value that has one is highlighted."""

    def show(self, value: Any) -> str:
        """One value as text."""
        if self.format in FORMATTERS and pd.notna(value):
            return FORMATTERS[self.format](value)
        return formats.shown(value)


def resolve(column: Column | str, frame: pd.DataFrame) -> Column:
    """Fill in the label and the format that were left to their defaults."""
    column = Column(column) if isinstance(column, str) else column
    chosen = column.format
    if not is_any_real_numeric_dtype(frame[column.name]):
        chosen = "text"
    elif chosen == "auto":
        chosen = "count" if is_integer_dtype(frame[column.name]) else "number"
    return replace(column, label=column.label or formats.words(str(column.name)), format=chosen)
