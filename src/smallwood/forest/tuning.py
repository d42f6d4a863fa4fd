"""The choice of leaf size."""

from dataclasses import replace

import numpy as np

from smallwood.forest.bags import draw_bags, draw_seeds
from smallwood.forest.core import Forest
from smallwood.forest.trees import Plan
from smallwood.numerics.arrays import Floats, Ints

SMALLEST_LEAF = 3
FEWEST_LEAVES = 6
"""The largest size that is tried goes this many times into the sample, so that a bag can still be split."""
TRIAL_WORK = 120_000
"""Units times trees in a trial forest, which has 8 to 48 trees. A larger sample needs fewer."""
PATIENCE = 2
"""The search ends after this many halvings that bring no gain."""


def choose_leaf_size(plan: Plan, y: Floats, weight: Floats, strata: Ints, rng: np.random.Generator) -> int:
    """The size among 3, 6, 12, ... with the least weighted out-of-bag error, searched from the largest.

    A small trial forest is noisier than the real one, most of all with small leaves. The product of the
    residuals of two independent ones is free of that noise, and their difference measures it. So the
    error is estimated for as many trees as `plan` has.
    """
    trees = int(np.clip(TRIAL_WORK // len(y), 8, 48))
    pair = [replace(plan, bags=draw_bags(strata, trees, rng), seeds=draw_seeds(trees, rng)) for _ in range(2)]
    sizes = [SMALLEST_LEAF]
    while sizes[0] * 2 * FEWEST_LEAVES <= np.count_nonzero(weight):
        sizes.insert(0, sizes[0] * 2)

    best = 0
    least = np.inf
    for step, size in enumerate(sizes):
        first, second = (y - Forest.fit(replace(half, leaf_size=size), y, weight).out_of_bag for half in pair)
        noise = (first - second) ** 2 / 2 * trees / len(plan.bags)
        error = ((first * second + noise).T * weight).sum()
        if error < least - 1e-9 * abs(least) or step == 0:
            best = step
            least = error
        elif step - best >= PATIENCE:
            break
    return sizes[best]
