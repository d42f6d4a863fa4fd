"""A population's columns as the input files of a round."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd


def split_round(
    units: pd.DataFrame, ids: list[str], registers: Mapping[str, list[str]]
) -> dict[str, pd.DataFrame]:
    """The frame and each register. A register has no row for a unit of which it knows nothing."""
    moved = [column for columns in registers.values() for column in columns]
    tables = {
        name: units[[*ids, *columns]].dropna(how="all", subset=columns) for name, columns in registers.items()
    }
    return {"frame": units.drop(columns=moved), **tables}


def write_tables(tables: Mapping[Path, pd.DataFrame]) -> None:
    for path, table in tables.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".csv":
            table.convert_dtypes().to_csv(path, index=False)
        else:
            table.to_parquet(path, index=False)
