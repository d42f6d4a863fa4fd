"""The survey forest as a learner."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smallwood.forest.bags import draw_bags, draw_seeds
from smallwood.forest.coding import Columns, DistinctRows, Presorted
from smallwood.forest.core import Forest
from smallwood.forest.trees import Plan
from smallwood.forest.tuning import choose_leaf_size
from smallwood.models.learners.interface import Training, features_of
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Population

if TYPE_CHECKING:
    from smallwood.models.learners.settings import Learner

SINGLE_TREE_LEAF_SIZE = 5


@dataclass(frozen=True)
class BaggedTrees:
    training: Training
    forest: Forest
    with_domain: bool

    @classmethod
    def fit(cls, learner: "Learner", training: Training, rng: np.random.Generator) -> "BaggedTrees":
        y, weight, strata = training.y, training.weight, training.groups
        coded = training.population.derived(_coded, learner.domain_as_covariate)
        bags = draw_bags(strata, learner.trees, rng)
        plan = _plan(learner, Presorted.of(coded.units(training.rows)), bags, rng)
        scale = _spread(y, weight)
        if learner.leaf_size is None:
            plan = replace(plan, leaf_size=choose_leaf_size(plan, y / scale, weight, strata, rng))
        return cls(training, Forest.fit(plan, y, weight, scale), learner.domain_as_covariate)

    @property
    def features(self) -> dict[str, pd.Series]:
        return features_of(self.training.population, self.with_domain)

    @property
    def leaf_size(self) -> int:
        return self.forest.plan.leaf_size

    @property
    def out_of_bag(self) -> Floats:
        return self.forest.out_of_bag

    def predict(self) -> Floats:
        prediction = self.forest.predict(self._population)
        prediction[self.training.rows] = self.out_of_bag
        return prediction

    def refit(self, y: Floats, weight: Floats | None = None, keep_partitions: bool = True) -> "BaggedTrees":
        weight = self.training.weight if weight is None else weight
        if keep_partitions:
            forest = self.forest.refit_leaves(y, weight)
        else:
            forest = Forest.fit(self.forest.plan, y, weight, _spread(y, weight))
        return replace(self, training=replace(self.training, y=y, weight=weight), forest=forest)

    def out_of_bag_with(self, column: int, donors: Ints) -> Floats:
        return self.forest.out_of_bag_at(self._mixed(self.training.rows, column, donors))

    def predict_with(self, units: Ints, column: int, donors: Ints) -> Floats:
        return self.forest.predict(DistinctRows.of(self._mixed(units, column, donors)))

    @property
    def _population(self) -> DistinctRows:
        return self.training.population.derived(_coded, self.with_domain)

    def _mixed(self, units: Ints, column: int, donors: Ints) -> Columns:
        columns = self._population.units(units)
        columns.codes[column] = self._population.units(donors).codes[column]
        return columns


class SingleTrees:
    def __init__(self, learner: "Learner", population: Population, rows: Ints) -> None:
        self.learner = learner
        self.population = population.derived(_coded, learner.domain_as_covariate)
        self.sample = self.population.units(rows)

    def predict(self, chosen: Ints, y: Floats, weight: Floats, rng: np.random.Generator) -> Floats:
        if len(y) == 0:
            return np.zeros((len(self.population.row_of_unit), *y.shape[1:]))
        own = Presorted.of(self.sample.take(chosen))
        plan = replace(_plan(self.learner, own, np.ones((1, len(own)), np.uint8), rng), threads=1)
        return Forest.fit(plan, y, weight, _spread(y, weight)).predict(self.population)


def _coded(population: Population, with_domain: bool) -> DistinctRows:
    features = features_of(population, with_domain)
    return DistinctRows.of(Columns.of(features.values(), (len(features), len(population))))


def _plan(learner: "Learner", sample: Presorted, bags: Ints, rng: np.random.Generator) -> Plan:
    tried = max(1, round(learner.max_features * len(sample.keys)))
    return Plan(sample, bags, draw_seeds(len(bags), rng), learner.leaf_size or SINGLE_TREE_LEAF_SIZE, tried)


def _spread(y: Floats, weight: Floats) -> Floats | float:
    """Each of several targets' standard deviation, so that they count alike in the splits."""
    if y.ndim == 1 or not weight.any():
        return 1.0
    mean = np.average(y, axis=0, weights=weight)
    spread = np.sqrt(np.average((y - mean) ** 2, axis=0, weights=weight))
    return np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)
