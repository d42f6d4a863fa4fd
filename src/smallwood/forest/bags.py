"""Bags: how often each tree sees each unit."""

import numpy as np
from numpy.typing import ArrayLike

from smallwood.numerics.arrays import Ints
from smallwood.numerics.kernels import kernel


def draw_bags(strata: Ints, trees: int, rng: np.random.Generator) -> Ints:
    """Trees by units: each stratum is resampled with replacement to its own size.

    Units that are alone in their stratum would be in every bag, so they are resampled together. A unit
    that is still in every bag is taken out of one, so that each has an out-of-bag prediction.
    """
    _, first_unit, stratum, sizes = np.unique(
        strata, return_index=True, return_inverse=True, return_counts=True
    )
    # Naming a stratum by its first unit makes the draws independent of its label.
    group = np.where(sizes == 1, -1, first_unit)[stratum]
    members = np.argsort(group, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(group[members])) + 1, len(group))
    bags = _resample(members, ends, draw_seeds(trees, rng))
    always_in = np.flatnonzero(bags.min(axis=0))
    if trees > 1:
        bags[rng.permutation(len(always_in)) % trees, always_in] = 0
    return bags


def checked_bags(counts: ArrayLike, units: int) -> Ints:
    """A caller's own bags or training sets, as the kernels need them."""
    counts = np.asarray(counts)
    if counts.ndim != 2 or counts.shape[1] != units or not np.isin(counts, np.arange(256)).all():
        raise ValueError(
            f"Bags need a row for each tree, with a count from 0 to 255 for each of {units} units."
        )
    if len(counts) == 0 or not counts.any(axis=1).all():
        raise ValueError("A forest needs at least one bag, and each bag at least one unit.")
    return np.array(counts, np.uint8, order="C")


def draw_seeds(trees: int, rng: np.random.Generator) -> Ints:
    """One seed for each tree, so that it draws the same numbers on any thread."""
    return rng.integers(2**64, size=trees, dtype=np.uint64)


@kernel
def draw_below(state: np.uint64, limit: int) -> tuple[np.uint64, np.int64]:
    """The next state of a SplitMix64 generator, and a whole number in [0, limit)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, np.int64((bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))


@kernel
def _resample(members: Ints, ends: Ints, seeds: Ints) -> Ints:
    bags = np.zeros((len(seeds), len(members)), np.uint8)
    for tree in range(len(seeds)):
        state = seeds[tree]
        start = 0
        for end in ends:
            for _ in range(start, end):
                state, offset = draw_below(state, end - start)
                bags[tree, np.uintp(members[np.uintp(start + offset)])] += 1
            start = end
    return bags
