"""Treatments of single values: `confirm`, `correct`, `missing` and `unique`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.messages import listing
from smallwood.editing.treatments import Treatments
from smallwood.findings import stop_on_errors
from smallwood.inputs.headers import columns_named
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.identities import with_deductions
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, RESPONDENT, Linked

VALUE_ACTIONS = ("confirm", "correct", "missing", "unique")
SHOWN_IN_FULL = 1e11
"""Excel saves a larger number with six digits, and a smaller one with up to ten."""


def _numeric_covariates(linked: Linked) -> list[str]:
    return [str(name) for name, column in linked.covariates.items() if column.dtype == float]


def survey_rows(linked: Linked, units: Ints | pd.Series) -> Ints:
    """Each unit's row in `linked.selected`, or -1."""
    return pd.Index(linked.selected["unit"]).get_indexer(units)


def with_values_treated(linked: Linked, treatments: Treatments, config: Config) -> Linked:
    """A decision that names a `value` holds only while the data have that value."""
    _find_columns(linked, treatments)
    mark_lapsed(linked, treatments, treatments.having(*VALUE_ACTIONS))
    _check_changes(linked, treatments, config)
    stop_on_errors(treatments.findings)
    changes = treatments.having("correct", "missing")
    covariates = linked.covariates.copy(deep=False)
    for name in _numeric_covariates(linked):
        own = changes[changes["column"] == name]
        if len(own):
            covariates.loc[own["unit"], name] = own["new"].to_numpy()
    linked = _with_answers(
        replace(linked, covariates=covariates), changes[changes["column"].isin(linked.answers)]
    )
    _check_identities(linked, treatments, config)
    return _with_unique(linked, treatments)


def _find_columns(linked: Linked, treatments: Treatments) -> None:
    """Spell each column as the round does. A confirmation of a column that it doesn't use just lapses."""
    known = [*linked.answers, *_numeric_covariates(linked)]
    rows = treatments.having(*VALUE_ACTIONS)
    column = rows["column"].map(lambda name: next(iter(columns_named(name, known)), name)).astype("str")
    treatments.rows.loc[rows.index, "column"] = column
    unknown = ~column.isin([*known, ""]) & (rows["action"] != "confirm")
    remedy = f"These are {listing(known, 20)}. A code is changed with `reclassify`, and `until` ends a row."
    treatments.refuse(rows[unknown], "name no target or numeric covariate of this round", remedy)
    of_covariate = (rows["action"] == "unique") & column.isin(_numeric_covariates(linked))
    treatments.refuse(
        rows[of_covariate], "declare a covariate unique", "Only an answer can be. Use `confirm`."
    )


def mark_lapsed(linked: Linked, treatments: Treatments, rows: pd.DataFrame) -> None:
    """Set the outcome of these rows, by whether the data have the value that each names."""
    rows = rows[rows["column"] != ""]
    current = pd.Series(np.nan, rows.index)
    for label, own in rows.groupby("column"):
        if label in _numeric_covariates(linked):
            current[own.index] = linked.covariates[label].to_numpy()[own["unit"]]
        elif label in linked.answers:
            current[own.index] = np.append(linked.answers[label], np.nan)[survey_rows(linked, own["unit"])]
    lapsed = rows["old"].notna() & ~_same(rows["old"].to_numpy(), current.to_numpy())
    treatments.rows.loc[rows.index, "outcome"] = np.where(lapsed, "lapsed", "applied")
    # The record shows what was replaced, also where the file doesn't say.
    found = current[~lapsed].dropna()
    treatments.rows.loc[found.index, "value"] = [f"{value:.15g}" for value in found]


def _same(written: Floats, current: Floats) -> Bools:
    """Whether each value is the one that was written, or what a spreadsheet left of it."""
    shortened = np.array([float(f"{value:.5e}") for value in current])
    close = np.isclose(written, current, rtol=1e-14, atol=0)
    fractional = (current % 1 != 0) & np.isclose(written, current, rtol=1e-9, atol=1e-9)
    return close | fractional | ((np.abs(current) >= SHOWN_IN_FULL) & (written == shortened))


def _check_changes(linked: Linked, treatments: Treatments, config: Config) -> None:
    changes = treatments.having("correct", "missing")
    distinct = changes.drop_duplicates(["unit", "column", "new"])
    conflicting = distinct.duplicated(["unit", "column"], keep=False)
    treatments.refuse(distinct[conflicting], "give one value different treatments", "Keep one of them.")
    of_answers = changes[changes["column"].isin(linked.answers)]
    unselected = survey_rows(linked, of_answers["unit"]) < 0
    remedy = "Only a unit with a row in the survey file has answers."
    treatments.refuse(of_answers[unselected], "change the answer of a unit that was not selected", remedy)
    if config.reference_period():
        unbounded = of_answers["old"].isna() & (of_answers["until"] == "")
        remedy = "Give the answer that they replace under `value`, or their last period under `until`."
        treatments.refuse(of_answers[unbounded], "would replace the unit's answer in every period", remedy)


def _with_answers(linked: Linked, changes: pd.DataFrame) -> Linked:
    """A corrected unit is a respondent, and one that has no answer left is a non-respondent."""
    answers = linked.answers.copy()
    status = linked.selected["status"].to_numpy(object, copy=True)
    changes = changes.assign(row=survey_rows(linked, changes["unit"]))
    changes = changes[(status[changes["row"]] != INACTIVE) | (changes["new"] != 0)]
    rows = changes["row"].unique()
    # The zeros of a unit that was taken for dead are no answers.
    answers.iloc[rows[status[rows] == INACTIVE]] = np.nan
    for name, own in changes.groupby("column"):
        answers.iloc[own["row"], answers.columns.get_loc(name)] = own["new"].to_numpy()
    status[rows] = np.where(answers.iloc[rows].notna().any(axis=1), RESPONDENT, NONRESPONDENT)
    return replace(linked, answers=answers, selected=linked.selected.assign(status=pd.array(status, "str")))


def _check_identities(linked: Linked, treatments: Treatments, config: Config) -> None:
    for identity in config.identities:
        changes = treatments.having("correct", "missing")
        changes = changes[changes["column"].isin(identity.targets)]
        answers = linked.answers.iloc[survey_rows(linked, changes["unit"])]
        terms = answers[identity.targets] * pd.Series({identity.total: -1.0, **identity.parts})
        gap = (terms.sum(axis=1, skipna=False) + identity.constant).abs()
        broken = gap > config.survey.identity_tolerance * terms.abs().max(axis=1)
        remedy = f"Treat the unit's other values among {listing(identity.targets)} too."
        treatments.refuse(changes[broken.to_numpy()], "break an identity", remedy)
        # With one gap the identity gives the value back, which is right only if another one was corrected.
        deduced = with_deductions(answers, [identity])[identity.targets].notna().all(axis=1).to_numpy()
        alone = ~changes["unit"].duplicated(keep=False) & (changes["action"] == "missing")
        treatments.refuse(changes[deduced & alone], "remove a value that an identity gives back", remedy)


def _with_unique(linked: Linked, treatments: Treatments) -> Linked:
    """Without a column, each of the unit's answers is unique. The decision lapses while it gives none."""
    rows = treatments.having("unique")
    if rows.empty:
        return linked
    position = survey_rows(linked, rows["unit"])
    named = np.column_stack([rows["column"].isin([name, ""]) for name in linked.answers])
    active = (position >= 0) & (linked.selected["status"].to_numpy()[position] == RESPONDENT)
    chosen = named & linked.answers.notna().to_numpy()[position] & active[:, None]
    treatments.rows.loc[rows.index[~chosen.any(axis=1)], "outcome"] = "lapsed"
    unique = np.zeros(linked.answers.shape, bool)
    np.logical_or.at(unique, position, chosen)
    return replace(linked, unique=pd.DataFrame(unique, columns=linked.answers.columns))
