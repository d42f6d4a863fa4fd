"""A file that is no table, such as an SDMX structure. It travels with the round as a table of one cell."""

from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.config.inputs import File
from smallwood.errors import InputError
from smallwood.inputs.tables import Raw


def read(path: Path, file: File, name: str, columns: list[str] | None) -> Raw:
    """The column `text` holds the whole file."""
    try:
        text = path.read_text(file.encoding or "utf-8-sig")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"cannot be read as text ({error}). Set `encoding`.") from None
    return Raw(name, pd.DataFrame({"text": [text]}), ["text"], np.arange(1, 2))
