"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import python_calamine as calamine

from smallwood.config.inputs import File
from smallwood.config.messages import listing, suggestion
from smallwood.errors import InputError
from smallwood.inputs.headers import HEAD_ROWS, header_position, positions_of
from smallwood.inputs.tables import Raw

Rows = list[list[Any]]


def read(path: Path, file: File, name: str, columns: list[str] | None) -> Raw:
    merges = path.suffix.lower() != ".ods"  # The library knows no merged cells there.
    try:
        with calamine.CalamineWorkbook.from_path(path) as workbook:
            rows = _cells(_sheet(workbook, file.sheet, columns, merges), merges)
    except calamine.CalamineError as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    top, header = _header(rows, columns)
    positions = positions_of(columns, header)
    body = [[_value(row[position]) for position in positions] for row in rows[top + 1 :]]
    data = pd.DataFrame(body, columns=[header[position] for position in positions], dtype=object)
    return Raw(name, data, header, np.arange(len(data)) + top + 2)


def _sheet(workbook: Any, chosen: str | None, columns: list[str] | None, merges: bool) -> Any:
    worksheet = calamine.SheetTypeEnum.WorkSheet
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == worksheet]
    if chosen is not None and chosen not in names:
        raise InputError(f"has no sheet `{chosen}`.{suggestion(chosen, names)}")
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=merges) for name in names if chosen in (None, name)
    ]
    heads = [(sheet, sheet.to_python(nrows=HEAD_ROWS)) for sheet in sheets]
    found = [(sheet, len(positions_of(columns, _header(head, columns)[1]))) for sheet, head in heads if head]
    if not found:
        raise InputError("is empty.")
    best = [sheet for sheet, count in found if count == max(count for _, count in found)]
    if len(best) > 1:
        raise InputError(f"has several sheets that fit: {listing(s.name for s in best)}. Set `sheet`.")
    return best[0]


def _cells(sheet: Any, merges: bool) -> Rows:
    """Merged cells show one value for several rows, so each of these rows gets it."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows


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
