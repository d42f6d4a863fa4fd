"""What is expected of identifiers, of the survey's answers, and by the user."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.checks import Check
from smallwood.config.inputs import File, Register, Source
from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.answers import status_codes, statuses, written_statuses
from smallwood.inputs.cells import matches
from smallwood.inputs.expectations import PRESENT, UNIQUE, Checker, between, one_of, unlike
from smallwood.inputs.headers import columns_named
from smallwood.inputs.keys import shown
from smallwood.inputs.tables import Table, fault
from smallwood.survey.linked import RESPONDENT

ALL_DIGITS = unlike(r"\d(?:[.,]\d+)?e\+\d+", "written with all its digits")
TOTALS = "(?:grand |sub)?totals?:?|sum|summe|gesamt|insgesamt|totale|totaal|kokku|yhteensä|razem|celkem"


def with_sound_ids(table: Table, file: File, checker: Checker) -> Table:
    """Check the key, and leave the rows that fail out, so that linkage can look for further faults."""
    lists_units = isinstance(file, Source) and not isinstance(file, Register)
    unsound = np.zeros(len(table), dtype=bool)
    for label, ids in table.ids.items():
        remedy = "Give each its id, or delete it if it is a total or a note."
        lacking = fault("missing_id", "have no id", label, remedy, "error" if lists_units else "warning")
        unsound[checker.expect(PRESENT, ids, lacking)] = True
        remedy = "Export the file again with the id column as text."
        rounded = fault("rounded_id", "have an id whose last digits are lost", label, remedy)
        unsound[checker.expect(ALL_DIGITS, ids, rounded, ids)] = True
        if lists_units:
            no_unit = fault("not_a_unit", "are a total, a note or a repeated header", label, "Delete them.")
            unsound[checker.expect(unlike(TOTALS, "no total"), ids, no_unit, ids)] = True
            unsound[checker.report(_notes(ids, label, table, unsound), no_unit, ids)] = True
    if isinstance(file, Source) and not (isinstance(file, Register) and file.aggregate):
        remedy = "Keep one row for each id." + (
            "" if lists_units else " If a unit has several, set `aggregate`."
        )
        keys = shown(table.ids)[~unsound]
        twice = fault("duplicate_id", "have a duplicate id", listing(table.ids), remedy)
        repeated = keys[checker.expect(UNIQUE, keys, twice, keys)]
        unsound[repeated.index[repeated.duplicated()]] = True
    return table.take(np.flatnonzero(~unsound)) if unsound.any() else table


def _notes(ids: pd.Series, label: str, table: Table, unsound: np.ndarray) -> list[int]:
    """A repeated header, and the last rows if they alone have words for an id, and have no code."""
    found = (ids == label.strip()).to_numpy().copy()
    wordy = matches(ids, r".*\pL{2}.* .*|\PL* .*\pL{2}.*")
    tail = np.logical_and.accumulate((wordy | found | unsound)[::-1])[::-1]
    if not (wordy & ~tail).any() and not tail.all():
        found |= tail & table.text.isna().all(axis=1).to_numpy()
    return np.flatnonzero(found & ~unsound).tolist()


def check_as_declared(table: Table, check: Check, checker: Checker) -> None:
    """Run one entry of a source's `checks`."""
    name = check.column

    def failure(message: str) -> Finding:
        remedy = "Correct them, or change the entry under `checks`."
        return fault("declared_check", message, name, remedy, check.level)

    values = table.numbers_of(name) if columns_named(name, table.numbers) else table.text_of(name)
    if check.required:
        checker.expect(PRESENT, values, failure("have no value"))
    if check.min is not None or check.max is not None:
        in_range = between(check.min, check.max)
        checker.expect(in_range, values, failure(f"are not {in_range.wording}"), values)
    if check.values:
        codes = table.text_of(name).astype("str")
        checker.expect(one_of(check.values), codes, failure(f"are none of {listing(check.values)}"), codes)
    if check.equals:
        gaps = _relative_gaps(table, name, check.equals, 0)
        _expect_sum(gaps, _formula(check.equals, 0), check.tolerance, failure(""), checker)


def check_survey(table: Table, config: Config, checker: Checker) -> None:
    """The statuses, the supplied weights and the identities."""
    survey = config.survey
    if survey.status:
        known = list(status_codes(survey.status))
        remedy = (
            f"Known are {listing(known)}. " if known else ""
        ) + "List your own codes under `survey.status`."
        unknown = fault(
            "unknown_status", "have an empty or unknown response status", survey.status.column, remedy
        )
        codes = written_statuses(table, survey.status).fillna("")
        checker.expect(one_of(known), codes, unknown, table.text_of(survey.status.column))
    if column := survey.weight or survey.inclusion_probability:
        values = table.numbers_of(column)
        in_range = between(1, None) if survey.weight else between(0, 1, True)._replace(wording="in (0, 1]")
        remedy = "Each selected unit needs one, whether it responded or not."
        checker.expect(PRESENT, values, fault("bad_weight", "are empty", column, remedy))
        remedy = "Correct them. Weights that are calibrated go under `survey.calibrated_weight`."
        checker.expect(
            in_range, values, fault("bad_weight", f"are not {in_range.wording}", column, remedy), values
        )
    for identity in config.identities:
        gaps = _relative_gaps(table, identity.total, identity.parts, identity.constant)
        remedy = (
            "Correct them, empty one of the values, or allow for rounding with `survey.identity_tolerance`."
        )
        broken = fault("broken_identity", "", identity.total, remedy)
        formula = _formula(identity.parts, identity.constant)
        _expect_sum(
            gaps[statuses(table, config) == RESPONDENT], formula, survey.identity_tolerance, broken, checker
        )


def _expect_sum(gaps: pd.Series, formula: str, tolerance: float, finding: Finding, checker: Checker) -> None:
    """The library's expectation of a sum has neither coefficients nor a tolerance, so the gap is bounded."""
    close = between(None, tolerance)._replace(wording=f"equal to {formula}")
    checker.expect(close, gaps, replace(finding, message=f"do not equal {formula}"))


def _formula(parts: Mapping[str, float], constant: float) -> str:
    signs = {1.0: "", -1.0: "-"}
    terms = [signs.get(factor, f"{factor:g} x ") + name for name, factor in parts.items()]
    return " + ".join([*terms, f"{constant:g}"] if constant else terms).replace("+ -", "- ")


def _relative_gaps(table: Table, total: str, parts: Mapping[str, float], constant: float) -> pd.Series:
    """By how much each row misses the sum, over its largest term. NaN where a term is missing."""
    terms = [factor * table.numbers_of(name).to_numpy() for name, factor in [(total, -1.0), *parts.items()]]
    largest = np.maximum(np.max(np.abs(terms), axis=0), abs(constant))
    return pd.Series(np.abs(np.sum(terms, axis=0) + constant) / np.where(largest > 0, largest, 1))
