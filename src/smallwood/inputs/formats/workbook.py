"""Excel and OpenDocument workbooks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import python_calamine as calamine

from smallwood.config.inputs import File
from smallwood.config.messages import listing, suggestion
from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.inputs.formats import ods, xlsx
from smallwood.inputs.headers import ALL_OTHERS, HEAD_ROWS, header_position, positions_of
from smallwood.inputs.tables import NO_CODE, Raw, about_rows

Rows = list[list[Any]]
SPECIAL_CELLS = {".xlsx": xlsx.special_cells, ".xlsm": xlsx.special_cells, ".ods": ods.special_cells}
"""The binary formats, .xls and .xlsb, give only their values."""
UNCALCULATED = Finding(
    "error",
    "uncalculated_formula",
    "hold a formula that has no calculated result",
    remedy="Open the workbook in a spreadsheet program, recalculate it and save it.",
)
UNREADABLE_CODE = Finding(
    "error",
    NO_CODE,
    "hold a code as a date, or as a number whose format cannot be followed",
    remedy="Store the column's codes as text.",
)


def read(path: Path, file: File, name: str, columns: list[str] | None) -> Raw:
    """The sheet that `file` names, or else the visible one that has the most of the columns."""
    merges = path.suffix.lower() != ".ods"  # The library knows no merged cells there.
    try:
        with calamine.CalamineWorkbook.from_path(path) as workbook:
            sheet = _sheet(workbook, file.sheet, columns, merges)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.CalamineError as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    top, header = _header(rows, columns)
    labels = {position: header[position] for position in positions_of(columns, header)}
    body = [[_value(row[position]) for position in labels] for row in rows[top + 1 :]]
    data = pd.DataFrame(body, columns=list(labels.values()), dtype=object)
    raw = Raw(name, data, header, np.arange(len(data)) + top + 2, read_as=f"sheet `{sheet.name}`")
    if special_cells := SPECIAL_CELLS.get(path.suffix.lower()):
        cells = special_cells(path, sheet.name)
        _add_formats(raw, (cell for cell in cells if cell.row > top and cell.column in labels), rows)
    raw.findings.extend(_altered_codes(raw, formats_known=special_cells is not None))
    for (first, left), (last, _) in sheet.merged_cell_ranges if merges else []:
        if first > top and left in labels:
            _spread_down(raw, list(labels).index(left), first - top - 1, last - top - 1)
    return raw


def _sheet(workbook: Any, chosen: str | None, columns: list[str] | None, merges: bool) -> Any:
    listed = [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in listed]
    if chosen is not None and chosen not in names:
        raise InputError(f"has no sheet `{chosen}`.{suggestion(chosen, names)}")
    visible = [sheet.name for sheet in listed if sheet.visible == calamine.SheetVisibleEnum.Visible]
    named = columns and [name for name in columns if name != ALL_OTHERS]
    fit = {}
    for name in visible if chosen is None else [chosen]:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=merges)
        if head := sheet.to_python(nrows=HEAD_ROWS):
            fit[sheet] = len(positions_of(named, _header(head, columns)[1]))
    hidden = [name for name in names if name not in visible]
    if hidden and chosen is None and not any(fit.values()):
        raise InputError(f"no visible sheet fits. To read a hidden one ({listing(hidden)}), set `sheet`.")
    if not fit:
        raise InputError("is empty.")
    best = [sheet for sheet, count in fit.items() if count == max(fit.values())]
    if len(best) > 1:
        raise InputError(f"has several sheets that fit: {listing(s.name for s in best)}. Set `sheet`.")
    return best[0]


def _add_formats(raw: Raw, cells: Iterator[xlsx.Cell], rows: Rows) -> None:
    as_shown = cache(xlsx.as_shown)
    faults = defaultdict(list)
    for row, column, number_format, uncalculated in cells:
        label = raw.header[column]
        value = rows[row][column] if row < len(rows) else None
        if uncalculated:
            faults[UNCALCULATED, label].append(row + 1)
        elif isinstance(value, float):
            if (shown := as_shown(value, number_format)) is None:
                faults[UNREADABLE_CODE, label].append(row + 1)
            else:
                raw.shown.setdefault(label, {})[row + 1] = shown
    for (finding, label), numbers in faults.items():
        raw.findings.extend(about_rows(raw.name, numbers, replace(finding, column=label)))


def _altered_codes(raw: Raw, formats_known: bool) -> Iterator[Finding]:
    """Spreadsheets turn a typed `1-9` into a date, and `01.10` into the number 1.1."""
    for label, column in raw.data.items():
        is_date = np.array([isinstance(cell, date) for cell in column], dtype=bool)
        altered = is_date & (is_date.sum() < column.count())
        if not formats_known:
            altered |= np.array([isinstance(cell, float) and not cell.is_integer() for cell in column], bool)
        yield from about_rows(raw.name, raw.rows[altered], replace(UNREADABLE_CODE, column=str(label)))


def _spread_down(raw: Raw, column: int, first: int, last: int) -> None:
    """Merged cells show one value for several rows, so each of these rows gets it."""
    if first < len(raw.data):
        raw.data.iloc[first : last + 1, column] = raw.data.iat[first, column]
        shown = raw.shown.get(raw.data.columns[column], {})
        if raw.rows[first] in shown:
            shown.update(dict.fromkeys(raw.rows[first : last + 1].tolist(), shown[raw.rows[first]]))


def _header(rows: Rows, columns: list[str] | None) -> tuple[int, list[str]]:
    head = [[_label(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    top = header_position(head, columns)
    return top, head[top]


def _label(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else _value(cell) or "")


def _value(cell: Any) -> Any:
    if isinstance(cell, calamine.CellError):
        return cell.value
    return None if cell == "" else cell
