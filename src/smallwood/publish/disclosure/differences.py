"""The p% rule for the difference between two releases.

The difference is the sum of the units' changes. Where one answer's change makes up nearly all of it, and
the old or the new answer is small beside the other, the difference is that other answer.
"""

from typing import NamedTuple

import numpy as np

from smallwood.numerics.arrays import Floats, Ints
from smallwood.publish.disclosure.layout import Layout
from smallwood.publish.disclosure.measures import Units
from smallwood.publish.disclosure.rules import NOBODY, SAFETY, contributions, largest_of


class Differences(NamedTuple):
    """The verdict on each node."""

    protection: Floats
    """p% of the answer that the difference would give away, or zero."""
    at_risk: Ints
    """Whose answer that is."""
    sole: Ints
    """The only contributor whose answer changed, and who so knows the difference, or `NOBODY`."""


def assess_differences(layout: Layout, new: Units, old: Units, departed: Floats, p: float) -> Differences:
    """Apply the rule to each node.

    `old` has the units of `new`, with NaN for one that has joined. `departed` holds the answers of units
    that have left. An answer v of one of a node's two largest changers is given away if the difference D,
    or D less the other's change, is within p% of v, and all further answers changed by under p% of v.
    """
    change = np.nan_to_num(new.value - old.value)
    difference = layout.members @ np.bincount(layout.atom, change)
    rows = np.flatnonzero((new.observed | old.observed) & (change != 0))
    # After a merger, one unit's answer grows by exactly what another's was.
    vanished = np.concatenate([departed, old.value[old.observed & (new.value == 0)]])
    taken_over = np.isin(change[rows].astype(np.float32), vanished.astype(np.float32))
    columns = [change[rows], *((units.value * units.observed)[rows] for units in (old, new))]
    columns.append(change[rows] * taken_over)

    holding = layout.members[:, layout.atom[rows]].tocoo()
    entries = [column[holding.col] for column in columns]
    node, contributor, sums = contributions(holding.row, new.contributor[rows][holding.col], entries)
    top, position = largest_of(node, np.abs(sums[0]), layout.n_nodes, 2)
    further = np.bincount(node, np.abs(sums[0]), layout.n_nodes) - top.sum(axis=0)
    changes, *answers = (np.append(column, 0)[position] for column in sums)

    size = np.abs(answers)
    near = p / 100 * size
    gaps = [np.abs(np.abs(seen) - size) for seen in (difference, difference - changes[::-1])]
    given_away = (np.minimum(*gaps) < SAFETY * near) & (further < near)
    protection = SAFETY * (near * given_away).max(axis=0)
    first, second = np.append(contributor, NOBODY)[position]
    return Differences(
        protection=protection.max(axis=0),
        at_risk=np.choose(protection.argmax(axis=0), [first, second]),
        sole=np.where(second == NOBODY, first, NOBODY),
    )
