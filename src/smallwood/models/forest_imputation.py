"""Imputation by a forest that corrects the ratio."""

from dataclasses import replace

import numpy as np

from smallwood.models.assisting import learn_correction, residual_scale
from smallwood.models.learners import Learner, Training
from smallwood.survey.data import Population, Weighted


def impute_by_forest(units: Weighted, population: Population, rng: np.random.Generator) -> Weighted:
    """Add to the ratio imputations what the donors' residuals show of the other covariates.

    The corrections cancel over each class's donors, so that the ratio still sets the level. The variance
    stays that of the ratio, which errs on the safe side.
    """
    model = units.imputation
    assert model is not None
    donor = model.share > 0
    residuals = Training(population, units.rows[donor], model.error[donor, None], units.weight[donor])
    scale = population.derived(residual_scale, population.size_name)
    correction = learn_correction(Learner(), residuals, scale, rng).predict()
    correction = correction[units.rows, 0] * scale[units.rows]
    level = np.bincount(model.group, model.share * correction)[model.group]
    imputed = units.y + units.active * correction - level * model.size
    if (units.y[donor] >= 0).all():
        imputed = np.maximum(imputed, 0)
    return replace(units, y=np.where(units.observed, units.y, imputed))
