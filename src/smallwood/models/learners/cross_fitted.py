"""Any scikit-learn regressor as a learner."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from smallwood.models.learners.interface import Training, features_of
from smallwood.models.learners.regressors import FittedRegressor, Matrix, build_regressor
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Population


@dataclass(frozen=True)
class CrossFitting:
    """A regressor's settings, as `Learner` describes them."""

    regressor: str
    parameters: dict[str, Any]
    folds: int
    with_domain: bool

    def fit(self, training: Training, rng: np.random.Generator) -> "CrossFitted":
        """Draw the folds. The regressors are fitted when they are first needed."""
        # Dealing out the shuffled units stratum by stratum spreads each stratum evenly over the folds.
        order = np.lexsort((rng.random(len(training.rows)), pd.factorize(training.groups)[0]))
        return CrossFitted(training, self.template(rng), np.argsort(order) % self.folds, self.with_domain)

    def singles(self, population: Population, rows: Ints) -> "SingleRegressors":
        """A source of single regressors on parts of the sample `rows`."""
        matrix = population.derived(Matrix, self.with_domain)
        return SingleRegressors(self, matrix, matrix.rows(rows))

    def template(self, rng: np.random.Generator) -> BaseEstimator:
        """The unfitted regressor, with a seed."""
        template = build_regressor(self.regressor, self.parameters)
        # Threads of the regressor's own would oversubscribe the job and sum in an order of their own.
        fixed = {"random_state": int(rng.integers(2**31)), "n_jobs": 1}
        unset = template.get_params().keys() - self.parameters.keys()
        return template.set_params(**{name: value for name, value in fixed.items() if name in unset})


@dataclass(frozen=True)
class CrossFitted:
    """A regressor fitted once without each fold. Units outside the sample get the mean of these fits."""

    training: Training
    template: BaseEstimator
    fold: Ints
    with_domain: bool
    leaf_size: None = None
    kept: None = None

    @property
    def features(self) -> dict[str, pd.Series]:
        """See `Ensemble.features`."""
        return features_of(self.training.population, self.with_domain)

    @cached_property
    def out_of_bag(self) -> Floats:
        """See `Ensemble.out_of_bag`."""
        return self._held_out(self._matrix.rows(self.training.rows))

    def predict(self) -> Floats:
        """See `Ensemble.predict`."""
        prediction = np.concatenate([self._mean(self._matrix.rows(units)) for units in self._matrix.chunks()])
        prediction[self.training.rows] = self.out_of_bag
        return prediction

    def refit(self, y: Floats, weight: Floats | None = None, keep_partitions: bool = True) -> "CrossFitted":
        """See `Ensemble.refit`."""
        weight = self.training.weight if weight is None else weight
        return replace(self, training=replace(self.training, y=y, weight=weight))

    def out_of_bag_with(self, column: int, donors: Ints) -> Floats:
        """See `Ensemble.out_of_bag_with`."""
        return self._held_out(self._matrix.rows(self.training.rows, column, donors))

    def predict_with(self, units: Ints, column: int, donors: Ints) -> Floats:
        """See `Ensemble.predict_with`."""
        return self._mean(self._matrix.rows(units, column, donors))

    @property
    def _matrix(self) -> Matrix:
        return self.training.population.derived(Matrix, self.with_domain)

    @cached_property
    def _fits(self) -> list[FittedRegressor]:
        x = self._matrix.rows(self.training.rows)
        y = _as_rows(self.training.y)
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


@dataclass(frozen=True)
class SingleRegressors:
    """Regressors that each learn from one part of the sample."""

    settings: CrossFitting
    matrix: Matrix
    x: Floats

    def predict(self, chosen: Ints, y: Floats, weight: Floats, rng: np.random.Generator) -> Floats:
        """See `Singles.predict`."""
        fitted = FittedRegressor.fit(self.settings.template(rng), self.x[chosen], _as_rows(y), weight)
        prediction = np.concatenate(
            [fitted.predict(self.matrix.rows(units)) for units in self.matrix.chunks()]
        )
        return prediction.reshape(len(prediction), *y.shape[1:])


def _as_rows(y: Floats) -> Floats:
    return y[:, None] if y.ndim == 1 else y
