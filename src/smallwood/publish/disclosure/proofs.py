"""The evidence that unsafe nodes stay uncertain: other values that fit all that an attacker knows."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Floats
from smallwood.publish.disclosure.circuits import Basis, eliminate
from smallwood.publish.disclosure.deadline import Deadline
from smallwood.publish.disclosure.rules import NOBODY
from smallwood.publish.disclosure.system import DOWN, OUTSIDER, UP, Deviation, Need, System

Finder = Callable[[Need, list[int]], Deviation | None]
"""From a need and attackers to a deviation that meets the need and that none of them can rule out."""

TOLERANCE = 1e-6
# One elimination takes about as long as this many linear programmes.
_WORTH_AN_ELIMINATION = 30


class Witness(NamedTuple):
    """Other values of the nodes that an attacker can't tell from the true ones."""

    deviation: Deviation
    step: float
    """The multiple of it, of either sign, that the nodes have room for."""
    doubters: frozenset[int]
    """The contributors who can rule it out, because it moves their own value."""
    balanced: float
    """For a deviation within one block, the multiple that the other blocks make up for. Otherwise zero."""


def as_matrix(deviations: Sequence[Deviation], n_nodes: int) -> sparse.csc_array:
    """Nodes by deviations."""
    starts = np.cumsum([0, *map(len, deviations)])
    nodes = np.fromiter((node for deviation in deviations for node in deviation), int)
    moves = np.fromiter((move for deviation in deviations for move in deviation.values()), float)
    return sparse.csc_array((moves, nodes, starts), (n_nodes, len(deviations)))


class Proofs:
    """A need is met once each attacker is fooled by one of its witnesses. One witness serves many needs."""

    def __init__(self, system: System, room: Floats) -> None:
        self._system = system
        self._room = room.T.tolist()
        self._protection = (system.protection.T * (1 - TOLERANCE)).tolist()
        self._sole = system.sole.tolist()
        self._largest = system.largest.tolist()
        self.witnesses: dict[Need, list[Witness]] = defaultdict(list)
        self._threats: dict[Need, frozenset[int]] = {}
        self._relying: dict[int, set[Need]] = defaultdict(set)
        self._watched: set[int] = set()

    def add_circuits(self, room: Floats, deadline: Deadline) -> Basis:
        """Meet what needs can be met without the solver, trying other orders of the nodes while that pays."""
        basis = eliminate(self._system, room, deadline, self.add)
        needs = self._system.needs()
        rng = np.random.default_rng(0)
        gain = unmet = sum(bool(self.threats(need)) for need in needs)
        while min(gain, unmet / 4) >= _WORTH_AN_ELIMINATION:
            eliminate(self._system, room * rng.lognormal(0, 1.5, len(self._system)), deadline, self.add)
            gain = unmet - sum(bool(self.threats(need)) for need in needs)
            unmet -= gain
        return basis

    def add(self, deviation: Deviation, balanced: float = 0) -> None:
        """Credit a deviation and its mirror image, stretched as far as they go, to the needs they meet.

        One that keeps only its block's relations goes as far as it is `balanced`, and has no mirror image.
        """
        noise = TOLERANCE * max(map(abs, deviation.values()))
        for sign in (1,) if balanced else (1, -1):
            unmet = [
                (need, abs(move))
                for node, move in deviation.items()
                if self._protection[node][direction := UP if sign * move > 0 else DOWN]
                and self._threats.get(need := (node, direction), True)
                and abs(move) > noise
            ]
            if not unmet:
                continue
            step = min(self._room[node][sign * move > 0] / abs(move) for node, move in deviation.items())
            step = min(step, balanced or step)
            doubters = frozenset(self._sole[node] for node in deviation) - {NOBODY}
            witness = Witness(deviation, sign * step, doubters, balanced)
            for (node, direction), move in unmet:
                if step * move >= self._protection[node][direction]:
                    self._credit((node, direction), witness)

    def threats(self, need: Need) -> frozenset[int]:
        """The attackers that no witness fools yet."""
        return self._threats.get(need, frozenset([OUTSIDER]))

    def meet(self, need: Need, find: Finder, excused: frozenset[int] = frozenset()) -> frozenset[int]:
        """Look for witnesses against all but the `excused`. Returns the attackers who have none."""
        unfooled: frozenset[int] = frozenset()
        # One witness often fools many attackers. Where none does, smaller groups are tried.
        group_size = len(self._sole)
        while attackers := sorted(self.threats(need) - excused - unfooled)[:group_size]:
            if (deviation := find(need, attackers)) is not None:
                self.add(deviation)
            if attackers[0] in self.threats(need):
                unfooled |= set(attackers) if len(attackers) == 1 else set()
                group_size = (len(attackers) + 1) // 2
        return unfooled

    def widen(self, node: int, room: Floats) -> None:
        """Give a node more room, and from now on note which needs rely on it."""
        self._room[node] = room.tolist()
        self._watched.add(node)

    def narrow(self, node: int, room: Floats, mend: Callable[[Need], bool]) -> bool:
        """Take a widened node's room back, unless `mend` fails on a need that relied on it."""
        wide = self._room[node]
        self._room[node] = room.tolist()
        for need in sorted(self._relying[node], key=lambda need: -self._protection[need[0]][need[1]]):
            before = self.witnesses[need]
            self._restart(need, [witness for witness in before if node not in witness.deviation])
            if not mend(need):
                self._restart(need, before)
                self._room[node] = wide
                return False
        return True

    def needed_steps(self) -> list[tuple[Deviation, float]]:
        """Each witness's deviation, and the least multiple of it that meets all the needs that it serves."""
        steps: dict[int, tuple[Deviation, float]] = {}
        for (node, direction), witnesses in self.witnesses.items():
            for witness in witnesses:
                level = self._system.protection[direction, node]
                step = math.copysign(level / witness.deviation[node], witness.step)
                if abs(step) > abs(steps.get(id(witness), ({}, 0))[1]):
                    steps[id(witness)] = witness.deviation, step
        return list(steps.values())

    def _credit(self, need: Need, witness: Witness) -> None:
        before = self._threats.get(need)
        threats = witness.doubters - {self._largest[need[0]]} if before is None else before & witness.doubters
        if threats != before:
            self._threats[need] = threats
            self.witnesses[need].append(witness)
            for node in self._watched.intersection(witness.deviation):
                self._relying[node].add(need)

    def _restart(self, need: Need, witnesses: list[Witness]) -> None:
        self._threats.pop(need, None)
        self.witnesses[need] = []
        for witness in witnesses:
            self._credit(need, witness)
