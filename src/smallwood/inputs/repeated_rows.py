"""Rows of a register that were loaded twice, and would be summed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from smallwood.config.inputs import Register
from smallwood.findings import Finding
from smallwood.inputs.keys import exact_keys, numbered
from smallwood.inputs.linkage import examples
from smallwood.inputs.tables import Raw, Table
from smallwood.numerics.arrays import Bools, Ints

NEARLY_ALL = 0.95
MOST = 0.5


def repeated_rows(key: str, raw: Raw, table: Table, register: Register) -> Iterator[Finding]:
    """A firm may well pay the same wages twice, so equal amounts alone prove nothing."""
    amounts = table.numbers.drop(columns=[label for label in table.numbers if label == register.rank_by])
    counted = np.flatnonzero((amounts.abs() > 0).any(axis=1))
    if not register.may_sum_repeats or not len(counted):
        return
    rows = pd.DataFrame({"unit": numbered(exact_keys(table.ids)), "amounts": _hashed(amounts)}).iloc[counted]
    if not rows.duplicated().any():
        return
    others = [label for label in raw.data if label not in table.ids and label not in amounts]
    rows["others"] = _hashed(raw.data[others].iloc[np.searchsorted(raw.rows, table.rows[counted])])
    twice = np.zeros(len(table), bool)
    twice[counted] = _all_in_pairs(rows) | (rows.duplicated() if _are_told_apart(rows) else _too_many(rows))
    fault = f"repeat another row of their unit, and would be summed with it: {examples(table.ids[twice])}"
    remedy = (
        f"Delete them, or name the columns that tell a unit's rows apart under `{key}.row_id`. "
        f"If they are real, set `{key}.keep_repeats`."
    )
    yield from table.about(twice, Finding("error", "duplicate_row", fault, remedy=remedy))


def _hashed(columns: pd.DataFrame) -> Ints:
    """Equal rows get equal numbers."""
    if columns.columns.empty:
        return np.zeros(len(columns), int)
    text = dict.fromkeys(columns.select_dtypes(exclude="number"), "str")
    return pd.util.hash_pandas_object(columns.astype(text), index=False).to_numpy()


def _are_told_apart(rows: pd.DataFrame) -> bool:
    """Whether the other columns, such as a month, differ between a unit's different rows."""
    distinct = rows.drop_duplicates()
    later = distinct.duplicated("unit")
    return bool(later.any() and (~distinct.duplicated(["unit", "others"]))[later].mean() > NEARLY_ALL)


def _too_many(rows: pd.DataFrame) -> Bools:
    """With nothing to tell rows apart: repeats in most units, or in those with more rows than usual.

    An amount that another unit has too, such as one employee, may repeat by chance.
    """
    particular = rows.groupby("amounts")["unit"].transform("nunique") == 1
    twice = rows.duplicated() & particular
    if rows["unit"][twice].nunique() > MOST * rows["unit"].nunique():
        return twice.to_numpy()
    usual = rows["unit"].value_counts().mode().max()
    return (twice & (rows.groupby("unit")["unit"].transform("size") > usual)).to_numpy()


def _all_in_pairs(rows: pd.DataFrame) -> Bools:
    """The repeats, if most units have each of their several amounts twice, as if loaded at two times."""
    counts = rows.groupby(["unit", "amounts"]).size()
    paired = (counts % 2 == 0).groupby("unit").agg(["all", "size"])
    doubled = paired["all"][paired["size"] > 1].mean() > MOST
    return (rows.duplicated(["unit", "amounts"]) & doubled).to_numpy()
