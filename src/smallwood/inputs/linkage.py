"""Find the frame unit of each row of the survey or a register."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.keys import exact_keys, match, numbered, shown
from smallwood.inputs.tables import Table
from smallwood.numerics.arrays import Ints


def units_of(key: str, tables: Mapping[str, Table], findings: list[Finding]) -> Ints:
    """Each row's position in the frame, through the table's crosswalk if it has one. -1 is no unit."""
    table, frame = tables[key], tables["frame"]
    crosswalk = tables.get(f"{key}.crosswalk")
    if crosswalk is None:
        return _positions_in(frame, table, table.ids, findings)
    crosswalk = one_row_for_each_key(crosswalk, findings)
    unit = _positions_in(frame, crosswalk, crosswalk.text, findings)
    return np.append(unit, -1)[_positions_in(crosswalk, table, table.ids, findings)]


def _positions_in(known: Table, table: Table, keys: pd.DataFrame, findings: list[Finding]) -> Ints:
    position, mended, ambiguous = match(keys, known.ids)
    column = listing(keys)
    fault = f"link to {known.name} only without regard to leading zeros, separators, `.0` or letter case"
    findings += table.about(mended & ~ambiguous, Finding("note", "normalised_id", fault, column=column))
    if ambiguous.any():
        fault = f"have a key whose link to {known.name} is ambiguous: {examples(keys[ambiguous])}"
        remedy = "Keys that differ only in leading zeros or the like must be spelt alike in both files."
        findings += table.about(
            ambiguous, Finding("error", "ambiguous_id", fault, column=column, remedy=remedy)
        )
    return position


def one_row_for_each_key(lookup: Table, findings: list[Finding]) -> Table:
    """A crosswalk or a mapping without its repeated rows. A key with two translations is an error."""
    pairs = pd.DataFrame(
        {"key": numbered(exact_keys(lookup.ids)), "value": numbered(exact_keys(lookup.text))}
    )
    pairs = pairs[pairs["value"] >= 0].drop_duplicates()
    conflicting = np.isin(np.arange(len(lookup)), pairs.index[pairs.duplicated("key", keep=False)])
    fault = f"give a key more than one translation: {examples(lookup.ids[conflicting])}"
    finding = Finding(
        "error", "duplicate_key", fault, column=listing(lookup.ids), remedy="Keep one for each."
    )
    findings += lookup.about(conflicting, finding)
    return lookup.take(pairs.drop_duplicates("key").index.to_numpy())


def repeated(unit: Ints) -> np.ndarray:
    """The rows that share their frame unit with another."""
    return (unit >= 0) & (np.bincount(unit + 1)[unit + 1] > 1)


def examples(ids: pd.DataFrame) -> str:
    return listing(shown(ids.iloc[:10_000]).unique(), 10) if len(ids) else ""
