"""CSV and TSV files, plain or compressed. No cell loses its spelling."""

import csv
import io
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import chardet
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from smallwood.config.inputs import File
from smallwood.config.messages import listing
from smallwood.errors import InputError
from smallwood.inputs.headers import HEAD_ROWS, header_position, positions_of
from smallwood.inputs.tables import FIRST_ROWS, Raw
from smallwood.numerics.arrays import Ints

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1257"]
DETECTION: dict[str, Any] = {"include_encodings": ENCODINGS, "max_bytes": 2**40, "compat_names": False}
DELIMITERS = ",;\t|"


class Layout(NamedTuple):
    """How a file's text is split into a header and rows."""

    encoding: str
    delimiter: str
    header: list[str]
    header_row: int
    """Counted from 1."""
    header_line: int
    """The same in lines, which differs where a cell spans several."""


def read(path: Path, file: File, name: str, columns: list[str] | None) -> Raw:
    """Each cell as text, but a column of plain integers as integers."""
    with pa.input_stream(path, compression="detect") as stream:
        content = stream.read()
    encoding = file.encoding or chardet.detect(content, **DETECTION)["encoding"]
    if encoding is None:
        raise InputError("is not a text file. Give it the ending of its format.")
    try:
        layout = _layout(content, encoding, file.delimiter, columns)
        positions = positions_of(columns, layout.header) or [0]
        table, rows = _body(content, layout, positions)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"cannot be read as {encoding} text ({error}). Set `encoding`.") from None
    except (csv.Error, clevercsv.Error) as error:
        raise InputError(f"cannot be read as a table: {error}.") from None
    del content
    cells = table.columns
    del table  # Each column's text is freed as soon as it is converted.
    for position, column in enumerate(cells):
        cells[position] = _compact(column)
    data = pd.concat(cells, axis=1).set_axis([layout.header[position] for position in positions], axis=1)
    return Raw(name, data, layout.header, rows, read_as=f"{encoding} text, split at {layout.delimiter!r}")


def _compact(text: pa.ChunkedArray) -> pd.Series:
    """Integers that print as they were written lose nothing as int64, and take far less time and memory."""
    try:
        integers = pc.if_else(pc.equal(text, ""), None, text).cast(pa.int64())
    except pa.ArrowInvalid:
        return text.to_pandas()
    lossless = pc.all(pc.equal(integers.cast(text.type), text)).as_py()
    return integers.to_pandas(types_mapper=pd.ArrowDtype) if lossless else text.to_pandas()


def _lines(content: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")


def _layout(content: bytes, encoding: str, delimiter: str | None, columns: list[str] | None) -> Layout:
    lines = list(islice(_lines(content, encoding), HEAD_ROWS))
    if not "".join(lines).strip():
        raise InputError("is empty.")
    if delimiter is None:
        dialect = clevercsv.Sniffer().sniff("".join(lines).replace("\0", ""), delimiters=DELIMITERS)
        if dialect is None:
            raise InputError("its delimiter cannot be told. Set `delimiter`.")
        delimiter = dialect.delimiter or ","
    if not delimiter.isascii():
        raise InputError(f"the delimiter {delimiter!r} is not supported: it must be an ASCII character.")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    head = [(row, reader.line_num) for row in reader]
    top = header_position([row for row, _ in head], columns)
    return Layout(encoding, delimiter, head[top][0], top + 1, head[top][1])


def _body(content: bytes, layout: Layout, positions: list[int]) -> tuple[pa.Table, Ints]:
    blank: list[int] = []
    ragged: list[int] = []

    def set_aside(row: Any) -> str:
        (ragged if row.text.strip(f" \t\x1a{layout.delimiter}") else blank).append(row.number)
        return "skip"

    names = [str(position) for position in range(len(layout.header))]
    wanted = [names[position] for position in positions]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(content),
            # Only a single thread knows the numbers of faulty rows.
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=1 << 24,
                skip_rows=layout.header_line,
                column_names=names,
                encoding=layout.encoding,
            ),
            pa.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.large_string())
            ),
        )
    except pa.ArrowInvalid as error:
        if not next(islice(_lines(content, layout.encoding), layout.header_line, None), ""):
            raise InputError("has a header and no rows.") from None
        raise InputError(f"cannot be read: {error}. Check its quotes, or set `encoding`.") from None
    numbers = np.arange(len(table) + len(blank) + len(ragged)) + layout.header_line + 1
    shift = layout.header_row - layout.header_line
    if len(numbers) + layout.header_line < max(content.count(b"\n"), content.count(b"\r")):
        _refuse_swallowed_rows(content, layout)
    if ragged:
        raise InputError(
            f"{len(ragged):,} row(s) have more or fewer fields than the header's {len(names)}, split at "
            f"{layout.delimiter!r}. First rows: {listing([row + shift for row in ragged[:FIRST_ROWS]])}. "
            "Mend or delete them: the cause may be a footnote, a cut-off file or an unquoted delimiter."
        )
    return table, numbers[~np.isin(numbers, blank)] + shift


def _refuse_swallowed_rows(content: bytes, layout: Layout) -> None:
    """A cell may span lines. If those lines are rows of the table, a stray quote has hidden units."""
    separators = max(len(layout.header) - 1, 1)
    for number, row in enumerate(csv.reader(_lines(content, layout.encoding), delimiter=layout.delimiter), 1):
        spanning = (cell for cell in row if "\n" in cell or "\r" in cell)
        if number > layout.header_row and any(
            cell.count(layout.delimiter) >= separators and cell.count(layout.delimiter) >= cell.count("\n")
            for cell in spanning
        ):
            raise InputError(
                f'row {number} opens a quote (") that swallows the next rows. Close or remove it.'
            )
