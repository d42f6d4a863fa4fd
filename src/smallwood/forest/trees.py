"""Growing the partitions of a forest: its trees without their leaf values."""

from dataclasses import dataclass

import numpy as np

from smallwood.forest.coding import Columns, DistinctRows, Presorted
from smallwood.forest.growing import fill_bag, grow_tree
from smallwood.forest.routing import find_leaves, tabulate_leaves
from smallwood.forest.splits import MAX_UNITS, UNIT
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.kernels import kernel
from smallwood.numerics.sorting import stable_order
from smallwood.numerics.threads import in_parts


@dataclass(frozen=True)
class Partitions:
    """The splits of each tree."""

    nodes: Ints
    """All trees' nodes end to end, as `growing` describes them."""
    roots: Ints
    """Where each tree starts, and where the last ends."""
    ranks: Ints
    """Each tree's order of the categories."""
    gains: Floats
    """Trees by columns: the fall in the weighted sum of squares."""

    def __len__(self) -> int:
        return len(self.ranks)

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints]:
        """What the kernels need to send rows down the trees."""
        return self.nodes, self.roots, self.ranks

    def leaves(self, columns: Columns, wanted: Bools, threads: int | None) -> Ints:
        """Trees by units: the leaves of these rows where `wanted` is true, and 0 elsewhere."""
        table = columns.table
        units = stable_order(columns.codes[table[2]]).astype(np.uint32)
        leaf_of = -wanted.astype(np.int32)
        trees = np.split(self.nodes, self.roots[1:-1])

        def find(part: slice) -> None:
            for tree in range(part.start, part.stop):
                find_leaves(trees[tree], self.ranks[tree], table, units, leaf_of[tree])

        in_parts(find, len(trees), threads, leaf_of.size)
        return leaf_of

    def tabulate(self, rows: DistinctRows) -> Ints:
        """Trees by distinct rows: the leaves of a whole frame, in two bytes each where that is enough."""
        short = np.diff(self.roots).max() <= 2**16
        leaves = np.empty((len(self), len(rows.columns)), np.uint16 if short else np.uint32)
        tabulate_leaves(self.arrays, rows.table, leaves)
        return leaves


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

    def grow(self, y: Floats, weight: Floats) -> tuple[Partitions, Ints]:
        """The partitions, and each unit's leaf in each tree.

        `y` is targets by units. Splits minimise the sum of the targets' weighted sums of squares.
        """
        sample = self.sample
        table = sample.columns.table
        _, offsets, lead = table
        centred = y - (y * weight).sum(axis=1, keepdims=True) / (weight.sum() or 1)
        mass = np.ascontiguousarray(np.vstack([weight, centred * weight]).T)
        ranks = np.empty((len(self.bags), offsets[-1]), np.int32)
        leaf_of = np.full(self.bags.shape, -1, np.int32)
        gains = np.zeros((len(self.bags), len(sample.keys)))
        by_lead = (sample.keys[lead] & UNIT).astype(np.uint32)

        def grow_part(part: slice) -> list[Ints]:
            keys = np.empty_like(sample.keys)
            bag_mass = np.empty_like(mass)
            grown = []
            for tree in range(part.start, part.stop):
                _multiply(mass, self.bags[tree], bag_mass)
                size = fill_bag(sample.keys, offsets, bag_mass, keys, ranks[tree])
                rules = int(self.leaf_size), int(self.columns_tried), self.seeds[tree]
                grown.append(grow_tree(keys, size, bag_mass, rules, leaf_of[tree], gains[tree]))
                find_leaves(grown[-1], ranks[tree], table, by_lead, leaf_of[tree])
            return grown

        parts = in_parts(grow_part, len(self.bags), self.threads, self.bags.size * len(sample.keys))
        trees = [nodes for part in parts for nodes in part]
        return Partitions(np.concatenate(trees), np.cumsum([0, *map(len, trees)]), ranks, gains), leaf_of


@kernel
def _multiply(mass: Floats, bag: Ints, product: Floats) -> None:
    for moment in range(mass.shape[1]):
        for unit in range(len(bag)):
            product[unit, moment] = mass[unit, moment] * bag[unit]
