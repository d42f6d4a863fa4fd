"""Growing one tree on presorted columns. `splits` describes `keys` and `mass`."""

import numpy as np

from smallwood.forest.bags import draw_below
from smallwood.forest.splits import TIED, UNIT, best_cut, has_split, rank_categories
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.kernels import kernel

COLUMN, LOW, HIGH, LEFT = range(4)
"""A node's fields. Codes from LOW to HIGH go to node LEFT, others to LEFT + 1. A leaf's LEFT is 0.

LOW is 0 where gaps go left and 1 where they go right."""

Places = tuple[Ints, Ints]
"""Each unit's node, and whether that is a right child."""


@kernel
def fill_bag(presorted: Ints, offsets: Ints, mass: Floats, keys: Ints, ranks: Ints) -> int:
    """Copy the units that have weight into `keys`, rank their categories, and count them."""
    in_bag = np.empty(len(mass), np.uint8)
    for unit in range(len(mass)):
        in_bag[unit] = mass[unit, 0] > 0
    size = 0
    for column in range(len(presorted)):
        source = presorted[column]
        own = keys[column]
        size = 0
        for position in range(len(source)):
            key = source[position]
            own[np.uintp(size)] = key
            size += in_bag[key & UNIT]
        if offsets[column + 1] > offsets[column]:
            rank_categories(own[:size], mass, ranks[offsets[column] : offsets[column + 1]])
    return size


@kernel
def grow_tree(
    keys: Ints, size: int, mass: Floats, rules: tuple[int, int, np.uint64], node_of: Ints, gains: Floats
) -> Ints:
    """The nodes of a tree on the first `size` keys. Writes those units' leaves and each column's gain."""
    leaf_size, tried, state = rules
    capacity = 2 * (size // leaf_size) + 1
    nodes = np.zeros((capacity, 4), np.int32)
    totals = np.zeros((capacity, mass.shape[1]))
    pending = np.empty((capacity, 3), np.int64)
    columns = np.arange(len(keys))
    spare = np.empty(size, np.int64)
    scratch = np.empty((2, size))
    # A byte for each unit stays in the processor's cache where its node's number would not.
    on_right = np.empty(len(mass), np.uint8)
    places = node_of, on_right

    _assign(keys, 0, (0, size), 0, mass, totals, places)
    pending[0] = 0, 0, size
    count = 1
    waiting = int(size >= 2 * leaf_size)
    while waiting:
        waiting -= 1
        node = pending[waiting, 0]
        start = pending[waiting, 1]
        end = pending[waiting, 2]
        own = totals[node]
        best = _rounding_noise(own)
        column = -1
        first = cut = 0
        for visited in range(len(columns)):
            if visited >= tried and column >= 0:
                break
            state, offset = draw_below(state, len(columns) - visited)
            candidate = columns[visited + offset]
            columns[visited + offset] = columns[visited]
            columns[visited] = candidate
            if not has_split(keys, candidate, start, end, leaf_size):
                continue
            begin = start
            while True:
                span = begin, begin + leaf_size, min(end - 1, end - leaf_size + begin - start)
                if span[1] <= span[2]:
                    gain, position = best_cut(keys, candidate, span, mass, own, scratch)
                    if gain > best * (1 + TIED):
                        best = gain
                        column = candidate
                        first = begin
                        cut = position
                if keys[candidate, begin] >> 32:
                    break
                # Gaps sort first and have been tried on the left. Now start after them.
                while keys[candidate, begin] >> 32 == 0:
                    begin += 1
        if column < 0:
            continue

        left = count
        middle = start + cut - first
        count += 2
        gains[column] += best * own[0]
        if first > start:
            _assign(keys, column, (start, first), left + 1, mass, totals, places)
        _assign(keys, column, (first, cut), left, mass, totals, places)
        _assign(keys, column, (cut, end), left + 1, mass, totals, places)
        # Where the node has no gaps to learn from, later ones follow the heavier child.
        no_gaps = keys[column, start] >> 32 > 0
        lighter = totals[left, 0] * (1 + 1e-9) < totals[left + 1, 0]
        below = keys[column, cut - 1] >> 32
        above = keys[column, cut] >> 32
        nodes[node, COLUMN] = column
        nodes[node, LEFT] = left
        nodes[node, LOW] = first > start or (no_gaps and lighter)
        nodes[node, HIGH] = (below + above) // 2 if below else 0

        before = waiting
        for child, low, high in ((left + 1, middle, end), (left, start, middle)):
            pending[waiting, 0] = child
            pending[waiting, 1] = low
            pending[waiting, 2] = high
            waiting += high - low >= 2 * leaf_size
        if waiting > before:
            for other in range(len(keys)):
                # A column that can't split is left as it is: any part of its range can't split either.
                if (other != column or first > start) and has_split(keys, other, start, end, leaf_size):
                    _partition(keys, other, (start, end), on_right, spare)
    return nodes[:count].copy()


@kernel
def _rounding_noise(totals: Floats) -> float:
    """The gain that rounding alone can produce in a node whose targets are constant."""
    squares = 0.0
    for target in range(1, len(totals)):
        squares += (totals[target] / totals[0]) ** 2
    return 1e-18 * squares


@kernel
def _assign(
    keys: Ints, column: int, span: tuple[int, int], node: int, mass: Floats, totals: Floats, places: Places
) -> None:
    """Put a range of units in a node. Summing afresh keeps light nodes exact beside heavy ones."""
    node_of, on_right = places
    for target in range(1, mass.shape[1]):
        weight = total = 0.0
        for position in range(span[0], span[1]):
            unit = keys[column, np.uintp(position)] & UNIT
            node_of[unit] = node
            on_right[unit] = node % 2 == 0
            weight += mass[unit, 0]
            total += mass[unit, target]
        totals[node, target] += total
        if target == 1:
            totals[node, 0] += weight


@kernel
def _partition(keys: Ints, column: int, span: tuple[int, int], on_right: Ints, spare: Ints) -> None:
    """Move the left child's units to the front, keeping both children sorted."""
    own = keys[column, span[0] : span[1]]
    moved = 0
    for position in range(len(own)):
        key = own[position]
        own[np.uintp(position - moved)] = key
        spare[np.uintp(moved)] = key
        moved += on_right[key & UNIT]
    right = own[len(own) - moved :]
    for position in range(moved):
        right[position] = spare[position]
