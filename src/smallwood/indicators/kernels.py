"""Passes over units in ascending order of value, which serve all domains of a breakdown at once."""

import numpy as np

from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.kernels import kernel


def warm() -> None:
    """Compile and cache the kernels."""
    values = np.ones(1)
    code = np.zeros(1, np.int32)
    first_reaching(values, values, code, values)
    pair_differences(values, values, code, 1)


@kernel
def first_reaching(values: Floats, weight: Floats, code: Ints, needed: Floats) -> Floats:
    """In each domain, the value at which the cumulative weight reaches `needed`."""
    found = np.full(len(needed), np.nan)
    passed = np.zeros(len(needed))
    for unit in range(len(values)):
        domain = code[unit]
        if passed[domain] < needed[domain] or passed[domain] == 0:
            found[domain] = values[unit]
            passed[domain] += weight[unit]
    return found


@kernel
def pair_differences(values: Floats, weight: Floats, code: Ints, n_domains: int) -> Floats:
    """In each domain, the weighted sum over unordered pairs of units of their absolute difference."""
    passed = np.zeros(n_domains)
    last = np.zeros(n_domains)
    distance = np.zeros(n_domains)
    sums = np.zeros(n_domains)
    for unit in range(len(values)):
        domain = code[unit]
        # Summing the gaps between neighbours adds only terms that are not negative, so nothing cancels.
        distance[domain] += passed[domain] * (values[unit] - last[domain])
        sums[domain] += weight[unit] * distance[domain]
        passed[domain] += weight[unit]
        last[domain] = values[unit]
    return sums
