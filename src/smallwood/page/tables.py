"""Tables."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from smallwood.page.blocks import Block, Widget
from smallwood.page.columns import Column, resolve


@dataclass(frozen=True)
class _Tabular(Block):
    title: str
    frame: pd.DataFrame
    columns: Sequence[Column | str] = ()
    """Default: all of the frame's. The others stay out of the page."""
    note: str = ""

    def header(self) -> list[Column]:
        return [resolve(column, self.frame) for column in self.columns or self.frame.columns]


class Table(_Tabular):
    """A table that can be sorted, filtered, paged through and downloaded."""

    def widget(self) -> Widget:
        """The script's call, with only the columns that the table shows."""
        header = self.header()
        options = {"title": self.title, "note": self.note, "columns": list(map(asdict, header))}
        names = [name for column in header for name in [column.name, column.error, column.mark] if name != ""]
        return Widget("table", {"data": self.frame[list(dict.fromkeys(names))]}, options)


class PlainTable(_Tabular):
    """A short table in plain HTML, which needs no script."""

    def rows(self) -> Iterator[list[tuple[str, str]]]:
        """Each cell's format and text."""
        header = self.header()
        for row in self.frame[[column.name for column in header]].itertuples(index=False):
            yield [(column.format, column.show(value)) for column, value in zip(header, row, strict=True)]
