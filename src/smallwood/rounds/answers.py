"""The answers of a round that has not run yet, and of one that has been released."""

from pathlib import Path

import pandas as pd

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.findings import Finding, stop_on_errors
from smallwood.inputs import plan
from smallwood.inputs.expectations import Checker
from smallwood.inputs.reading import read_table
from smallwood.inputs.typed import typed, without_empty_rows
from smallwood.publish.disclosure.same_answers import UNIT, answers_in, answers_of, same_answers
from smallwood.storage.artefact import load, save


class SurveyAnswers:
    """The answers in a config's survey, which is read on its own, before any job."""

    def __init__(self, config: Config) -> None:
        try:
            self._answers = None if config.survey.crosswalk else _read(config)
        except InputError:
            self._answers = None

    def were_released(self, released: Path, periods_differ: bool) -> bool:
        """Whether a record, or what `keep_answers` made of one, holds the same answers."""
        if self._answers is None:
            # Disclosure control compares the linked answers again, so one release too many does no harm.
            return not periods_differ
        return bool(same_answers(self._answers, _stored(released), periods_differ))


def keep_answers(record: Path, folder: Path) -> None:
    """Store a record's answers on their own, so that comparing with them needs no whole population."""
    save(_stored(record).reset_index(), folder)


def _stored(folder: Path) -> pd.DataFrame:
    stored = load(folder)
    if isinstance(stored, pd.DataFrame):
        return stored.set_index(UNIT)
    return answers_in(stored["record"].microdata)


def _read(config: Config) -> pd.DataFrame:
    findings: list[Finding] = []
    raw = read_table(config.survey, "survey", plan.names_to_read(config, "survey"))
    request = plan.resolved(plan.own_requests(config)["survey"], raw, findings)
    stop_on_errors(findings)
    raw = without_empty_rows(raw, request)
    table = typed(raw, request, config.survey, Checker(raw.name, raw.rows, screen=True))
    values = pd.DataFrame({target: table.numbers_of(target) for target in config.targets})
    return answers_of(table.ids.astype("str"), values)
