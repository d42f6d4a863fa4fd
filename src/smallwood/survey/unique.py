"""Unique outliers. An ordinary value stands in for each wherever a model is fitted or a gap is imputed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.data import Population, Weighted
from smallwood.survey.identities import Identities
from smallwood.survey.imputation import keep_identities
from smallwood.survey.linked import RESPONDENT, Linked
from smallwood.survey.size import positive_size

DONORS = 20
"""Enough for a steady ratio, and few enough to be of like size."""


def with_stand_ins(
    linked: Linked, names: list[str], population: Population, identities: Identities
) -> pd.DataFrame:
    """The answers to tied targets, with each unique outlier's replaced by its size times its donors' ratio.

    The donors are the respondents nearest in size, those of its own stratum first.
    """
    answers = linked.answers[names]
    unique = linked.unique_outliers(names)
    donor: Bools = ~unique & answers.notna().all(axis=1).to_numpy()
    donor &= (linked.selected["status"] == RESPONDENT).to_numpy()
    # An answer of yes or no is no outlier, and a fraction would make the target an amount.
    if not unique.any() or not donor.any() or answers.fillna(0).isin([0, 1]).all(axis=None):
        return answers
    units = linked.selected["unit"].to_numpy()
    size = population.derived(positive_size)[units]
    stratum = population.stratum[units]
    y: Floats = answers.to_numpy(copy=True)
    for row in np.flatnonzero(unique):
        nearest = np.lexsort((np.abs(np.log(size / size[row])), stratum != stratum[row], ~donor))
        nearest = nearest[: min(DONORS, donor.sum())]
        stand_in = size[row] * y[nearest].sum(axis=0) / size[nearest].sum()
        stand_in = identities.reconcile(stand_in[None], np.abs(stand_in))[0]
        y[row] = np.where(np.isnan(y[row]), np.nan, stand_in)
    return pd.DataFrame(y, answers.index, answers.columns)


def unique_tables(
    linked: Linked, names: list[str], targets: Sequence[Weighted], identities: Identities
) -> list[pd.DataFrame | None]:
    """`TargetData.unique` for each tied target. A unit's gaps are imputed to suit its real answers."""
    unique = linked.unique_outliers(names)
    if not unique.any():
        return [None] * len(names)
    rows = linked.selected["unit"].to_numpy()[unique]
    at = np.searchsorted(targets[0].rows, rows)
    real = []
    for name, units in zip(names, targets, strict=True):
        y = units.y.copy()
        y[at] = np.where(units.observed[at], linked.answers[name][unique], y[at])
        real.append(replace(units, y=y))
    real = keep_identities(real, identities) if len(names) > 1 else real
    return [
        pd.DataFrame({"unit": rows, "answer": own.y[at], "excess": own.y[at] - units.y[at]})
        for own, units in zip(real, targets, strict=True)
    ]
