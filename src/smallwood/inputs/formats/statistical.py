"""SAS, SPSS and Stata files. Labelled columns give their codes, and declared missing values are missing."""

from pathlib import Path

import numpy as np
import pyreadstat

from smallwood.config.inputs import File, Survey
from smallwood.errors import InputError
from smallwood.inputs.headers import columns_named, positions_of
from smallwood.inputs.tables import Raw

FUNCTIONS = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
}


def read(path: Path, file: File, name: str, columns: list[str] | None) -> Raw:
    """The status column keeps the codes that the file declares missing, since they tell why."""
    function = getattr(pyreadstat, FUNCTIONS[path.suffix.lower()])
    options = {"encoding": file.encoding} if file.encoding and function is not pyreadstat.read_por else {}
    try:
        header = function(path, metadataonly=True, **options)[1].column_names
        wanted = [header[position] for position in positions_of(columns, header)]
        data, about = function(path, usecols=wanted or header[:1], **options)
        if isinstance(file, Survey) and file.status and path.suffix.lower() not in (".xpt", ".por"):
            for label in columns_named(file.status.column, wanted):
                data[label] = function(path, usecols=[label], user_missing=True, **options)[0][label]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"cannot be read: {error}. If its text is the cause, set `encoding`.") from None
    for label in data.select_dtypes(float):
        # Widened to a double, the code 47.1 in Stata's default type would be spelt 47.099998.
        if about.readstat_variable_types[label] == "float":
            data[label] = data[label].astype(np.float32)
    for label, value_labels in about.variable_value_labels.items():
        # An amount may have a label too, for a value such as 0 or -9.
        if label in data and data[label].dropna().drop_duplicates().isin(list(value_labels)).mean() > 0.5:
            data[label] = data[label].astype("category")
    return Raw(name, data, header, np.arange(1, len(data) + 1), read_as=about.file_encoding or "")
