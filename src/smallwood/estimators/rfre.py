"""The random forest regression estimator."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from smallwood.estimators.base import Block, Fit
from smallwood.estimators.design_based import Winsorisable
from smallwood.estimators.tied import Tied
from smallwood.models.assisting import Baseline, fitting_weight, learn_correction, residual_scale
from smallwood.models.learners import Learner, Training
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData

CLUSTER_FOLDS = 5
"""Each is predicted from the others, which hold four fifths of the sample."""


class Rfre(Winsorisable):
    """T_d = sum over the domain of m + sum over its sample of w (y - m), with out-of-bag m (Sanguiao 2018).

    Its variance is the stratified formula on the out-of-bag residuals. Tied targets share one forest.
    """

    learner: Learner = Learner()
    """The survey forest's settings, or a scikit-learn regressor."""
    baseline: Literal["linear", "none"] = "linear"
    """What the learner corrects: a robust linear fit, or nothing, which is the unweighted forest on raw y."""

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """The predictions m."""
        return self._fit(Tied.alone(data), rng)[0]

    def fit_targets(self, block: Block, seed: int) -> list[Fit]:
        """Tied targets share one forest."""
        return self._fit(Tied.of(block), stream(seed, "fit", *block.data))

    def _fit(self, tied: Tied, rng: np.random.Generator) -> list[Fit]:
        units = tied.units
        seen = tied.observed
        weight = 1 + units.design.represented[seen]
        training = Training(
            tied.population, units.rows[seen], tied.y[seen] - tied.origin, weight, units.stratum[seen]
        )
        prediction, parameters = self._predict(training, rng)
        if units.design.selection.may_be_clustered:
            prediction[training.rows] = self._without_own_cluster(
                training, units.design.sampling_unit[seen], rng
            )
        return [Fit(column, parameters) for column in (prediction + tied.origin).T.copy()]

    def _predict(self, training: Training, rng: np.random.Generator) -> tuple[Floats, dict[str, Any]]:
        """All units by targets, out of bag for the training units, and what was tuned."""
        population = training.population
        rows = training.rows
        if self.baseline == "none":
            ensemble = self.learner.fit(replace(training, weight=np.ones(len(rows))), rng)
            return ensemble.predict(), self._parameters(ensemble.leaf_size, 1.0)
        weight = fitting_weight(training.weight)
        scale = population.derived(residual_scale, population.size_name)
        prediction, residual = Baseline.of(population, rows).fit(training.y, weight, scale[rows])
        prediction[rows] = training.y - residual
        correction = learn_correction(self.learner, replace(training, y=residual, weight=weight), scale, rng)
        prediction += scale[:, None] * correction.predict()
        return prediction, self._parameters(correction.ensemble.leaf_size, correction.share)

    def _parameters(self, leaf_size: int | None, share: float) -> dict[str, Any]:
        return {"baseline": self.baseline, "leaf_size": leaf_size, "learner_share": share}

    def _without_own_cluster(self, training: Training, cluster: Ints, rng: np.random.Generator) -> Floats:
        """Out of bag is not enough where a unit's cluster would teach the learner its answer."""
        cluster = pd.factorize(cluster)[0]
        fold = rng.permutation(cluster.max() + 1)[cluster] % CLUSTER_FOLDS
        sample = training.population.subset(training.rows)
        prediction = np.zeros(training.y.shape)
        for number in np.unique(fold) if fold.any() else ():
            rows = np.flatnonzero(fold != number)
            others = Training(sample, rows, training.y[rows], training.weight[rows], training.groups[rows])
            prediction[fold == number] = self._predict(others, rng)[0][fold == number]
        return prediction
