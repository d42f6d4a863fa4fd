"""Any scikit-learn regressor as a learner."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from smallwood.models.learners.interface import Training, features_of
from smallwood.models.learners.regressors import FittedRegressor, Matrix, build_regressor
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Population

if TYPE_CHECKING:
    from smallwood.models.learners.settings import Learner


@dataclass(frozen=True)
class CrossFitted:
    """A regressor fitted once without each fold. Units outside the sample get the mean of these fits."""

    training: Training
    template: BaseEstimator
    fold: Ints
    with_domain: bool
    leaf_size: None = None

    @classmethod
    def fit(cls, learner: "Learner", training: Training, rng: np.random.Generator) -> "CrossFitted":
        # Dealing out the shuffled units stratum by stratum spreads each stratum evenly over the folds.
        order = np.lexsort((rng.random(len(training.rows)), pd.factorize(training.groups)[0]))
        fold = np.argsort(order) % learner.folds
        return cls(training, _template(learner, rng), fold, learner.domain_as_covariate)

    @property
    def features(self) -> dict[str, pd.Series]:
        return features_of(self.training.population, self.with_domain)

    @cached_property
    def out_of_bag(self) -> Floats:
        return self._held_out(self._matrix.rows(self.training.rows))

    def predict(self) -> Floats:
        prediction = np.concatenate([self._mean(self._matrix.rows(units)) for units in self._matrix.chunks()])
        prediction[self.training.rows] = self.out_of_bag
        return prediction

    def refit(self, y: Floats, weight: Floats | None = None, keep_partitions: bool = True) -> "CrossFitted":
        weight = self.training.weight if weight is None else weight
        return replace(self, training=replace(self.training, y=y, weight=weight))

    def out_of_bag_with(self, column: int, donors: Ints) -> Floats:
        return self._held_out(self._matrix.rows(self.training.rows, column, donors))

    def predict_with(self, units: Ints, column: int, donors: Ints) -> Floats:
        return self._mean(self._matrix.rows(units, column, donors))

    @property
    def _matrix(self) -> Matrix:
        return self.training.population.derived(Matrix, self.with_domain)

    @cached_property
    def _fits(self) -> list[FittedRegressor]:
        x, y = self._matrix.rows(self.training.rows), _as_rows(self.training.y)
        return [
            FittedRegressor.fit(self.template, x, y, self.training.weight * (self.fold != fold))
            for fold in range(self.fold.max() + 1)
        ]

    def _held_out(self, x: Floats) -> Floats:
        prediction = np.empty(_as_rows(self.training.y).shape)
        for fold, fitted in enumerate(self._fits):
            prediction[self.fold == fold] = fitted.predict(x[self.fold == fold])
        return prediction.reshape(self.training.y.shape)

    def _mean(self, x: Floats) -> Floats:
        mean = np.mean([fitted.predict(x) for fitted in self._fits], axis=0)
        return mean.reshape(len(x), *self.training.y.shape[1:])


class SingleRegressors:
    def __init__(self, learner: "Learner", population: Population, rows: Ints) -> None:
        self.learner = learner
        self.matrix = population.derived(Matrix, learner.domain_as_covariate)
        self.x = self.matrix.rows(rows)

    def predict(self, chosen: Ints, y: Floats, weight: Floats, rng: np.random.Generator) -> Floats:
        fitted = FittedRegressor.fit(_template(self.learner, rng), self.x[chosen], _as_rows(y), weight)
        prediction = np.concatenate(
            [fitted.predict(self.matrix.rows(units)) for units in self.matrix.chunks()]
        )
        return prediction.reshape(len(prediction), *y.shape[1:])


def _template(learner: "Learner", rng: np.random.Generator) -> BaseEstimator:
    assert learner.regressor is not None
    template = build_regressor(learner.regressor, learner.parameters)
    # Threads of the regressor's own would oversubscribe the job and sum in an order of their own.
    fixed = {"random_state": int(rng.integers(2**31)), "n_jobs": 1}
    unset = template.get_params().keys() - learner.parameters.keys()
    return template.set_params(**{name: value for name, value in fixed.items() if name in unset})


def _as_rows(y: Floats) -> Floats:
    return y[:, None] if y.ndim == 1 else y
