"""A population's columns as the input files of a round."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from smallwood.errors import InputError
from smallwood.storage.atomic import replacing, write_text


def split_round(
    units: pd.DataFrame, ids: list[str], registers: Mapping[str, list[str]]
) -> dict[str, pd.DataFrame]:
    """The frame and each register. A register has no row for a unit of which it knows nothing."""
    moved = [column for columns in registers.values() for column in columns]
    tables = {
        name: units[[*ids, *columns]].dropna(how="all", subset=columns) for name, columns in registers.items()
    }
    return {"frame": units.drop(columns=moved), **tables}


def refuse_to_overwrite(paths: Iterable[Path]) -> None:
    """A survey file may hold the answers by now."""
    for path in paths:
        if path.exists():
            raise InputError(f"{path} exists already. Choose another folder, or delete it.")


def write_tables(tables: Mapping[Path, pd.DataFrame]) -> None:
    """Write each table in the format of its ending, whole or not at all."""
    for path, table in tables.items():
        with replacing(path) as partial:
            if path.suffix == ".csv":
                table.convert_dtypes().to_csv(partial, index=False)
            else:
                table.to_parquet(partial, index=False)


def write_round(path: Path, settings: Mapping[str, Any], tables: Mapping[Path, pd.DataFrame]) -> None:
    """Write the tables, and then the config that reads them."""
    write_tables(tables)
    write_text(
        path, yaml.safe_dump(dict(settings), sort_keys=False, default_flow_style=None, allow_unicode=True)
    )
