"""Give a table's columns their types, and check that each cell has its column's."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config.inputs import Source
from smallwood.inputs.cells import as_codes, as_numbers_and_text, is_categorical
from smallwood.inputs.expectations import Checker, unlike
from smallwood.inputs.headers import columns_named
from smallwood.inputs.numbers import TWO_READINGS, NumberColumn
from smallwood.inputs.plan import Request
from smallwood.inputs.tables import Raw, Table, about_rows, fault
from smallwood.numerics.arrays import Floats

ONE_READING = unlike(TWO_READINGS, "a number with one reading")


def without_empty_rows(raw: Raw, request: Request) -> Raw:
    """The table without the rows that are empty in all the requested columns."""
    empty = np.arange(len(raw.data))
    for label in request.names:
        numbers, text = as_numbers_and_text(raw.data[label].iloc[empty])
        empty = np.setdiff1d(empty[np.isnan(numbers)], text.index, assume_unique=True)
    if not len(empty) or not request.names:
        return raw
    note = about_rows(
        raw.name, raw.rows[empty], fault("empty_rows", "are empty, and are skipped", level="note")
    )
    data = raw.data.drop(index=empty).reset_index(drop=True)
    return replace(raw, data=data, rows=np.delete(raw.rows, empty), findings=raw.findings + note)


def is_amount(raw: Raw, label: str, source: Source) -> bool:
    """Whether a covariate that is neither a code nor a size measure, nor listed as numeric, is numeric."""
    if _listed(label, source.categorical) or is_categorical(raw.data[label]):
        return False
    if any(re.match(r"0\d", shown) for shown in raw.shown.get(label, {}).values()):
        return False
    return _column(raw, label, source).looks_numeric()


def typed(raw: Raw, request: Request, source: Source, checker: Checker) -> Table:
    """The requested columns as ids, codes and numbers. A cell that is no number goes to the `checker`."""
    ids = {label: raw.text_of(label) for label in request.ids}
    text = {label: _codes(raw, label, source) for label in dict.fromkeys(request.text)}
    labels = list(dict.fromkeys(request.numbers))
    marks = {} if source.decimal else {label: _column(raw, label, source).proven_mark() for label in labels}
    # A file has one decimal mark, so a column that proves none takes that of the others.
    proven = set(marks.values()) - {None}
    common = source.decimal or (proven.pop() if len(proven) == 1 else None)
    numbers = {label: _numbers(raw, label, marks.get(label) or common, source, checker) for label in labels}
    parts = [pd.DataFrame(part, raw.data.index, copy=False) for part in (ids, text, numbers)]
    return Table(raw.name, raw.rows, *parts)


def _listed(label: str, names: list[str]) -> bool:
    return any(columns_named(name, [label]) for name in names)


def _missing_codes(label: str, source: Source) -> list[str]:
    if isinstance(source.missing, dict):
        return [code for name, codes in source.missing.items() if _listed(label, [name]) for code in codes]
    return source.missing


def _codes(raw: Raw, label: str, source: Source) -> pd.Series:
    codes = as_codes(raw.text_of(label))
    missing = _missing_codes(label, source)
    return codes.cat.remove_categories(codes.cat.categories.intersection(missing)) if missing else codes


def _column(raw: Raw, label: str, source: Source) -> NumberColumn:
    return NumberColumn.of(raw.data[label], _missing_codes(label, source))


def _numbers(raw: Raw, label: str, mark: str | None, source: Source, checker: Checker) -> Floats:
    column = _column(raw, label, source)
    if mark is None and len(column.text):
        message = "can be read with a decimal mark or with a thousands separator"
        remedy = 'Set `decimal: "."` or `decimal: ","` for this file.'
        checker.expect(
            ONE_READING, column.text, fault("ambiguous_number", message, label, remedy), column.text
        )
    values = column.parsed(mark or ".") + 0.0  # Adding zero turns -0.0 into 0.0.
    faulty = np.isinf(values)
    faulty[column.text.index] |= np.isnan(values[column.text.index])
    remedy = (
        "Correct them, declare a code for no value under `missing`, or list the column under `categorical`."
    )
    no_number = fault("not_a_number", "hold no finite number", label, remedy)
    checker.report(np.flatnonzero(faulty).tolist(), no_number, column.text)
    declared = pd.to_numeric(pd.Series(_missing_codes(label, source), dtype="str"), errors="coerce")
    values[faulty | np.isin(values, declared)] = np.nan
    return values
