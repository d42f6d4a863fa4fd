"""Tables in the formats that colleagues' programs read."""

import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from smallwood.storage import FORMAT
from smallwood.storage.parquet import FORMAT_KEY

Batches = Iterable[pd.DataFrame]
LONGEST_NAME = 32
"""Stata's limit, which is the lower of the two."""
RESERVED = re.compile(
    r"all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|byte|double|float|if|in|int|long|str[\dL]*|using",
    re.IGNORECASE,
)
FORMULA = r"^(?:\s*[=+@-]|[\t\r])"


def write_parquet(batches: Batches, path: Path) -> None:
    """Codes are plain text, so that every reader sees the same."""
    writer = None
    with path.open("wb") as file:
        for batch in batches:
            table = pa.Table.from_pandas(_as_text(batch), preserve_index=False, nthreads=1)
            table = table.replace_schema_metadata({**table.schema.metadata, FORMAT_KEY: str(FORMAT)})
            repetitive = list(batch.select_dtypes("category"))
            writer = writer or pq.ParquetWriter(file, table.schema, use_dictionary=repetitive)
            writer.write_table(table)
        assert writer is not None
        writer.close()


def write_csv(batches: Batches, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with path.open("wb") as file:
        for number, batch in enumerate(map(_as_text, batches)):
            for name, column in batch.select_dtypes("str").items():
                batch[name] = column.mask(column.str.contains(FORMULA), "'" + column)
            batch.columns = batch.columns.str.replace(FORMULA, r"'\g<0>", regex=True)
            table = pa.Table.from_pandas(batch, preserve_index=False, nthreads=1)
            csv.write_csv(table, file, csv.WriteOptions(include_header=number == 0))


def write_stata(batches: Batches, path: Path) -> None:
    """Each variable's label is its column's full name."""
    import pyreadstat

    table, labels = _with_plain_names(batches)
    pyreadstat.write_dta(table, str(path), column_labels=labels)


def write_spss(batches: Batches, path: Path) -> None:
    """Each variable's label is its column's full name."""
    import pyreadstat

    table, labels = _with_plain_names(batches)
    pyreadstat.write_sav(table, str(path), column_labels=labels)


WRITERS: dict[str, Callable[[Batches, Path], None]] = {
    ".parquet": write_parquet,
    ".csv": write_csv,
    ".dta": write_stata,
    ".sav": write_spss,
}


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def _with_plain_names(batches: Batches) -> tuple[pd.DataFrame, list[str | None]]:
    """Names of letters, digits and underscores that both programs accept, and the names as they were."""
    table = pd.concat(map(_as_text, batches), ignore_index=True)
    names: dict[str, str] = {}
    for label in table.columns:
        stem = re.sub(r"\W+", "_", label, flags=re.ASCII)
        if not stem[:1].isalpha() or RESERVED.fullmatch(stem):
            stem = f"v_{stem}"
        name = stem[:LONGEST_NAME]
        for number in count(2):
            if name.lower() not in names:
                break
            name = f"{stem[: LONGEST_NAME - 1 - len(str(number))]}_{number}"
        names[name.lower()] = name
    return table.set_axis(list(names.values()), axis=1), list(table.columns)
