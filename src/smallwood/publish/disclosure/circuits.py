"""Many deviations from one Gaussian elimination, which spares most linear programmes."""

from collections.abc import Callable

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.publish.disclosure.deadline import Deadline
from smallwood.publish.disclosure.rules import NOBODY
from smallwood.publish.disclosure.system import Deviation, System

Basis = dict[int, int]
"""Nodes that no other nodes before them can balance, each under the relation that it settles."""

# Longer deviations are left to the solver, so that fill-in can't slow the elimination down.
_LONGEST = 200
# Crossings of three variables take about 10 steps for each entry of the relations. Far more means that the
# relations are dense, and then the solver is faster.
_STEPS_FOR_AN_ENTRY = 40


def eliminate(
    system: System, room: Floats, deadline: Deadline, take: Callable[[Deviation], None] = lambda _: None
) -> Basis:
    """Hand `take` a deviation for each node that can be balanced with nodes that come before it.

    The roomiest nodes come first, so each deviation can go far, and those that a contributor knows come last.
    In a two-way table these are the cycles of a maximum spanning tree.
    """
    movable = np.flatnonzero(room.any(axis=0))
    tightness = -room.min(axis=0)[movable].astype(np.float32)
    order = movable[np.lexsort((tightness, system.sole[movable] != NOBODY))]
    columns = system.relations[:, order]
    # Eliminating the shortest relations first causes the least fill-in.
    lengths = np.bincount(columns.indices, minlength=columns.shape[0])
    by_rank = np.argsort(-lengths, kind="stable")
    rank = np.argsort(by_rank)
    rows = rank[columns.indices].tolist()
    entries = columns.data.tolist()
    starts = columns.indptr.tolist()
    pivots: dict[int, tuple[dict[int, float], Deviation]] = {}
    basis = {}
    steps_left = _STEPS_FOR_AN_ENTRY * len(entries) + 10_000
    for node, start, end in zip(order.tolist(), starts, starts[1:], strict=False):
        deadline.left()
        if steps_left < 0:
            break
        imbalance = dict(zip(rows[start:end], entries[start:end], strict=True))
        deviation = {node: 1.0}
        while imbalance and (row := max(imbalance)) in pivots and len(deviation) <= _LONGEST:
            other_imbalance, other_deviation = pivots[row]
            factor = imbalance[row] / other_imbalance[row]
            steps_left -= len(other_imbalance) + len(other_deviation)
            _subtract(imbalance, other_imbalance, factor)
            _subtract(deviation, other_deviation, factor)
        if not imbalance:
            take(deviation)
        elif len(deviation) <= _LONGEST:
            pivots[row] = imbalance, deviation
            basis[int(by_rank[row])] = node
    return basis


def _subtract(vector: dict[int, float], other: dict[int, float], factor: float) -> None:
    for key, entry in other.items():
        old = vector.get(key, 0.0)
        new = old - factor * entry
        if abs(new) > 1e-9 * abs(old):
            vector[key] = new
        else:
            vector.pop(key, None)
