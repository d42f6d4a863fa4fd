"""How many units each stratum gives."""

import numpy as np

from smallwood.numerics.arrays import Floats, Ints


def positions_within(counts: Ints) -> Ints:
    """0, 1, ... within each of the groups laid end to end."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def allocate(n: int, shares: Floats | Ints, least: Ints, most: Ints) -> Ints:
    """n_h = round(c * share_h) held between its bounds, with c such that they sum to n.

    This is Webster's apportionment: the k-th unit of a stratum has priority share / (k - 1/2). No
    stratum's sample shrinks as n grows. Strata of share zero fill up last, in proportion to their size.
    """
    spare = n - int(least.sum())
    room = np.minimum(most - least, spare)
    stratum = np.repeat(np.arange(len(room)), room)
    divisor = least[stratum] + positions_within(room) + 0.5
    order = np.lexsort((-most[stratum] / divisor, -shares[stratum] / divisor))
    return least + np.bincount(stratum[order[:spare]], minlength=len(room))
