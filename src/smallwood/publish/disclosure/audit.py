"""The audit: plain multiplication checks the search's witnesses, so nothing rests on the solver's word.

For each unsafe node, direction and attacker there must be other values of all nodes that agree with
everything the attacker knows, and in which the node is off by its protection level.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.disclosure.circuits import eliminate
from smallwood.publish.disclosure.deadline import Deadline
from smallwood.publish.disclosure.programme import Programme
from smallwood.publish.disclosure.proofs import TOLERANCE, Witness, as_matrix
from smallwood.publish.disclosure.rules import NOBODY
from smallwood.publish.disclosure.system import OUTSIDER, UP, Need, System
from smallwood.publish.release import AuditError


@dataclass(frozen=True)
class Verdict:
    """What the audit has proven."""

    reach: Floats
    """2 by nodes: an outsider's range for an unsafe node extends at least this far down and up."""
    failed: Bools
    """The nodes that the figures would give away."""
    exposed: Bools
    """The nodes that are given away even if nothing more is published."""


def audit(
    system: System, published: Bools, witnesses: Mapping[Need, Sequence[Witness]], deadline: Deadline
) -> Verdict:
    """`published` marks the cells, by measure, whose value a reader would get."""
    distinct = {id(witness): witness for found in witnesses.values() for witness in found}
    if distinct:
        _check(list(distinct.values()), system, system.room_with(system.total(published) > 0))
    sole = system.sole.tolist()
    doubters = {key: {sole[node] for node in witness.deviation} for key, witness in distinct.items()}
    unpublished = cache(
        lambda: Programme(system, system.room, eliminate(system, system.room, deadline), deadline)
    )
    verdict = Verdict(np.zeros(system.room.shape), np.zeros(len(system), bool), np.zeros(len(system), bool))
    for need in system.needs():
        node, direction = need
        level = system.protection[direction, node] * (1 - 2 * TOLERANCE)
        unfooled = []
        for witness in witnesses.get(need, []):
            move = witness.step * witness.deviation[node] * (1 if direction == UP else -1)
            if move >= level:
                verdict.reach[direction, node] = max(verdict.reach[direction, node], move)
                unfooled.append(doubters[id(witness)])
        attackers = set.intersection(*unfooled) - {NOBODY, system.largest[node]} if unfooled else {OUTSIDER}
        for attacker in sorted(attackers):
            outcome = verdict.exposed if unpublished().find(need, [attacker]) is None else verdict.failed
            outcome[node] = True
    return verdict


def _check(witnesses: list[Witness], system: System, room: Floats) -> None:
    """Each witness must keep every relation, and stay within what is known of every node."""
    moves = as_matrix([witness.deviation for witness in witnesses], len(system))
    steps = np.array([witness.step for witness in witnesses])
    stretched = moves.data * steps.repeat(np.diff(moves.indptr))
    within = np.abs(stretched) <= room[(stretched > 0).astype(int), moves.indices] * (1 + TOLERANCE)
    imbalance = (system.relations @ moves).tocoo()
    upset = np.abs(imbalance.data) > 10 * TOLERANCE * abs(moves).max(axis=0).toarray()[imbalance.col]
    balanced = (steps > 0) & (steps <= [witness.balanced for witness in witnesses])
    made_up_for = system.shared_rows()[imbalance.row] & balanced[imbalance.col]
    if not within.all() or np.any(upset & ~made_up_for):
        raise AuditError("The disclosure audit could not check its own proof.")
