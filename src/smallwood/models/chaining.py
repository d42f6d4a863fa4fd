"""Borrowing from the period before: its values, moved on by the growth of the units that answered twice."""

import numpy as np

from smallwood.models.composite.effects import fit_effects
from smallwood.models.composite.relative import Respondents, fit_relative
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide
from smallwood.survey.data import TargetData

CHAINED_SHARE = 0.5
"""The chain is the better measure of change and this period's own fit of the level, where a chain drifts."""


def chained(data: TargetData, prediction: Floats) -> Floats:
    """Move each model domain's predictions part of the way to last period's values times its growth.

    The growth is measured in this period, so the result does not lag behind a turn. The predictions keep
    their overall total. The fewer units answered twice, the less they move.
    """
    past = data.past
    sample = data.sample
    domain = data.population.domain
    if past is None or sample.is_binary or prediction.min() < 0:
        return prediction
    twice = past.answered[sample.rows] & (past.values[sample.rows] > 0)
    rows = sample.rows[twice]
    if not sample.y[twice].any():
        return prediction
    matched = Respondents(sample.y[twice], domain[rows], data.population.n_domains)
    growth = np.exp(fit_relative(matched, past.values[rows], fit_effects).model.effects)

    unobserved = np.ones(len(prediction), bool)
    unobserved[sample.rows] = False
    in_both = unobserved & ~np.isnan(past.values)
    fresh = np.bincount(domain, prediction * in_both)
    chain = growth * np.bincount(domain, np.where(in_both, past.values, 0))
    usable = (fresh > 0) & (chain > 0)
    if not usable.any():
        return prediction
    # The matched units say how domains moved against each other. The overall level is this period's own.
    ratio = divide(chain, fresh, 1, where=usable)
    ratio[usable] *= fresh[usable].sum() / chain[usable].sum()
    share = CHAINED_SHARE * past.answered[sample.rows].mean()
    return prediction * np.where(in_both, 1 + share * (ratio - 1)[domain], 1)
