"""SAS, SPSS and Stata files. Labelled columns give their codes, and declared missing values are missing."""

from pathlib import Path

import numpy as np
import pyreadstat

from smallwood.config.inputs import File
from smallwood.errors import InputError
from smallwood.inputs.headers import positions_of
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
    function = getattr(pyreadstat, FUNCTIONS[path.suffix.lower()])
    options = {"encoding": file.encoding} if file.encoding and function is not pyreadstat.read_por else {}
    try:
        header = function(path, metadataonly=True, **options)[1].column_names
        wanted = [header[position] for position in positions_of(columns, header)]
        data, about = function(path, usecols=wanted or header[:1], **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"cannot be read: {error}. If its text is the cause, set `encoding`.") from None
    # Widened to a double, the code 47.1 in Stata's default type would be spelt 47.099998.
    singles = [
        label for label in data.select_dtypes(float) if about.readstat_variable_types[label] == "float"
    ]
    data = data.astype(dict.fromkeys(singles, np.float32))
    return Raw(name, data, header, np.arange(1, len(data) + 1))
