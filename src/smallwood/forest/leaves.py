"""Leaf means and out-of-bag predictions on given partitions."""

import numpy as np

from smallwood.forest.growing import LEFT
from smallwood.forest.routing import BLOCK
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.kernels import kernel


@kernel
def leaf_means(
    trees: tuple[Ints, Ints], leaf_of: Ints, bags: Ints, y: Floats, weight: Floats, values: Floats
) -> None:
    """Write one target's weighted mean in each node. A node with no weight takes its parent's."""
    nodes, roots = trees
    for tree in range(len(bags)):
        root = roots[tree]
        count = roots[tree + 1] - root
        sums = np.zeros((count, 2))
        for unit in range(len(y)):
            leaf = np.uint32(leaf_of[tree, unit])
            mass = bags[tree, unit] * weight[unit]
            sums[leaf, 0] += mass
            sums[leaf, 1] += mass * y[unit]
        for node in range(count - 1, -1, -1):
            left = nodes[root + node, LEFT]
            if left:
                sums[node, 0] = sums[left, 0] + sums[left + 1, 0]
                sums[node, 1] = sums[left, 1] + sums[left + 1, 1]
        # An empty bag leaves nothing to learn from. The plain mean at least keeps identities between targets.
        values[root] = sums[0, 1] / sums[0, 0] if sums[0, 0] > 0 else y.mean()
        for node in range(count):
            left = nodes[root + node, LEFT]
            for child in range(left, left + 2 if left else 0):
                filled = sums[child, 0] > 0
                values[root + child] = sums[child, 1] / sums[child, 0] if filled else values[root + node]


@kernel
def out_of_bag_means(
    roots: Ints, leaf_of: Ints, bags: Ints, weight: Floats, values: Floats, span: tuple[int, int]
) -> Floats:
    """For a span of units, the mean over the trees that did not learn from each. NaN where all did."""
    first = span[0]
    size = span[1] - first
    sums = np.zeros(size)
    counts = np.zeros(size)
    for tree in range(len(bags)):
        root = roots[tree]
        for position in range(size):
            unit = np.uintp(first + position)
            unseen = (bags[tree, unit] == 0) | (weight[unit] == 0)
            sums[position] += unseen * values[np.uintp(root + leaf_of[tree, unit])]
            counts[position] += unseen
    return sums / counts


@kernel
def sum_known_leaves(roots: Ints, leaves: Ints, values: Floats, sums: Floats) -> None:
    """Add to each row's sum the values of its `leaves` (trees by rows), in the order of the trees."""
    for first in range(0, len(sums), BLOCK):
        block = sums[first : first + BLOCK]
        for tree in range(len(leaves)):
            own = values[roots[tree] :]
            reached = leaves[tree, first : first + BLOCK]
            for row in range(len(block)):
                block[row] += own[reached[row]]
