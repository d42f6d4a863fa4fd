"""What is expected of identifiers, of the survey's answers, and by the user."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.checks import Check
from smallwood.config.inputs import File, Register, Source
from smallwood.config.messages import listing
from smallwood.inputs.answers import status_codes, statuses
from smallwood.inputs.cells import matches
from smallwood.inputs.expectations import Checker, Rule, unless
from smallwood.inputs.headers import columns_named
from smallwood.inputs.keys import exact_keys, numbered, shown
from smallwood.inputs.tables import Table
from smallwood.numerics.arrays import Floats
from smallwood.survey.linked import RESPONDENT

HAS_ID = Rule(
    "missing_id", "is present", "have no id", "Give each its id, or delete it if it is a total or a note."
)
WHOLE_ID = Rule(
    "rounded_id",
    "has all its digits",
    "have an id whose last digits are lost",
    "Export the file again with the id column as text.",
)
A_UNIT = Rule("not_a_unit", "is a unit's", "are a total, a note or a repeated header", "Delete them.")
UNIQUE = Rule("duplicate_id", "is unique", "have a duplicate id", "Keep one row for each id.", "unique")
TOTALS = r"(?i)(grand |sub)?totals?:?|sum|summe|gesamt|insgesamt|totale|totaal|kokku|yhteensä|razem|celkem"


def with_sound_ids(table: Table, file: File, checker: Checker) -> Table:
    """Check the key, and leave the rows that fail out, so that linkage can look for further faults."""
    is_register = isinstance(file, Register)
    unsound = table.ids.isna().any(axis=1).to_numpy().copy()
    for label, ids in table.ids.items():
        rule = HAS_ID if isinstance(file, Source) and not is_register else replace(HAS_ID, level="warning")
        checker.expect(rule, label, unless(ids.isna()))
        rounded = matches(ids, r"\d([.,]\d+)?[eE]\+\d+")
        checker.expect(WHOLE_ID, label, unless(rounded), ids)
        unsound |= rounded
        if isinstance(file, Source) and not is_register:
            checker.expect(A_UNIT, label, unless(footer := _no_units(ids, label, table)), ids)
            unsound |= footer
    if isinstance(file, Source) and not getattr(file, "aggregate", None):
        remedy = (
            f"{UNIQUE.remedy} If a unit has several rows, set `aggregate`." if is_register else UNIQUE.remedy
        )
        keys = pd.Series(numbered(exact_keys(table.ids)))[~unsound]
        checker.expect(replace(UNIQUE, remedy=remedy), listing(table.ids), keys, shown(table.ids))
        if not checker.outcomes[-1][-1]:
            unsound[keys.index[keys.duplicated()]] = True
    return table.take(np.flatnonzero(~unsound)) if unsound.any() else table


def _no_units(ids: pd.Series, label: str, table: Table) -> np.ndarray:
    found = matches(ids, TOTALS) | (ids == label.strip()).to_numpy()
    # A last row with words for an id, under ids that have none, and with no code, is a footnote.
    wordy = matches(ids, r".*\pL{2}.* .*|\PL* .*\pL{2}.*")
    tail = np.logical_and.accumulate((wordy | found)[::-1])[::-1]
    if not (wordy & ~tail).any() and not tail.all():
        found |= tail & table.text.isna().all(axis=1).to_numpy()
    return found


def check_as_declared(table: Table, check: Check, checker: Checker) -> None:
    def rule(expected: str, fault: str, **how: object) -> Rule:
        remedy = "Correct them, or change the entry under `checks`."
        return Rule("declared_check", expected, fault, remedy, level=check.level, **how)  # type: ignore[arg-type]

    name = check.column
    values = table.numbers_of(name) if check.numeric_columns else table.text_of(name)
    if check.required:
        if columns_named(name, table.numbers):
            values = table.numbers_of(name)
        checker.expect(rule("is present", "have no value"), name, unless(values.isna()))
    if check.min is not None or check.max is not None:
        limits = {"at least": check.min, "at most": check.max}
        span = " and ".join(f"{words} {limit:.15g}" for words, limit in limits.items() if limit is not None)
        bounds = {"min_value": check.min, "max_value": check.max}
        checker.expect(
            rule(f"is {span}", f"are not {span}", kind="between", arguments=bounds), name, values, values
        )
    if check.values:
        codes, allowed = table.text_of(name).astype("str"), listing(check.values)
        in_set = rule(f"is one of {allowed}", f"are none of {allowed}", kind="in_set")
        checker.expect(replace(in_set, arguments={"value_set": check.values}), name, codes, codes)
    if check.equals:
        formula, bound = _formula(check.equals, 0), {"max_value": check.tolerance}
        equal = rule(f"equals {formula}", f"do not equal {formula}", kind="between", arguments=bound)
        checker.expect(equal, name, pd.Series(_relative_gap(table, name, check.equals, 0)))


def check_survey(table: Table, config: Config, checker: Checker) -> None:
    survey = config.survey
    if survey.status:
        column, codes = survey.status.column, listing(status_codes(survey.status))
        remedy = (f"Known are {codes}. " if codes else "") + "List your own codes under `survey.status`."
        known = Rule(
            "unknown_status", "is a known status", "have an empty or unknown response status", remedy
        )
        checker.expect(known, column, unless(statuses(table, config).isna()), table.text_of(column))
    if column := survey.inclusion_probability or survey.weight or "":
        values = table.numbers_of(column)
        span, fits = (
            ("at least 1", values >= 1) if survey.weight else ("in (0, 1]", (values > 0) & (values <= 1))
        )
        remedy = (
            "Each selected unit needs one, whether it responded or not. "
            "Weights that are calibrated go under `survey.calibrated_weight`."
        )
        checker.expect(
            Rule("bad_weight", f"is {span}", f"are empty or not {span}", remedy),
            column,
            unless(~fits),
            values,
        )
    for identity in config.identities:
        formula = _formula(identity.parts, identity.constant)
        remedy = (
            "Correct them, empty one of the values, or allow for rounding with `survey.identity_tolerance`."
        )
        bound = {"max_value": survey.identity_tolerance}
        rule = Rule(
            "broken_identity", f"equals {formula}", f"do not equal {formula}", remedy, "between", bound
        )
        gap = pd.Series(_relative_gap(table, identity.total, identity.parts, identity.constant))
        checker.expect(rule, identity.total, gap[statuses(table, config) == RESPONDENT])


def _formula(parts: Mapping[str, float], constant: float) -> str:
    terms = [{1: name, -1: f"-{name}"}.get(factor, f"{factor:g} x {name}") for name, factor in parts.items()]  # type: ignore[call-overload]
    return " + ".join([*terms, f"{constant:g}"] if constant else terms).replace("+ -", "- ")


def _relative_gap(table: Table, total: str, parts: Mapping[str, float], constant: float) -> Floats:
    """By how much each row misses the sum, over its largest term. NaN where a term is missing."""
    terms = [factor * table.numbers_of(name).to_numpy() for name, factor in [(total, -1.0), *parts.items()]]
    largest = np.maximum(np.max(np.abs(terms), axis=0), abs(constant))
    return np.abs(np.sum(terms, axis=0) + constant) / np.where(largest > 0, largest, 1)
