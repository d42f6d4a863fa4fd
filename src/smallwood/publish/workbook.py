"""The Excel workbook: a sheet of contents and notes, then one table for each variable and breakdown."""

import io
import math
import re
from datetime import datetime
from functools import cache
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from smallwood.errors import InputError
from smallwood.estimators.base import LEVEL_COLUMNS
from smallwood.publish import wording
from smallwood.publish.reading_tables import LabelColumn, ReadingTable, reading_tables
from smallwood.publish.release import CONFIDENTIAL, MISSING, PUBLISHED, WITHHELD, Publication

MAX_ROWS = 1_000_000
MARKS = {CONFIDENTIAL: "[c]", WITHHELD: "[u]", MISSING: "[x]"}
_MEANINGS = {
    CONFIDENTIAL: "Confidential: left out to protect single units.",
    WITHHELD: "Withheld: too unreliable to publish.",
    MISSING: "Not available: the figure could not be estimated.",
}
_HEADERS = {"estimate": "Estimate", "lower": "Lower", "upper": "Upper", "rmse": "RMSE", "cv": "CV"}
_INK = "#1F3A4D"
_GREY = "#666666"
_HEADER = {"bold": True, "font_color": "white", "bg_color": _INK}
_TITLE = {"bold": True, "font_size": 14, "font_color": _INK}
_FIRST_ROW = 5
# A real date would make two runs of the same round differ.
_CREATED = datetime(2000, 1, 1)


def workbook(publication: Publication) -> bytes:
    """The contents of `estimates.xlsx`."""
    tables = reading_tables(publication)
    if (longest := max(len(table.rows) for table in tables)) > MAX_ROWS:
        raise InputError(f"A table of the workbook can hold {MAX_ROWS:,} rows, not {longest:,}.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties(
            {"title": publication.title, "author": publication.source or "", "created": _CREATED}
        )
        writer = _Writer(book, publication)
        writer.notes(tables)
        for table in tables:
            writer.table(table)
    return buffer.getvalue()


def _sheet_name(table: ReadingTable) -> str:
    """Excel allows 31 characters and few signs. The number keeps the names apart."""
    name = re.sub(r"[^\w .-]|[^\x00-\uffff]", "", f"{table.number} {table.target[:14]} {table.breakdown}")
    return name[:31].strip()


class _Writer:
    def __init__(self, book: xlsxwriter.Workbook, publication: Publication) -> None:
        self._book = book
        self._publication = publication
        self._style = cache(lambda **properties: book.add_format(properties))
        self._measures = wording.measures(publication)
        self._graded = wording.is_graded(publication)

    def notes(self, tables: list[ReadingTable]) -> None:
        publication = self._publication
        sheet = self._sheet("Notes")
        sheet.set_column(0, 0, 12)
        sheet.set_column(1, 1, 100)
        self._text(sheet, (0, 0), publication.title, **_TITLE)
        if publication.source:
            self._text(sheet, (1, 0), f"Source: {publication.source}", font_color=_GREY)
        notes = [wording.METHOD, wording.error_note(publication), wording.ROUNDING, *publication.notes]
        parts = {
            "Contents": {f"Table {table.number}": table.title for table in tables},
            "Notes": {f"Note {number}": note for number, note in enumerate(notes, 1)},
            "Grades": wording.grades(publication) if self._graded else {},
            "Symbols": {MARKS[status]: meaning for status, meaning in _MEANINGS.items()},
        }
        links = {f"Table {table.number}": f"internal:'{_sheet_name(table)}'!A1" for table in tables}
        row = 3
        for heading, lines in ((heading, lines) for heading, lines in parts.items() if lines):
            sheet.write_row(row, 0, [heading, None], self._style(**_HEADER))
            for line, (key, text) in enumerate(lines.items(), row + 1):
                self._text(sheet, (line, 0), key, bold=True, valign="top")
                self._text(sheet, (line, 1), text, text_wrap=True, valign="top")
                sheet.set_row(line, 15 * (1 + len(text) // 90))
                if key in links:
                    sheet.write_url(line, 0, links[key], string=key)
            row += len(lines) + 2

    def table(self, table: ReadingTable) -> None:
        sheet = self._sheet(_sheet_name(table))
        self._text(sheet, (0, 0), f"Table {table.number}. {table.title}", **_TITLE)
        key = "[c] confidential, [u] withheld, [x] not available. The sheet Notes explains the columns."
        self._text(sheet, (1, 0), f"{self._publication.title}. {key}", font_color=_GREY)
        for column, labels in enumerate(table.labels):
            self._labels(sheet, column, labels, table.rows["bold"])
        column = len(table.labels)
        sheet.freeze_panes(_FIRST_ROW, column)
        for indicator, figures in table.figures.items():
            measure = self._measures[table.target, indicator]
            column = self._indicator(sheet, column, figures.assign(bold=table.rows["bold"]), measure)
        sheet.outline_settings(symbols_below=False)
        for row, level in enumerate(table.rows["outline"], _FIRST_ROW):
            if level:
                sheet.set_row(row, options={"level": min(level, 7)})
        sheet.autofilter(_FIRST_ROW - 1, 0, _FIRST_ROW - 1 + len(table.rows), column - 1)
        sheet.repeat_rows(_FIRST_ROW - 2, _FIRST_ROW - 1)

    def _sheet(self, name: str) -> Worksheet:
        sheet = self._book.add_worksheet(name)
        sheet.hide_gridlines(2 if name == "Notes" else 1)
        sheet.set_row(0, 22)
        sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.fit_to_pages(1, 0)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet

    def _labels(self, sheet: Worksheet, column: int, labels: LabelColumn, bold: pd.Series) -> None:
        longest = (labels.texts.str.len() + 2 * labels.indents).max()
        sheet.set_column(column, column, min(max(len(labels.header) + 4, longest + 2), 60))
        self._text(sheet, (_FIRST_ROW - 2, column), "", **_HEADER)
        self._text(sheet, (_FIRST_ROW - 1, column), labels.header, **_HEADER)
        cells = zip(labels.texts, labels.indents, bold, strict=True)
        for row, (text, indent, heavy) in enumerate(cells, _FIRST_ROW):
            self._text(sheet, (row, column), text, bold=heavy, indent=indent, num_format="@")

    def _indicator(
        self, sheet: Worksheet, first: int, figures: pd.DataFrame, measure: wording.Measure
    ) -> int:
        """Write one indicator's columns, and return the next free one."""
        headers = _HEADERS | {"grade": "Grade"} if self._graded else {"estimate": "Estimate"}
        if self._graded and figures["indicator"].astype("str").str.startswith("change").any():
            figures = figures.assign(significant=wording.significance(figures))
            headers["significant"] = "Significant"
        name = measure.name + (f" ({measure.unit})" if measure.unit else "")
        digits, width = ("0.0%", 12) if measure.is_fraction else _number_format(figures)
        for column, (key, header) in enumerate(headers.items(), first):
            edge = {"left": 1} if column == first else {}
            narrow = key in ("cv", "grade")
            sheet.set_column(
                column, column, 10 if narrow else max(width, 0 if self._graded else len(name) + 2)
            )
            sheet.write(_FIRST_ROW - 2, column, name if edge else None, self._style(**_HEADER, **edge))
            self._text(sheet, (_FIRST_ROW - 1, column), header, **_HEADER, **edge, align="center")
            style = {**edge, "num_format": "0.0%" if key == "cv" else digits}
            self._column(
                sheet,
                column,
                figures,
                key,
                style | {"align": "center" if key in ("grade", "significant") else "right"},
            )
        return first + len(headers)

    def _column(
        self, sheet: Worksheet, column: int, figures: pd.DataFrame, key: str, style: dict[str, Any]
    ) -> None:
        """Unreliable figures are in grey italics."""
        values = figures[key].astype(object)
        if key == "estimate":
            values = values.where(figures["status"] == PUBLISHED, figures["status"].map(MARKS))
        styles = {
            (bold, weak): self._style(**style, bold=bold, italic=weak, font_color=_GREY if weak else "black")
            for bold in (False, True)
            for weak in (False, True)
        }
        cells = zip(values, figures["bold"], figures["grade"] == "C", strict=True)
        for row, (value, bold, weak) in enumerate(cells, _FIRST_ROW):
            if isinstance(value, str):
                sheet.write(row, column, value, styles[bold, weak])
            elif math.isfinite(value):
                sheet.write_number(row, column, value, styles[bold, weak])

    def _text(self, sheet: Worksheet, place: tuple[int, int], text: str, **style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take such a string for its own markup and leave it unescaped.
            sheet.write_rich_string(*place, "<", "r", text[2:], self._style(**style))
        else:
            sheet.write_string(*place, text, self._style(**style))


def _number_format(figures: pd.DataFrame) -> tuple[str, int]:
    """A format that shows three digits of a typical figure, and a width that fits the largest in bold."""
    sizes = figures["estimate"].abs()
    sizes = sizes[sizes > 0]
    decimals = min(max(2 - math.floor(math.log10(sizes.median())), 0), 15) if len(sizes) else 0
    largest = figures[LEVEL_COLUMNS].abs().max(axis=None)
    width = len(f"{largest:,.{decimals}f}") * 4 // 3 + 2
    return ("#,##0." + "0" * decimals).removesuffix("."), max(width, 12)
