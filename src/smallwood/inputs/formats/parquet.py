"""Parquet files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from smallwood.config.inputs import File
from smallwood.errors import InputError
from smallwood.inputs.headers import positions_of
from smallwood.inputs.tables import Raw


def read(path: Path, file: File, name: str, columns: list[str] | None) -> Raw:
    with pq.ParquetFile(path) as parquet:
        header = parquet.schema_arrow.names
        wanted = [header[position] for position in positions_of(columns, header)]
        if len(set(wanted)) < len(wanted):
            raise InputError("two of its columns have the same name.")
        table = parquet.read(wanted)
    # Arrow's types keep the digits of a long integer id, also in a column with gaps.
    data = table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return Raw(name, data, header, np.arange(1, len(data) + 1))
