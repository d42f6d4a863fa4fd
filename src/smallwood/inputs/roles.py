"""Survey columns that hold a response status or a weight, and that the config leaves out."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.inputs import Status
from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.answers import status_codes
from smallwood.inputs.headers import ALL_OTHERS, columns_named, plain
from smallwood.inputs.tables import Raw, Table
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, Linked
from smallwood.survey.strata import Strata

FEW_CODES = 20
NEARLY_ALL = 0.9
BY_CHANCE = 1e-4
"""A survey has dozens of columns with several codes each, so chance must be ruled out firmly."""
ROUNDED_WEIGHT = 0.05
SURVEY_ROLES = {
    "status": r"status|^response$|outcome",
    "weight": r"^(w|wgt|weight|gewicht|poids|peso)$|(design|sampl\w*|survey) ?weight",
    "inclusion_probability": r"^(pi|pik|prob)$|probability|inclusion",
}


def survey_roles(labels: list[str]) -> dict[str, str]:
    """By key of the config's `survey`, the first column that is named for it."""
    roles = {}
    for role, pattern in SURVEY_ROLES.items():
        found = [label for label in labels if re.search(pattern, plain(label))]
        if found and not (role == "inclusion_probability" and "weight" in roles):
            roles[role] = found[0]
    return roles


def spare_columns(raw: Raw, used: list[str], config: Config) -> list[str]:
    """The survey's columns that the config neither uses nor ignores."""
    if ALL_OTHERS in config.survey.ignore:
        return []
    named = [*used, *config.survey.ignore]
    return [label for label in raw.data if raw.header.count(label) == 1 and not columns_named(label, named)]


def unused_status(raw: Raw, survey: Table, config: Config) -> Iterator[Finding]:
    """Without a status, a dead unit counts as a non-respondent, and the totals come out too high."""
    if config.survey.status:
        return
    spare = spare_columns(raw, [*survey.ids, *survey.text, *survey.numbers], config)
    answers = pd.DataFrame({name: survey.numbers_of(name) for name in config.targets})
    for label in [label for label in spare if raw.data[label][:1000].astype("str").nunique() <= FEW_CODES]:
        if apart := _status_codes(raw.text_of(label), answers, "status" in survey_roles([label])):
            message = (
                f"It looks like the response status, and is not used. The rows with "
                f"{listing(map(repr, apart))} may be of dead units or of non-respondents."
            )
            remedy = "If it is, name it under `survey.status`, and otherwise under `survey.ignore`."
            yield Finding("error", "unused_role", message, raw.name, label, remedy=remedy)


def _status_codes(codes: pd.Series, answers: pd.DataFrame, is_named: bool) -> list[str]:
    """The codes that go with blank answers, if chance can't explain that and they could mean a dead unit.

    Zeros count as blanks where the column's name or its words say that it is a status.
    """
    if not 0 < codes.nunique() <= FEW_CODES:
        return []
    words = status_codes(Status(column=""))
    meaning = codes.str.lower().map(words)
    blank = answers.isna().all(axis=1)
    empty = (answers.fillna(0) == 0).all(axis=1)
    misread = ((meaning == INACTIVE) & (blank | ~empty)) | ((meaning == NONRESPONDENT) & ~blank)
    if misread.any():
        return sorted(codes[misread].unique())
    blank = empty if is_named else blank
    apart = (blank.groupby(codes).transform("mean") >= NEARLY_ALL) & meaning.isna()
    chance = blank.mean() ** apart.sum()
    explains_all = apart.sum() >= blank.sum()
    if chance < BY_CHANCE or (is_named and chance < 1) or (explains_all and chance < 100 * BY_CHANCE):
        return sorted(codes[apart].unique())
    return []


def unused_weights(survey: Table, linked: Linked, config: Config) -> Iterator[Finding]:
    """A column named like a weight that contradicts the weights which follow from the stratum counts."""
    if config.survey.weight_columns:
        return
    spare = [
        label
        for label in survey.numbers
        if not columns_named(label, [*config.targets, *config.survey.ignore])
    ]
    for role, label in survey_roles(spare).items():
        if role != "status":
            given = survey.numbers[label] if role == "weight" else 1 / survey.numbers[label]
            counted = Strata.of(linked, config.design).design_weight
            fault = "have another weight than the stratum counts give, and this column is not used"
            remedy = f"If it is right, name it under `survey.{role}`, and otherwise under `survey.ignore`."
            finding = Finding("error", "unused_role", fault, column=label, remedy=remedy)
            yield from survey.about(
                (given - counted).abs() > np.maximum(ROUNDED_WEIGHT * counted, 0.5), finding
            )
