"""Which targets of two rounds hold the same answers, under whatever name and in whatever power of ten."""

import numpy as np
import pandas as pd
from scipy import sparse

from smallwood.publish.release import Microdata

UNIT = "\x1funit"
"""The name of the answers' index, which no target has."""
SAME = 0.5
"""Two targets hold the same answers if over this share of their common respondents' answers are equal."""
SAME_IN_ANOTHER_PERIOD = 0.9
"""Head counts often stay as they were, so rounds of different periods have to agree more."""


def unit_keys(ids: pd.DataFrame) -> pd.Index:
    """One text for each unit, whatever the number of id columns."""
    first, *others = [column for _, column in ids.items()]
    return pd.Index(first.str.cat(others, sep="\x1f") if others else first)


def answers_of(ids: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """The values by unit. One file may have kept an id's leading zeros where another has lost them."""
    answers = values.set_axis(unit_keys(ids).str.lstrip("0").rename(UNIT))
    return answers[~answers.index.duplicated()]


def answers_in(microdata: Microdata) -> pd.DataFrame:
    """The observed values by unit."""
    rows = microdata.observed.any(axis=1)
    return answers_of(microdata.ids[rows], microdata.values[rows].where(microdata.observed[rows]))


def same_answers(
    new: pd.DataFrame, old: pd.DataFrame, periods_differ: bool = False
) -> dict[str, tuple[str, float]]:
    """For each new target that has one: the old target with its answers, and the factor from old to new."""
    new, old = new.align(old, join="inner", axis=0)
    values = np.hstack([new.to_numpy(float), old.to_numpy(float)])
    answered = np.isfinite(values)
    unit, target = np.nonzero(answered & (values != 0))
    amount = values[unit, target]
    digits = (amount / 10 ** np.floor(np.log10(np.abs(amount)) + 1e-9)).round(8)
    answer = pd.MultiIndex.from_arrays([unit, digits]).factorize()[0] if len(unit) else unit
    given = sparse.csc_array((np.ones(len(unit)), (answer, target)), (len(unit), values.shape[1]))

    def pairs(marks: np.ndarray | sparse.csc_array) -> np.ndarray:
        marks = marks.astype(float)
        return marks[:, : new.shape[1]].T @ marks[:, new.shape[1] :]

    # Two zeros are no sign of the same question.
    agreement = pairs(given) / np.maximum(pairs(answered) - pairs(values == 0), 1)
    agreement = sparse.csr_array(agreement).toarray()
    matches = {}
    for name, shares in zip(new.columns, agreement, strict=True):
        if shares.max(initial=0) > (SAME_IN_ANOTHER_PERIOD if periods_differ else SAME):
            then = old.columns[np.lexsort((old.columns == name, shares))[-1]]
            ratio = (new[name] / old[then]).replace([0, np.inf, -np.inf], np.nan).abs().median()
            matches[name] = (then, float(10 ** np.round(np.log10(ratio))))
    return matches
