"""Orders and ranks of long columns. NumPy sorts integers several times faster than it finds an order."""

import numpy as np

from smallwood.numerics.arrays import Floats, Ints


def stable_order(values: Floats | Ints) -> Ints:
    """What `np.argsort(values, kind="stable")` gives, for values without NaN."""
    return _sorted(values)[0]


def dense_ranks(values: Floats | Ints) -> Ints:
    """0 for the least value, 1 for the next, and so on. There must be no NaN."""
    order, ordered = _sorted(values)
    ranks = np.zeros(len(values), np.intp)
    ranks[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    return ranks


def _sorted(values: Floats | Ints) -> tuple[Ints, Floats | Ints]:
    # Each value's position takes the place of its last bits.
    position = (1 << len(values).bit_length()) - 1
    keys = np.add(values, 0.0, dtype=float).view(np.int64)  # Adding zero turns -0.0 into 0.0.
    keys ^= (keys >> 63) & np.iinfo(np.int64).max  # Negative floats sort against their bits.
    keys &= ~position
    keys |= np.arange(len(values))
    keys.sort()
    keys &= position
    ordered = values[keys]
    if (ordered[1:] >= ordered[:-1]).all():
        return keys, ordered
    # Some differ in those last bits alone. A merge sort is quick on what is nearly in order.
    mended = np.argsort(ordered, kind="stable")
    return keys[mended], ordered[mended]
