"""Find the frame unit of each row of the survey or a register."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.keys import exact_keys, examples, match, numbered
from smallwood.inputs.tables import Table, fault
from smallwood.numerics.arrays import Ints


def units_of(key: str, tables: Mapping[str, Table], findings: list[Finding]) -> Ints:
    """Each row's position in the frame, through the table's crosswalk if it has one. -1 is no unit."""
    table = tables[key]
    frame = tables["frame"]
    crosswalk = tables.get(f"{key}.crosswalk")
    if crosswalk is None:
        return _positions_in(frame, table, table.ids, findings)
    crosswalk = one_row_for_each_key(crosswalk, findings)
    unit = _positions_in(frame, crosswalk, crosswalk.text, findings)
    return np.append(unit, -1)[_positions_in(crosswalk, table, table.ids, findings)]


def _positions_in(known: Table, table: Table, keys: pd.DataFrame, findings: list[Finding]) -> Ints:
    position, mended, ambiguous = match(keys, known.ids)
    message = f"link to {known.name} only without regard to leading zeros, separators, `.0` or letter case"
    findings += table.about(mended & ~ambiguous, fault("normalised_id", message, listing(keys), level="note"))
    message = f"have a key whose link to {known.name} is ambiguous: {examples(keys[ambiguous])}"
    remedy = "Keys that differ only in leading zeros or the like must be spelt alike in both files."
    findings += table.about(ambiguous, fault("ambiguous_id", message, listing(keys), remedy))
    return position


def one_row_for_each_key(lookup: Table, findings: list[Finding]) -> Table:
    """A crosswalk or a mapping without its repeated rows. A key with two translations is an error."""
    pairs = pd.DataFrame(
        {"key": numbered(exact_keys(lookup.ids)), "value": numbered(exact_keys(lookup.text))}
    )
    pairs = pairs[pairs["value"] >= 0].drop_duplicates()
    conflicting = np.isin(np.arange(len(lookup)), pairs.index[pairs.duplicated("key", keep=False)])
    message = f"give a key more than one translation: {examples(lookup.ids[conflicting])}"
    twice = fault("duplicate_key", message, listing(lookup.ids), "Keep one for each.")
    findings += lookup.about(conflicting, twice)
    return lookup.take(pairs.drop_duplicates("key").index.to_numpy())


def linked_twice(table: Table, unit: Ints, remedy: str) -> list[Finding]:
    """An error for the rows that share their frame unit with another."""
    twice = (unit >= 0) & (np.bincount(unit + 1)[unit + 1] > 1)
    message = f"link to the same unit as another row: {examples(table.ids[twice])}"
    return table.about(twice, fault("duplicate_id", message, listing(table.ids), remedy))


def selection_faults(survey: Table, unit: Ints) -> list[Finding]:
    """Each row of the survey needs a frame unit of its own."""
    message = f"are of units that the frame lacks: {examples(survey.ids[unit < 0])}"
    remedy = "Use the frame that the sample was drawn from, or correct the ids."
    absent = survey.about(unit < 0, fault("not_in_frame", message, listing(survey.ids), remedy))
    return absent + linked_twice(survey, unit, "Keep one row for each unit.")
