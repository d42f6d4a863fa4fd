"""Read the files that a config names, and of each only the columns that the round uses."""

import zlib
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path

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
) -> Inputs:
    """The round's tables. One that is given as a DataFrame is not read from its path."""
    return _read_others(config, list(config.files()), {"frame": frame, "survey": survey}, registers, progress)


def read_frame_inputs(
    config: Config, frame: pd.DataFrame | None = None, registers: Mapping[str, pd.DataFrame] | None = None
) -> Inputs:
    """All tables but the survey, which does not exist before the sample is drawn."""
    keys = [key for key in config.files() if not key.startswith("survey")]
    return _read_others(config, keys, {"frame": frame}, registers, str)


def _read_others(
    config: Config,
    keys: list[str],
    tables: Mapping[str, pd.DataFrame | None],
    registers: Mapping[str, pd.DataFrame] | None,
    progress: Progress,
) -> Inputs:
    given = {key: table for key, table in tables.items() if table is not None}
    given |= {f"registers.{name}": table for name, table in (registers or {}).items()}
    read = _read_all(config, [key for key in keys if key not in given], progress)
    return _sorted_into_inputs({**given, **read})


def _sorted_into_inputs(tables: Mapping[str, pd.DataFrame | Raw]) -> Inputs:
    lookups = dict(tables)
    frame = lookups.pop("frame")
    survey = lookups.pop("survey", None)
    names = [key for key in lookups if key.startswith("registers.") and not key.endswith(".crosswalk")]
    registers = {key.removeprefix("registers."): lookups.pop(key) for key in names}
    return Inputs(frame, survey, registers, lookups)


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
    except (InputError, OSError, EOFError, zlib.error, pa.ArrowException) as error:
        cause = str(error) if isinstance(error, InputError) else f"cannot be read: {error}"
        raise InputError(f"{path}: {cause}") from None
