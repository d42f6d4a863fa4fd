"""A fitted forest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.forest.coding import Columns, DistinctRows
from smallwood.forest.leaves import leaf_means, out_of_bag_means
from smallwood.forest.routing import sum_leaves
from smallwood.forest.trees import Plan, Trees
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.threads import in_parts


@dataclass(frozen=True)
class Forest:
    """Targets are n values or n rows, and predictions take the same form.

    Several targets share the partitions and the weights. Each prediction is then the same weighted mean
    of each target, so any affine identity between them holds in the predictions too.
    """

    plan: Plan
    trees: Trees
    values: Floats
    """Targets by nodes."""
    weight: Floats
    target_shape: tuple[int, ...]

    @classmethod
    def fit(cls, plan: Plan, y: Floats, weight: Floats, scale: Floats | float = 1.0) -> "Forest":
        """Each target counts in the splits in units of its `scale`."""
        weight = _checked_weight(weight, len(plan.sample))
        trees = Trees.grow(plan, _by_target(y / scale, len(weight)), weight / (weight.max() or 1))
        return cls._on(plan, trees, y, weight)

    def refit_leaves(self, y: Floats, weight: Floats | None = None) -> "Forest":
        """New leaf means on the same partitions and bags."""
        weight = self.weight if weight is None else _checked_weight(weight, len(self.weight))
        return self._on(self.plan, self.trees, y, weight)

    @classmethod
    def _on(cls, plan: Plan, trees: Trees, y: Floats, weight: Floats) -> "Forest":
        targets = _by_target(y, len(weight))
        values = np.empty((len(targets), len(trees.nodes)))

        def fill(part: slice) -> None:
            shape = trees.nodes, trees.roots[part.start :]
            for target, own in zip(targets, values, strict=True):
                leaf_means(shape, trees.leaf_of[part], plan.bags[part], target, weight, own)

        in_parts(fill, len(plan.bags), plan.threads, plan.bags.size)
        return cls(plan, trees, values, weight, y.shape[1:])

    @cached_property
    def out_of_bag(self) -> Floats:
        """Each unit's mean prediction by the trees that did not learn from it."""
        return self._out_of_bag(self.trees.leaf_of)

    def out_of_bag_at(self, columns: Columns) -> Floats:
        """The same, had the units had these covariates."""
        unseen = (self.plan.bags == 0) | (self.weight == 0)
        return self._out_of_bag(self.trees.leaves(columns, unseen, self.plan.threads))

    def _out_of_bag(self, leaf_of: Ints) -> Floats:
        def average(part: slice) -> Floats:
            known = self.trees.roots, leaf_of, self.plan.bags, self.weight
            return np.array([out_of_bag_means(*known, own, (part.start, part.stop)) for own in self.values])

        return self._by_unit(np.hstack(in_parts(average, len(self.weight), self.plan.threads, leaf_of.size)))

    def predict(self, rows: DistinctRows) -> Floats:
        trees = self.trees.nodes, self.trees.roots, self.trees.ranks
        table = rows.columns.codes, rows.columns.offsets, rows.lead
        sums = np.zeros((len(self.values), len(rows.columns)))
        in_parts(
            lambda part: sum_leaves(trees, self.values, table, (part.start, part.stop), sums),
            len(rows.columns),
            self.plan.threads,
            len(rows.columns) * len(self.plan.bags),
        )
        sums /= len(self.plan.bags)
        return self._by_unit(sums.take(rows.row_of_unit, axis=1))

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
