"""A fitted forest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.forest.coding import Columns, DistinctRows
from smallwood.forest.leaves import leaf_means, out_of_bag_means, sum_known_leaves
from smallwood.forest.routing import sum_leaves
from smallwood.forest.trees import Partitions, Plan
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.threads import in_parts


@dataclass(frozen=True)
class Trees:
    """Partitions, and how the training units fall into them."""

    partitions: Partitions
    bags: Ints
    """Trees by units: how often each tree sees each unit."""
    leaf_of: Ints
    """Trees by units: each unit's leaf, counted from the tree's root."""
    threads: int | None = None


@dataclass(frozen=True)
class Forest:
    """Trees with a weighted mean in each leaf. Targets are n values or n rows, and so are predictions.

    Several targets share the partitions and the weights. Each prediction is then the same weighted mean
    of each target, so any affine identity between them holds in the predictions too.
    """

    trees: Trees
    values: Floats
    """Targets by nodes."""
    weight: Floats
    target_shape: tuple[int, ...]

    @classmethod
    def fit(cls, plan: Plan, y: Floats, weight: Floats, scale: Floats | float = 1.0) -> "Forest":
        """Grow the trees. Each target counts in the splits in units of its `scale`."""
        weight = _checked_weight(weight, len(plan.sample))
        partitions, leaf_of = plan.grow(_by_target(y / scale, len(weight)), weight / (weight.max() or 1))
        return cls.on(Trees(partitions, plan.bags, leaf_of, plan.threads), y, weight)

    @classmethod
    def on(cls, trees: Trees, y: Floats, weight: Floats) -> "Forest":
        """Give each leaf of these trees the mean sum(b w y) / sum(b w), where b counts a unit in the bag."""
        weight = _checked_weight(weight, trees.bags.shape[1])
        targets = _by_target(y, len(weight))
        values = np.empty((len(targets), len(trees.partitions.nodes)))

        def fill(part: slice) -> None:
            shape = trees.partitions.nodes, trees.partitions.roots[part.start :]
            for target, own in zip(targets, values, strict=True):
                leaf_means(shape, trees.leaf_of[part], trees.bags[part], target, weight, own)

        in_parts(fill, len(trees.bags), trees.threads, trees.bags.size)
        return cls(trees, values, weight, y.shape[1:])

    @cached_property
    def out_of_bag(self) -> Floats:
        """Each unit's mean prediction by the trees that did not learn from it."""
        return self._out_of_bag(self.trees.leaf_of)

    def out_of_bag_at(self, columns: Columns) -> Floats:
        """The same, had the units had these covariates."""
        unseen = (self.trees.bags == 0) | (self.weight == 0)
        return self._out_of_bag(self.trees.partitions.leaves(columns, unseen, self.trees.threads))

    def predict(self, rows: DistinctRows) -> Floats:
        """Each unit's mean prediction by all trees."""
        partitions = self.trees.partitions
        sums = np.zeros((len(self.values), len(rows.columns)))

        def add(part: slice) -> None:
            sum_leaves(partitions.arrays, self.values, rows.table, (part.start, part.stop), sums)

        in_parts(add, len(rows.columns), self.trees.threads, len(rows.columns) * len(partitions))
        return self._mean(sums, rows.row_of_unit)

    def predict_known(self, leaves: Ints, row_of_unit: Ints) -> Floats:
        """The same for rows whose `leaves` have been found before, by `Partitions.tabulate`."""
        sums = np.zeros((len(self.values), leaves.shape[1]))
        for values, own in zip(self.values, sums, strict=True):
            sum_known_leaves(self.trees.partitions.roots, leaves, values, own)
        return self._mean(sums, row_of_unit)

    def _mean(self, sums: Floats, row_of_unit: Ints) -> Floats:
        sums /= len(self.trees.partitions)
        return self._by_unit(sums.take(row_of_unit, axis=1))

    def _out_of_bag(self, leaf_of: Ints) -> Floats:
        def average(part: slice) -> Floats:
            known = self.trees.partitions.roots, leaf_of, self.trees.bags, self.weight
            return np.array([out_of_bag_means(*known, own, (part.start, part.stop)) for own in self.values])

        return self._by_unit(np.hstack(in_parts(average, len(self.weight), self.trees.threads, leaf_of.size)))

    def _by_unit(self, by_target: Floats) -> Floats:
        return by_target.T.reshape(by_target.shape[1], *self.target_shape)


def _by_target(y: Floats, units: int) -> Floats:
    if len(y) != units or not np.isfinite(y).all():
        raise ValueError("A forest needs a finite target for each unit.")
    return np.array(y.reshape(units, -1).T, dtype=float, order="C")


def _checked_weight(weight: Floats, units: int) -> Floats:
    weight = np.array(weight, dtype=float)
    if weight.shape != (units,) or not (np.isfinite(weight) & (weight >= 0)).all():
        raise ValueError("A forest needs a finite, non-negative weight for each unit.")
    return weight
