"""The search for a node's best split on one column.

A node is a range of `keys`, in which each column holds the node's units as sorted `code << 32 | unit`.
`mass` has a row for each unit: its weight, then its weight times each target. Indices are cast to
unsigned so that Numba leaves out its test for negative ones.
"""

import numpy as np

from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.kernels import kernel

UNIT = 0xFFFFFFFF
POSITION = 0xFFFFFF
"""The low bits of a gain, which give way to its position. Gains that differ only there count as tied."""
MAX_UNITS = POSITION
TIED = 1e-7
"""Gains this close differ by rounding, which must not decide a split."""


@kernel
def has_split(keys: Ints, column: int, start: int, end: int, leaf_size: int) -> bool:
    """Whether the column might split this node or any node below it."""
    margin = leaf_size - 1 if keys[column, start] >> 32 else 0
    return keys[column, start + margin] >> 32 != keys[column, end - 1 - margin] >> 32


@kernel
def best_cut(
    keys: Ints, column: int, span: tuple[int, int, int], mass: Floats, totals: Floats, scratch: Floats
) -> tuple[float, int]:
    """The best left child `keys[column, first:cut]` with `lowest <= cut <= highest`, and its gain.

    The gain is the fall in the weighted sum of squares, over the node's weight W. It is D^2 / (w (W - w)) for
    a left child of weight w, whose weighted deviations from the node's mean sum to D. The running sums go to
    `scratch` first: a short loop hides the wait for scattered units, and the next one is vectorised.
    """
    first, lowest, highest = span
    total = totals[0]
    for target in range(1, len(totals)):
        mean = totals[target] / total
        weight = deviation = 0.0
        for position in range(first, highest):
            at = np.uintp(position)
            unit = keys[column, at] & UNIT
            weight += mass[unit, 0]
            deviation += mass[unit, target] - mean * mass[unit, 0]
            scratch[0, at] = weight
            scratch[1, at] = deviation * deviation + scratch[1, at] if target > 1 else deviation * deviation

    # Without the margin, rounding could leave a light right child with no weight and an infinite gain.
    padded = total * (1 + 1e-11)
    best = 0
    for position in range(lowest - 1, highest):
        at = np.uintp(position)
        gain = scratch[1, at] / (scratch[0, at] * (padded - scratch[0, at]))
        value_ends = keys[column, at + np.uintp(1)] > keys[column, at] | UNIT
        # Positive floats sort like their bits, so one integer maximum finds both gain and position.
        best = max(best, value_ends * (int(np.float64(gain).view(np.int64)) & ~POSITION | position))
    return np.int64(best & ~POSITION).view(np.float64), (best & POSITION) + 1


@kernel
def rank_categories(keys: Ints, mass: Floats, ranks: Ints) -> None:
    """Rank one column's categories by their mean in the bag, and recode and sort `keys` to match.

    For one target, the best split of the categories is then a cut of that order (Fisher 1958). Of several
    targets, the one that the column explains best decides. A category that is not in the bag gets the
    bag's mean. A gap is a category like any other, so ranks start at 1.
    """
    sums = np.zeros((len(ranks), mass.shape[1]))
    totals = np.zeros(mass.shape[1])
    starts = np.zeros(len(ranks) + 1, np.int64)
    for key in keys:
        starts[np.uintp((key >> 32) + 1)] += 1
    for category in range(len(ranks)):
        starts[category + 1] += starts[category]
    for moment in range(mass.shape[1]):
        total = 0.0
        for category in range(len(ranks)):
            own = 0.0
            for key in keys[starts[category] : starts[category + 1]]:
                own += mass[key & UNIT, moment]
                total += mass[key & UNIT, moment]
            sums[category, moment] = own
        totals[moment] = total

    means = np.zeros(len(ranks), np.float32)
    most_explained = -1.0
    for target in range(1, mass.shape[1]):
        # Single precision keeps equal means tied, whatever their rounding errors.
        candidates = np.zeros(len(ranks), np.float32)
        explained = 0.0
        for category in range(len(ranks)):
            if sums[category, 0] > 0:
                deviation = sums[category, target] / sums[category, 0] - totals[target] / totals[0]
                candidates[category] = deviation
                explained += sums[category, 0] * deviation**2
        if explained > most_explained * (1 + 1e-6):
            means = candidates
            most_explained = explained

    original = keys.copy()
    position = 0
    for rank, category in enumerate(np.argsort(means, kind="mergesort")):
        ranks[category] = rank + 1
        for key in original[starts[category] : starts[category + 1]]:
            keys[np.uintp(position)] = (rank + 1) << 32 | key & UNIT
            position += 1
