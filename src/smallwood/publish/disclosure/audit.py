"""The audit. It starts from the figures that would be published and takes nothing from the search.

For each unsafe node, direction and attacker it finds other values of all nodes that agree with everything
the attacker knows, and in which the node is off by its protection level. Plain multiplication then checks
these values, so the proof does not rest on the solver's word either.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.disclosure.circuits import eliminate
from smallwood.publish.disclosure.nearby import Nearby
from smallwood.publish.disclosure.programme import Programme
from smallwood.publish.disclosure.proofs import TOLERANCE, Proofs, Witness
from smallwood.publish.disclosure.system import System
from smallwood.publish.release import AuditError


@dataclass(frozen=True)
class Verdict:
    reach: Floats
    """2 by nodes: an outsider's range for an unsafe node extends at least this far down and up."""
    failed: Bools
    """The nodes that the figures would give away."""
    exposed: Bools
    """The nodes that are given away even if nothing more is published."""


def audit(system: System, disclosed: Bools) -> Verdict:
    """`disclosed` marks the cells, by measure, whose value a reader would get."""
    room = system.room_with(system.total(disclosed) > 0)
    proofs = Proofs(system, room)
    programme = Programme(system, room, proofs.add_circuits(room))
    find = partial(Nearby(system, room).find, in_whole=programme.find)
    unpublished = cache(
        lambda: Programme(system, system.room, eliminate(system, system.room, lambda _: None))
    )
    failed, exposed = np.zeros((2, len(system)), dtype=bool)
    for need in system.needs():
        for attacker in sorted(proofs.meet(need, find)):
            outcome = exposed if unpublished().find(need, [attacker]) is None else failed
            outcome[need[0]] = True
    witnesses = {id(witness): witness for found in proofs.witnesses.values() for witness in found}
    if witnesses:
        _check(list(witnesses.values()), system, room)
    return Verdict(proofs.reach(room.shape), failed, exposed)


def _check(witnesses: list[Witness], system: System, room: Floats) -> None:
    """Each witness must keep every relation, and stay within what is known of every node."""
    lengths = [len(witness.deviation) for witness in witnesses]
    starts = np.cumsum([0, *lengths])
    nodes = np.fromiter((node for witness in witnesses for node in witness.deviation), int)
    moves = np.fromiter((move for witness in witnesses for move in witness.deviation.values()), float)
    stretched = moves * np.repeat([witness.step for witness in witnesses], lengths)
    relative = moves / np.repeat(np.maximum.reduceat(np.abs(moves), starts[:-1]), lengths)
    imbalance = system.relations @ sparse.csc_array((relative, nodes, starts), (len(system), len(witnesses)))
    within = np.abs(stretched) <= room[(stretched > 0).astype(int), nodes] * (1 + TOLERANCE)
    if not within.all() or np.any(np.abs(imbalance.data) > 10 * TOLERANCE):
        raise AuditError("The disclosure audit could not check its own proof, so nothing is published.")
