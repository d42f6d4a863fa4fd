"""Cells of any type as text, or as numbers and the text that is left over."""

import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from smallwood.numerics.arrays import Bools, Floats, Ints

EXACT_SINGLE = 2**24
EXACT_DIGITS = 1e15
"""Beyond these, float32 and spreadsheets lose digits. Such floats get an exponent, and pass for no id."""
NO_TEXT = pa.scalar(None, pa.large_string())


def matches(text: pd.Series, pattern: str) -> Bools:
    """Whether each whole cell fits an RE2 pattern. A gap does not."""
    found = pc.match_substring_regex(pa.array(text), f"^(?:{pattern})$")
    return np.asarray(found.fill_null(False))


def is_categorical(column: pd.Series) -> bool:
    """Whether pandas or Arrow holds it as categories."""
    arrow_type = getattr(column.dtype, "pyarrow_dtype", pa.null())
    return isinstance(column.dtype, pd.CategoricalDtype) or pa.types.is_dictionary(arrow_type)


def as_text(column: pd.Series) -> pd.Series:
    """Text without stray spaces, with a gap for an empty cell. The number 47.0 is spelt `47`."""
    numeric, text = _split(column)
    if numeric is not None:
        spelt = _spelt(numeric)
        text = spelt if text is None else pc.coalesce(text, spelt)
    return _series(text, column.index)


def as_numbers_and_text(column: pd.Series) -> tuple[Floats, pd.Series]:
    """The cells that are typed as numbers, and the text of the others, on the column's index."""
    numeric, text = _split(column)
    values = np.full(len(column), np.nan)
    if numeric is not None:
        # Arrow's direct cast of a decimal can miss the nearest float.
        numeric = numeric.cast(pa.string()) if pa.types.is_decimal(numeric.type) else numeric
        values = np.array(numeric.cast(pa.float64(), safe=False))
    return values, _series(text, column.index).dropna()


def as_codes(text: pd.Series) -> pd.Series:
    """A categorical with sorted levels, in which an accented letter has one spelling."""
    codes, levels = pd.factorize(text)
    if not pc.all(pc.string_is_ascii(pa.array(levels))).as_py():
        levels = pd.Index(
            [unicodedata.normalize("NFC", level).replace("\xa0", " ") for level in levels], dtype="str"
        )
    return _categorical(codes, levels).set_axis(text.index)


def recoded(column: pd.Series, new_levels: pd.Series) -> pd.Series:
    """A categorical with a new code for each of its levels. Equal ones merge, and a gap stays a gap."""
    return _categorical(column.cat.codes.to_numpy(), new_levels)


def _categorical(codes: Ints, levels: pd.Series | pd.Index) -> pd.Series:
    numbers, distinct = pd.factorize(levels, sort=True)
    return pd.Series(pd.Categorical.from_codes(np.append(numbers, -1)[codes], distinct))


def _series(text: Any, index: pd.Index) -> pd.Series:
    text = pa.nulls(len(index), pa.large_string()) if text is None else text
    return pd.Series(pd.array(text, dtype="str"), index=index)


def _split(column: pd.Series) -> tuple[Any, Any]:
    """Arrow arrays of the numbers and of the text. Either is None if the column holds none."""
    try:
        return _split_uniform(pa.array(column, from_pandas=True))
    except (pa.ArrowException, OverflowError):
        return _split_mixed(column.astype(object))


def _split_uniform(cells: Any) -> tuple[Any, Any]:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if isinstance(cells.type, pa.BaseExtensionType):
        raise pa.ArrowTypeError("Only pandas can spell its periods and intervals.")
    if pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type) or pa.types.is_decimal(cells.type):
        return cells, None
    if pa.types.is_floating(cells.type):
        cells = cells.cast(pa.float32()) if pa.types.is_float16(cells.type) else cells
        return pc.if_else(pc.is_nan(cells), None, cells), None
    return None, _trimmed(cells.cast(pa.large_string()))


def _split_mixed(column: pd.Series) -> tuple[Any, Any]:
    """A spreadsheet's column, in which each cell has a type of its own."""
    is_number = np.array([_fits_float(cell) for cell in column], dtype=bool)
    text = column.mask(is_number).map(str, na_action="ignore").astype("str")
    numeric = pa.array(column.where(is_number).astype(float), from_pandas=True)
    return numeric, _trimmed(pa.array(text))


def _fits_float(cell: Any) -> bool:
    return isinstance(cell, float | np.floating) or (
        isinstance(cell, int | np.integer) and abs(int(cell)) < EXACT_DIGITS
    )


def _trimmed(text: Any) -> Any:
    text = pc.utf8_trim(text, " \t\r\n\0\xa0\u202f\u200b\ufeff")
    return pc.if_else(pc.equal(pc.binary_length(text), 0), NO_TEXT, text)


def _without_spare_decimals(decimals: Any) -> Any:
    """Databases give whole codes ten decimals. Fractional ones keep two at least, as in `47.10`."""
    for scale in [0, *range(2, decimals.type.scale)]:
        with suppress(pa.ArrowInvalid):  # Arrow refuses a cast that would lose a digit.
            return decimals.cast(pa.decimal128(38, scale))
    return decimals


def _spelt(numeric: Any) -> Any:
    if pa.types.is_decimal(numeric.type):
        numeric = _without_spare_decimals(numeric)
    if not pa.types.is_floating(numeric.type):
        return numeric.cast(pa.large_string())
    values = np.asarray(numeric)
    rounded = np.abs(values) >= (EXACT_SINGLE if values.dtype == np.float32 else EXACT_DIGITS)
    whole = (np.floor(values) == values) & ~rounded
    digits = pc.if_else(whole, numeric, None).cast(pa.int64()).cast(pa.large_string())
    spelt = pc.coalesce(digits, pc.if_else(whole, None, numeric).cast(pa.large_string()))
    if rounded.any():
        exponents = pa.array(np.char.mod("%.15e", values[rounded]).tolist(), pa.large_string())
        spelt = pc.replace_with_mask(spelt, pa.array(rounded), exponents)
    return spelt
