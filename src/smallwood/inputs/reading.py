"""Read the files that a config names, and of each only the columns that the round uses."""

import zlib
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from smallwood.config import Config
from smallwood.config.inputs import File
from smallwood.errors import InputError
from smallwood.inputs.plan import names_to_read
from smallwood.inputs.tables import Inputs, Raw

READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".psv", ".gz", ".bz2", ".zst"], "delimited"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".sas7bdat", ".xpt", ".sav", ".zsav", ".por", ".dta"], "statistical"),
}
"""The module under `formats` for each ending."""

Progress = Callable[[str], object]


def read_inputs(
    config: Config,
    frame: pd.DataFrame | None = None,
    survey: pd.DataFrame | None = None,
    registers: Mapping[str, pd.DataFrame] | None = None,
    progress: Progress = str,
    skip: tuple[str, ...] = (),
) -> Inputs:
    """The round's tables, but those whose keys start with `skip`. A given DataFrame wins over its path."""
    tables: dict[str, Any] = {"frame": frame, "survey": survey}
    tables |= {f"registers.{name}": table for name, table in (registers or {}).items()}
    keys = [key for key in config.files() if tables.get(key) is None and not key.startswith(skip)]
    tables |= _read_all(config, keys, progress)
    linked = {*config.register_keys(), *(f"registers.{name}" for name in registers or {})}
    by_name = {key.removeprefix("registers."): tables.pop(key) for key in list(tables) if key in linked}
    return Inputs(tables.pop("frame"), tables.pop("survey"), by_name, lookups=tables)


def read_frame_inputs(
    config: Config, frame: pd.DataFrame | None = None, registers: Mapping[str, pd.DataFrame] | None = None
) -> Inputs:
    """All tables but the survey, which does not exist before the sample is drawn."""
    return read_inputs(config, frame, None, registers, skip=("survey",))


def _read_all(config: Config, keys: list[str], progress: Progress) -> dict[str, Raw]:
    files = config.files()
    paths = {Path(file.path) for file in config.files().values() if file.path}
    tables = {}
    problems = []
    for key in keys:
        path = files[key].path
        if path is None:
            problems.append(f"{key}: no table was given, and the config has no `path` for it.")
            continue
        # Messages leave the folder out, so that a round's artefacts don't depend on where it ran.
        name = Path(path).name
        if sum(other.name == name for other in paths) > 1:
            name = f"{name} ({key})"
        progress(f"Reading {name}")
        try:
            tables[key] = read_table(files[key], name, names_to_read(config, key))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return tables


def read_table(file: File, name: str, columns: list[str] | None = None) -> Raw:
    """The named columns of a file, as far as it has them, or else all."""
    path = Path(file.path or "")
    ending = path.suffix.lower()
    reader = "parquet" if path.is_dir() else READERS.get(ending)
    if not path.exists():
        raise InputError(f"{path}: there is no such file. Paths in a config are relative to the config file.")
    if reader is None:
        raise InputError(f"{path}: the ending tells no known format. Use one of {', '.join(READERS)}.")
    try:
        return import_module(f"smallwood.inputs.formats.{reader}").read(path, file, name, columns)
    except (InputError, OSError, EOFError, KeyError, zlib.error, pa.ArrowException) as error:
        cause = str(error) if isinstance(error, InputError) else f"cannot be read: {error}"
        raise InputError(f"{path}: {cause}") from None
