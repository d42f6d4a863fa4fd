"""Sending rows down trees. Whole lists of rows go down together, so that no branch depends on a row."""

import numpy as np

from smallwood.forest.coding import Table
from smallwood.forest.growing import COLUMN, HIGH, LEFT, LOW
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.kernels import kernel

BLOCK = 16_384
"""Rows that go down together: few enough to stay in the processor's cache."""


@kernel
def route(nodes: Ints, ranks: Ints, table: Table, rows: Ints, spare: Ints, ranges: Ints) -> int:
    """Group `rows` by leaf. Writes (leaf, start, end) for each leaf reached, and returns their number.

    Nodes that wait their turn are stacked at the far end of `ranges`. As no two entries share a row or a
    node, it needs no more entries than there are of either.
    """
    codes, offsets, lead = table
    reached = node = start = 0
    end = len(rows)
    top = len(ranges)
    while True:
        left = nodes[node, LEFT]
        if left == 0:
            _write(ranges, reached, node, start, end)
            reached += 1
            if top == len(ranges):
                return reached
            node = ranges[top, 0]
            start = ranges[top, 1]
            end = ranges[top, 2]
            top += 1
            continue

        column = nodes[node, COLUMN]
        low = nodes[node, LOW]
        high = nodes[node, HIGH]
        own = codes[np.uintp(column)]
        if column == lead and start < end and own[rows[start]] >= low:
            middle = _cut_sorted(own, high, rows, start, end)
        elif offsets[column + 1] > offsets[column]:
            middle = _divide(own, (low, high), rows[start:end], spare, ranks[offsets[column] :]) + start
        else:
            middle = _divide(own, (low, high), rows[start:end], spare, None) + start

        if middle == start:
            node = left + 1
            continue
        if middle < end:
            top -= 1
            _write(ranges, top, left + 1, middle, end)
        node = left
        end = middle


@kernel
def _write(ranges: Ints, entry: int, node: int, start: int, end: int) -> None:
    ranges[entry, 0] = node
    ranges[entry, 1] = start
    ranges[entry, 2] = end


@kernel
def _cut_sorted(codes: Ints, high: int, rows: Ints, start: int, end: int) -> int:
    """The position of the first row above `high`."""
    if codes[rows[end - 1]] <= high:
        return end
    if codes[rows[start]] > high:
        return start
    remaining = end - start
    while remaining > 1:
        half = remaining >> 1
        start += half * (codes[rows[np.uintp(start + half)]] <= high)
        remaining -= half
    return start + 1


@kernel
def _divide(codes: Ints, limits: tuple[int, int], rows: Ints, spare: Ints, ranks: Ints | None) -> int:
    """Move the rows that go left to the front, keeping both sides in order, and count them."""
    low = np.uint32(limits[0])
    width = np.uint32(limits[1] - limits[0])
    moved = 0
    for position in range(len(rows)):
        row = rows[position]
        code = codes[row] if ranks is None else ranks[np.uint32(codes[row])]
        rows[np.uintp(position - moved)] = row
        spare[np.uintp(moved)] = row
        moved += int(np.uint32(code - low) > width)
    kept = len(rows) - moved
    right = rows[kept:]
    for position in range(moved):
        right[position] = spare[position]
    return kept


@kernel
def find_leaves(nodes: Ints, ranks: Ints, table: Table, candidates: Ints, leaf_of: Ints) -> None:
    """Find the leaf of each of `candidates` whose `leaf_of` is negative."""
    rows = np.empty(len(candidates), np.uint32)
    count = 0
    for row in candidates:
        rows[np.uintp(count)] = row
        count += leaf_of[row] < 0
    ranges = np.empty((len(nodes), 3), np.int32)
    for reached in range(route(nodes, ranks, table, rows[:count], np.empty_like(rows), ranges)):
        for position in range(ranges[reached, 1], ranges[reached, 2]):
            leaf_of[rows[np.uintp(position)]] = ranges[reached, 0]


@kernel
def sum_leaves(
    trees: tuple[Ints, Ints, Ints], values: Floats, table: Table, span: tuple[int, int], sums: Floats
) -> None:
    """Add the leaf values of a span of rows to `sums` (targets by rows), in the order of the trees."""
    nodes, roots, ranks = trees
    rows = np.empty(BLOCK, np.uint32)
    spare = np.empty(BLOCK, np.uint32)
    ranges = np.empty((BLOCK, 3), np.int32)
    for first in range(span[0], span[1], BLOCK):
        size = min(BLOCK, span[1] - first)
        for tree in range(len(roots) - 1):
            for position in range(size):
                rows[position] = first + position
            own = nodes[roots[tree] : roots[tree + 1]]
            for reached in range(route(own, ranks[tree], table, rows[:size], spare, ranges)):
                for target in range(len(values)):
                    value = values[target, roots[tree] + ranges[reached, 0]]
                    for position in range(ranges[reached, 1], ranges[reached, 2]):
                        sums[target, rows[np.uintp(position)]] += value


@kernel
def tabulate_leaves(trees: tuple[Ints, Ints, Ints], table: Table, leaves: Ints) -> None:
    """Write each row's leaf in each tree into `leaves` (trees by rows)."""
    nodes, roots, ranks = trees
    rows = np.empty(BLOCK, np.uint32)
    spare = np.empty(BLOCK, np.uint32)
    ranges = np.empty((BLOCK, 3), np.int32)
    for first in range(0, leaves.shape[1], BLOCK):
        size = min(BLOCK, leaves.shape[1] - first)
        for tree in range(len(leaves)):
            for position in range(size):
                rows[position] = first + position
            own = nodes[roots[tree] : roots[tree + 1]]
            for reached in range(route(own, ranks[tree], table, rows[:size], spare, ranges)):
                for position in range(ranges[reached, 1], ranges[reached, 2]):
                    leaves[tree, rows[np.uintp(position)]] = ranges[reached, 0]
