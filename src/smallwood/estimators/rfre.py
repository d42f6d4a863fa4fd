"""The random forest regression estimator."""

from typing import Literal

import numpy as np

from smallwood.estimators.base import Block, Fit
from smallwood.estimators.design_based import Winsorisable
from smallwood.estimators.tied import Tied
from smallwood.models.assisting import Baseline, fitting_weight, learn_correction, residual_scale
from smallwood.models.learners import Learner, Training
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData


class Rfre(Winsorisable):
    """T_d = sum over the domain of m + sum over its sample of w (y - m), with out-of-bag m (Sanguiao 2018).

    Its variance is the stratified formula on the out-of-bag residuals. Tied targets share one forest.
    """

    learner: Learner = Learner()
    """The survey forest's settings, or a scikit-learn regressor."""
    baseline: Literal["linear", "none"] = "linear"
    """What the learner corrects: a robust linear fit, or nothing, which is the unweighted forest on raw y."""

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        return self._fit(Tied.alone(data), rng)[0]

    def fit_targets(self, block: Block, seed: int) -> list[Fit]:
        return self._fit(Tied.of(block), stream(seed, "fit", *block.data))

    def _fit(self, tied: Tied, rng: np.random.Generator) -> list[Fit]:
        population, units, seen = tied.population, tied.units, tied.observed
        rows, y, strata = units.rows[seen], tied.y[seen] - tied.origin, units.stratum[seen]
        if self.baseline == "none":
            ensemble = self.learner.fit(Training(population, rows, y, np.ones(len(rows)), strata), rng)
            prediction, trust = ensemble.predict(), 1.0
        else:
            weight = fitting_weight(units.weight[seen])
            scale = population.derived(residual_scale, population.size_name)
            prediction, residual = Baseline.of(population, rows).fit(y, weight, scale[rows])
            prediction[rows] = y - residual
            residuals = Training(population, rows, residual, weight, strata)
            correction = learn_correction(self.learner, residuals, scale, rng)
            prediction += scale[:, None] * correction.predict()
            trust = correction.share
            ensemble = correction.ensemble
        parameters = {"baseline": self.baseline, "leaf_size": ensemble.leaf_size, "learner_share": trust}
        return [Fit(column, parameters) for column in (prediction + tied.origin).T.copy()]
