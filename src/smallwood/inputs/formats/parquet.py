"""Parquet files, and folders of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from smallwood.config.inputs import File
from smallwood.errors import InputError
from smallwood.inputs.headers import positions_of
from smallwood.inputs.tables import Raw


def read(path: Path, file: File, name: str, columns: list[str] | None) -> Raw:
    """A named pandas index is a column, and so is the key of subfolders such as `division=01`."""
    dataset = _partitioned(path) if path.is_dir() else ds.dataset(path, format="parquet")
    header = dataset.schema.names
    wanted = [header[position] for position in positions_of(columns, header)]
    if len(set(wanted)) < len(wanted):
        raise InputError("two of its columns have the same name.")
    # Arrow's types keep the digits of a long integer id, also in a column with gaps.
    data = dataset.to_table(wanted).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    # Of an index that counts up in equal steps, pandas stores only the start, the end and the step.
    for index in (dataset.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in [None, *header] and path.is_file():
            values = np.arange(index["start"], index["stop"], index["step"])
            if len(values) == len(data):
                data[str(index["name"])] = values
                header.append(str(index["name"]))
    return Raw(name, data, header, np.arange(1, len(data) + 1))


def _partitioned(folder: Path) -> ds.Dataset:
    found = ds.dataset(folder, format="parquet", partitioning="hive")
    if not found.files:
        raise InputError("this folder holds no Parquet files.")
    schemas = [fragment.physical_schema for fragment in found.get_fragments()]
    stored = pa.unify_schemas(schemas, promote_options="permissive")
    # Left to Arrow, the key 01 would become the number 1.
    keys = pa.schema((key, pa.string()) for key in found.schema.names if key not in stored.names)
    partitioning = ds.partitioning(keys, flavor="hive")
    return ds.dataset(folder, pa.unify_schemas([stored, keys]), "parquet", partitioning=partitioning)
