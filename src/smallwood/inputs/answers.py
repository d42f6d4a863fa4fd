"""The selected units: their response status, their answers and their supplied weights."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.inputs import Status
from smallwood.findings import Finding
from smallwood.inputs.tables import Table, fault
from smallwood.numerics.arrays import Ints
from smallwood.survey.linked import CALIBRATED_WEIGHT, INACTIVE, NONRESPONDENT, REPLICATE, RESPONDENT

MANY_ROWS = 5
LOST_SHARE = 0.1
"""A few firms report and then close. So many, with so much, are rather respondents with a misread code."""


def status_codes(status: Status) -> dict[str, str]:
    """The meaning of each code, in lower case."""
    meanings = {RESPONDENT: status.respondent, NONRESPONDENT: status.nonrespondent, INACTIVE: status.inactive}
    return {code.lower(): meaning for meaning, codes in meanings.items() for code in codes}


def _reported(survey: Table, config: Config) -> pd.DataFrame:
    return pd.DataFrame({target: survey.numbers_of(target) for target in config.targets})


def written_statuses(survey: Table, status: Status) -> pd.Series:
    """Each row's code, spelt as in `status_codes`. A spreadsheet may have made `1` into `1.0`."""
    codes = survey.text_of(status.column).astype("str").str.lower()
    return codes.where(codes.isin(status_codes(status)), codes.str.removesuffix(".0"))


def statuses(survey: Table, config: Config) -> pd.Series:
    """Each row's status, with a gap where its code is unknown."""
    status = config.survey.status
    if status is None:
        return pd.Series(np.where(_reported(survey, config).notna().any(axis=1), RESPONDENT, NONRESPONDENT))
    return written_statuses(survey, status).map(status_codes(status)).astype("str")


def selection(survey: Table, unit: Ints, config: Config) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`Linked.selected` and `Linked.answers`, in the order of the survey's rows."""
    selected = pd.DataFrame({"unit": unit, "status": statuses(survey, config)})
    if config.survey.weight:
        selected["design_weight"] = survey.numbers_of(config.survey.weight)
    elif config.survey.inclusion_probability:
        selected["design_weight"] = 1 / survey.numbers_of(config.survey.inclusion_probability)
    if config.survey.calibrated_weight:
        selected[CALIBRATED_WEIGHT] = survey.numbers_of(config.survey.calibrated_weight)
    if replicates := config.survey.replicate_weights:
        columns = {f"{REPLICATE}{n}": survey.numbers_of(name) for n, name in enumerate(replicates.columns, 1)}
        selected = selected.join(pd.DataFrame(columns))
    answers = _reported(survey, config)
    answers.loc[selected["status"] == NONRESPONDENT] = np.nan
    answers.loc[selected["status"] == INACTIVE] = 0.0
    return selected, answers


def _final_weight_findings(survey: Table, status: pd.Series, config: Config) -> Iterator[Finding]:
    """Calibrated and replicate weights that are lacking where they are needed."""
    settings = config.survey
    weighted = pd.Series(True, status.index)
    if column := settings.calibrated_weight:
        weight = survey.numbers_of(column)
        weighted = weight > 0
        remedy = "Each respondent needs a positive weight. That of a non-respondent may be empty or zero."
        finding = fault("bad_weight", "have no positive weight", column, remedy)
        yield from survey.about((weight < 0) | (~weighted & (status == RESPONDENT)), finding)
    for column in settings.replicate_weights.columns if settings.replicate_weights else []:
        if (lacking := weighted & survey.numbers_of(column).isna()).any():
            remedy = "Give a unit that a replicate leaves out the weight 0."
            yield from survey.about(lacking, fault("bad_weight", "are empty", column, remedy))
            return


def answer_findings(survey: Table, config: Config) -> Iterator[Finding]:
    """Values that contradict their row's status, and targets that nobody reported."""
    status = statuses(survey, config)
    yield from _final_weight_findings(survey, status, config)
    remedy = "If the values are right, correct the status."
    for target, values in _reported(survey, config).items():
        overruled = {
            "of non-respondents have a value, which is ignored": (status == NONRESPONDENT) & values.notna(),
            "of inactive units have a value, which counts as zero": (status == INACTIVE) & (values.abs() > 0),
        }
        for message, rows in overruled.items():
            yield from survey.about(rows, fault("status_overrules_value", message, target, remedy, "warning"))
        lost = values[(status == INACTIVE) & (values.abs() > 0)].abs()
        allowed = config.survey.status and config.survey.status.inactive_answers
        if len(lost) >= MANY_ROWS and lost.sum() > LOST_SHARE * values.abs().sum() and not allowed:
            message = (
                f"Inactive units hold {lost.sum() / values.abs().sum():.0%} of its sum, which would be lost."
            )
            advice = "Check the codes under `survey.status`. If they are right, set its `inactive_answers`."
            yield Finding("error", "status_overrules_value", message, survey.name, target, remedy=advice)
        # A row of unknown status has an error of its own, and may yet be a respondent.
        if not (((status == RESPONDENT) | status.isna()) & values.notna()).any():
            message = "No respondent has a value. Is it the right column?"
            yield Finding("error", "no_answers", message, survey.name, target)
