"""Tables and arrays as Parquet files that come back exactly as they were."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from smallwood.storage import FORMAT

FORMAT_KEY = b"smallwood_format"


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table with its index and the format."""
    _write(pa.Table.from_pandas(table, nthreads=1), path)


def read_table(path: Path) -> pd.DataFrame:
    """Read what `write_table` wrote."""
    stored = _read(path)
    table = stored.to_pandas(split_blocks=True)
    for column in stored.schema.pandas_metadata["columns"]:
        if column["numpy_type"] == "object" and column["name"] in table:
            # Arrow alone would turn lists into arrays, and objects that are all text into `str`.
            values = stored[column["field_name"]].to_pylist()
            table[column["name"]] = pd.Series(values, table.index, dtype=object)
    del stored
    pa.default_memory_pool().release_unused()
    return table


def save_table(table: pd.DataFrame, path: Path) -> dict[str, Any]:
    """Write the table, and return what `load_table` needs besides."""
    write_table(table, path)
    # Parquet keeps neither unused categories nor, in a large column, their order.
    categories = {
        str(name): pa.LargeListArray.from_arrays([0, len(values)], values)
        for name, dtype in table.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
        for values in [pa.table({"values": pa.array(dtype.categories)})["values"].combine_chunks()]
    }
    if not categories:
        return {"rows": len(table)}
    beside = path.with_name(f"{path.stem}+categories.parquet")
    _write(pa.table(categories), beside)
    return {"rows": len(table), "categories": beside.name}


def load_table(path: Path, rows: int, categories: Path | None) -> pd.DataFrame:
    """The table of `save_table`, with its categories in their order."""
    table = read_table(path)
    if table.columns.empty and len(table) != rows:
        return pd.DataFrame(index=pd.RangeIndex(rows))
    if categories:
        stored = _read(categories)
        for name in stored.column_names:
            values = pd.Index(stored[name][0].values.to_pandas())
            table[name] = table[name].astype("category").cat.set_categories(values)
    return table


def save_array(array: np.ndarray, path: Path) -> dict[str, Any]:
    """Write the array as the one column `value`, and return what `load_array` needs besides."""
    # The layout in memory decides the order of sums, so it is kept too.
    order: Any = "F" if np.isfortran(array) else "C"
    _write(pa.table({"value": array.ravel(order)}), path)
    return {"dtype": array.dtype.str, "shape": list(array.shape), "order": order}


def load_array(path: Path, dtype: str, shape: list[int], order: Any) -> np.ndarray:
    """The array of `save_array`."""
    return np.array(_read(path)["value"].to_numpy(), dtype=dtype).reshape(shape, order=order)


def _write(table: pa.Table, path: Path) -> None:
    metadata = {**(table.schema.metadata or {}), FORMAT_KEY: str(FORMAT)}
    repetitive = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    with path.open("wb") as file:
        # One row group, as joining several would copy each column once more.
        whole = max(len(table), 1)
        pq.write_table(table.replace_schema_metadata(metadata), file, whole, use_dictionary=repetitive)


def _read(path: Path) -> pa.Table:
    with path.open("rb") as file:
        return pq.ParquetFile(file).read(use_threads=False)
