"""The partitions of a forest: its trees without their leaf values."""

from dataclasses import dataclass

import numpy as np

from smallwood.forest.coding import Columns, Presorted
from smallwood.forest.growing import fill_bag, grow_tree
from smallwood.forest.routing import Table, find_leaves
from smallwood.forest.splits import MAX_UNITS, UNIT
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.kernels import kernel
from smallwood.numerics.sorting import stable_order
from smallwood.numerics.threads import in_parts


@dataclass(frozen=True)
class Plan:
    """All that decides a forest apart from the targets and weights, so that refits differ by those alone."""

    sample: Presorted
    bags: Ints
    """Trees by units, uint8."""
    seeds: Ints
    """One uint64 for each tree, for the order in which it tries the columns."""
    leaf_size: int
    """The fewest distinct units of the bag that a leaf may hold."""
    columns_tried: int
    threads: int | None = None

    def __post_init__(self) -> None:
        if len(self.sample) > MAX_UNITS:
            raise ValueError(f"A forest learns from at most {MAX_UNITS:,} units, not {len(self.sample):,}.")
        # The kernels check no bounds.
        if self.bags.shape != (len(self.seeds), len(self.sample)) or self.leaf_size < 1:
            raise ValueError("A forest needs a seed and a bag over all units for each tree, and a leaf size.")


@dataclass(frozen=True)
class Trees:
    nodes: Ints
    """All trees' nodes end to end, as `growing` describes them."""
    roots: Ints
    """Where each tree starts, and where the last ends."""
    ranks: Ints
    """Each tree's order of the categories."""
    leaf_of: Ints
    """Trees by units: each unit's leaf, counted from the tree's root."""
    gains: Floats
    """Trees by columns: the fall in the weighted sum of squares."""

    @classmethod
    def grow(cls, plan: Plan, y: Floats, weight: Floats) -> "Trees":
        """`y` is targets by units. Splits minimise the sum of the targets' weighted sums of squares."""
        sample, count = plan.sample, len(plan.bags)
        offsets = sample.columns.offsets
        centred = y - (y * weight).sum(axis=1, keepdims=True) / (weight.sum() or 1)
        mass = np.ascontiguousarray(np.vstack([weight, centred * weight]).T)
        ranks = np.empty((count, offsets[-1]), np.int32)
        leaf_of = np.full(plan.bags.shape, -1, np.int32)
        gains = np.zeros((count, len(sample.keys)))
        table = _table(sample.columns)
        by_lead = (sample.keys[table[2]] & UNIT).astype(np.uint32)

        def grow_part(part: slice) -> list[Ints]:
            keys, bag_mass, grown = np.empty_like(sample.keys), np.empty_like(mass), []
            for tree in range(part.start, part.stop):
                _multiply(mass, plan.bags[tree], bag_mass)
                size = fill_bag(sample.keys, offsets, bag_mass, keys, ranks[tree])
                rules = int(plan.leaf_size), int(plan.columns_tried), plan.seeds[tree]
                grown.append(grow_tree(keys, size, bag_mass, rules, leaf_of[tree], gains[tree]))
                find_leaves(grown[-1], ranks[tree], table, by_lead, leaf_of[tree])
            return grown

        parts = in_parts(grow_part, count, plan.threads, plan.bags.size * len(sample.keys))
        trees = [nodes for part in parts for nodes in part]
        return cls(np.concatenate(trees), np.cumsum([0, *map(len, trees)]), ranks, leaf_of, gains)

    def leaves(self, columns: Columns, wanted: Bools, threads: int | None) -> Ints:
        """Trees by units: the leaves of other rows where `wanted` is true, and 0 elsewhere."""
        table = _table(columns)
        units = stable_order(columns.codes[table[2]]).astype(np.uint32)
        leaf_of, trees = -wanted.astype(np.int32), np.split(self.nodes, self.roots[1:-1])

        def find(part: slice) -> None:
            for tree in range(part.start, part.stop):
                find_leaves(trees[tree], self.ranks[tree], table, units, leaf_of[tree])

        in_parts(find, len(trees), threads, leaf_of.size)
        return leaf_of


def _table(columns: Columns) -> Table:
    return columns.codes, columns.offsets, columns.lead


@kernel
def _multiply(mass: Floats, bag: Ints, product: Floats) -> None:
    for moment in range(mass.shape[1]):
        for unit in range(len(bag)):
            product[unit, moment] = mass[unit, moment] * bag[unit]
