"""The survey forest as a learner."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.forest.bags import draw_bags, draw_seeds
from smallwood.forest.coding import Columns, DistinctRows, Presorted
from smallwood.forest.core import Forest, Trees
from smallwood.forest.trees import Plan
from smallwood.forest.tuning import choose_leaf_size
from smallwood.models.learners.interface import Training, features_of, is_large
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.data import Population

SINGLE_TREE_LEAF_SIZE = 5
"""The usual size for regression trees. A single tree has no out-of-bag error by which to choose one."""
MOST_KEPT_TREES = 64
"""A kept tree takes two bytes for each unit of the frame, so larger forests are grown in each refit."""
WEAK = 0.1
"""Only a forest that explains less of its target's variance is kept. Trees that were grown on other noise
smooth in another way, and under a strong forest that moved the errors of some domains by half."""


@dataclass(frozen=True)
class KeptTrees:
    """One refit's partitions and bags, on which the next refits compute only leaf means."""

    trees: Trees
    rows: Ints
    frame: DistinctRows

    @cached_property
    def leaves(self) -> Ints:
        """Trees by distinct rows. The frame goes down the trees once for all of those refits."""
        return self.trees.partitions.tabulate(self.frame)


@dataclass(frozen=True)
class Bagging:
    """The forest's settings, as `Learner` describes them."""

    trees: int
    leaf_size: int | None
    max_features: float
    with_domain: bool
    is_refit: bool
    kept: KeptTrees | None
    """An earlier refit's, to use in place of growing trees."""

    def fit(self, training: Training, rng: np.random.Generator) -> "BaggedTrees":
        """Draw the bags, choose the leaf size unless it is given, and fit the forest."""
        y = training.y
        weight = training.weight
        if self.kept and np.array_equal(self.kept.rows, training.rows):
            return BaggedTrees(self, training, Forest.on(self.kept.trees, y, weight))
        coded = training.population.derived(_coded, self.with_domain)
        bags = draw_bags(training.groups, self.trees, rng)
        plan = self.plan(Presorted.of(coded.units(training.rows)), bags, rng)
        scale = _spread(y, weight)
        if self.leaf_size is None:
            plan = replace(plan, leaf_size=choose_leaf_size(plan, y / scale, weight, training.groups, rng))
        return BaggedTrees(self, training, Forest.fit(plan, y, weight, scale), plan)

    def singles(self, population: Population, rows: Ints) -> "SingleTrees":
        """A source of single trees on parts of the sample `rows`."""
        coded = population.derived(_coded, self.with_domain)
        return SingleTrees(self, coded, coded.units(rows))

    def plan(self, sample: Presorted, bags: Ints, rng: np.random.Generator) -> Plan:
        """A tree for each of these bags."""
        tried = max(1, round(self.max_features * len(sample.keys)))
        return Plan(sample, bags, draw_seeds(len(bags), rng), self.leaf_size or SINGLE_TREE_LEAF_SIZE, tried)


@dataclass(frozen=True)
class BaggedTrees:
    """The survey forest as an `Ensemble`."""

    settings: Bagging
    training: Training
    forest: Forest
    plan: Plan | None = None
    """None where the partitions are kept from another fit."""

    @property
    def features(self) -> dict[str, pd.Series]:
        """See `Ensemble.features`."""
        return features_of(self.training.population, self.settings.with_domain)

    @property
    def leaf_size(self) -> int | None:
        """See `Ensemble.leaf_size`."""
        return (self.plan or self.settings).leaf_size

    @property
    def out_of_bag(self) -> Floats:
        """See `Ensemble.out_of_bag`."""
        return self.forest.out_of_bag

    def predict(self) -> Floats:
        """See `Ensemble.predict`."""
        if self.kept:
            prediction = self.forest.predict_known(self.kept.leaves, self._population.row_of_unit)
        else:
            prediction = self.forest.predict(self._population)
        prediction[self.training.rows] = self.out_of_bag
        return prediction

    def refit(self, y: Floats, weight: Floats | None = None, keep_partitions: bool = True) -> "BaggedTrees":
        """See `Ensemble.refit`."""
        weight = self.training.weight if weight is None else weight
        if keep_partitions or self.plan is None:
            forest = Forest.on(self.forest.trees, y, weight)
        else:
            forest = Forest.fit(self.plan, y, weight, _spread(y, weight))
        return replace(self, training=replace(self.training, y=y, weight=weight), forest=forest)

    @cached_property
    def kept(self) -> KeptTrees | None:
        """See `Ensemble.kept`."""
        if self.plan is None:
            return self.settings.kept
        training = self.training
        affordable = self.settings.trees <= MOST_KEPT_TREES and is_large(training.population)
        if self.settings.is_refit and affordable and _explained(training, self.out_of_bag) < WEAK:
            return KeptTrees(self.forest.trees, training.rows, self._population)
        return None

    def out_of_bag_with(self, column: int, donors: Ints) -> Floats:
        """See `Ensemble.out_of_bag_with`."""
        return self.forest.out_of_bag_at(self._mixed(self.training.rows, column, donors))

    def predict_with(self, units: Ints, column: int, donors: Ints) -> Floats:
        """See `Ensemble.predict_with`."""
        return self.forest.predict(DistinctRows.of(self._mixed(units, column, donors)))

    @property
    def _population(self) -> DistinctRows:
        return self.training.population.derived(_coded, self.settings.with_domain)

    def _mixed(self, units: Ints, column: int, donors: Ints) -> Columns:
        columns = self._population.units(units)
        columns.codes[column] = self._population.units(donors).codes[column]
        return columns


@dataclass(frozen=True)
class SingleTrees:
    """Trees that each learn from one part of the sample, without bagging."""

    settings: Bagging
    population: DistinctRows
    sample: Columns

    def predict(self, chosen: Ints, y: Floats, weight: Floats, rng: np.random.Generator) -> Floats:
        """See `Singles.predict`."""
        if len(y) == 0:
            return np.zeros((len(self.population.row_of_unit), *y.shape[1:]))
        own = Presorted.of(self.sample.take(chosen))
        plan = replace(self.settings.plan(own, np.ones((1, len(own)), np.uint8), rng), threads=1)
        return Forest.fit(plan, y, weight, _spread(y, weight)).predict(self.population)


def _coded(population: Population, with_domain: bool) -> DistinctRows:
    features = features_of(population, with_domain)
    return DistinctRows.of(Columns.of(features.values(), (len(features), len(population))))


def _explained(training: Training, out_of_bag: Floats) -> float:
    """The squared weighted correlation of one target with its out-of-bag predictions."""
    if not training.weight.any():
        return 0.0
    moments = np.cov(training.y, out_of_bag, aweights=training.weight, ddof=0)
    return float(divide(moments[0, 1] ** 2, moments[0, 0] * moments[1, 1]))


def _spread(y: Floats, weight: Floats) -> Floats | float:
    """Each of several targets' standard deviation, so that they count alike in the splits."""
    if y.ndim == 1 or not weight.any():
        return 1.0
    mean = np.average(y, axis=0, weights=weight)
    spread = np.sqrt(np.average((y - mean) ** 2, axis=0, weights=weight))
    return np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)
