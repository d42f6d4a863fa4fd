"""Secondary suppression: one linear programme for each need that is not yet met, then a clean-up.

This is the sequential method of Kelly, Golden and Assad (1992), with lone contributors as further attackers.
A large table is first protected block by block, and the whole of it only for what the blocks leave open.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.disclosure.balancing import balanced_steps, nodes_by_block
from smallwood.publish.disclosure.deadline import Deadline
from smallwood.publish.disclosure.layout import ABSENT, SHARED
from smallwood.publish.disclosure.programme import Programme
from smallwood.publish.disclosure.proofs import Proofs, Witness
from smallwood.publish.disclosure.system import Deviation, Need, System

# A cell that takes more programmes than this to replace stays hidden, which is always safe.
_PATIENCE = 20
# The clean-up stops after this much work in a row, a second or two, has freed no cell. Work is counted in
# simplex steps times nodes, so that the result does not depend on the clock.
_IN_VAIN = 5e7
# Attackers act alone, so fooling a few at once is worth no cell. More would take too long one by one.
_FEW_ATTACKERS = 8
# A block counts on this share of the room that the hidden atoms of a shared cell have.
_SHARE_OF_ROOM = 1.0


def suppress(
    system: System, hidden: Bools, loss: Floats, deadline: Deadline
) -> tuple[Bools, dict[Need, list[Witness]]]:
    """Add to the `hidden` cells until all needs are met. `loss` is what hiding each cell costs readers.

    Returns the hidden cells, and the witnesses for the audit.
    """
    published = (system.total(np.ones_like(hidden)) > 0) & (system.total(hidden) == 0)
    price = system.total(loss)
    deviations = _protect_blocks(system, published, price, deadline)
    search = _Search(system, published, price, deadline)
    if deviations:
        steps = balanced_steps(system, system.room_with(published), deviations, deadline)
        for deviation, step in zip(deviations, steps.tolist(), strict=True):
            if step:
                search.proofs.add(deviation, balanced=step)
    search.run()
    return hidden | ((system.node != ABSENT) & ~published[system.node]), search.proofs.witnesses


def _protect_blocks(system: System, published: Bools, price: Floats, deadline: Deadline) -> list[Deviation]:
    """Hide what each block needs under its own relations, and give the deviations that show it."""
    shared = system.shared_rows()
    own_relations = system.relations[~shared]
    limited = replace(system, room=np.minimum(system.room, _capacity(system, published)))
    deviations = []
    for nodes in nodes_by_block(system.block, (system.block != SHARED) & system.room.any(axis=0)):
        search = _Search(limited.part(nodes, own_relations), published[nodes], price[nodes], deadline)
        search.run()
        published[nodes] = search.published
        names = nodes.tolist()
        for deviation, step in search.proofs.needed_steps():
            deviations.append({names[node]: step * move for node, move in deviation.items()})
    return deviations


def _capacity(system: System, published: Bools) -> Floats:
    """A guess at how far other blocks can make up for each atom's move. It steers, and proves nothing."""
    ties = abs(system.relations[system.shared_rows()]).tocoo()
    room = system.room_with(published).min(axis=0)[ties.col]
    of_others = np.bincount(ties.row, room)[ties.row] - room
    capacity = np.full(len(system), np.inf)
    np.minimum.at(capacity, ties.col, _SHARE_OF_ROOM * of_others)
    return capacity


class _Search:
    def __init__(self, system: System, published: Bools, loss: Floats, deadline: Deadline) -> None:
        self.published = published
        self._system = system
        self._loss = loss
        self._deadline = deadline
        self._room = system.room_with(published)
        self.proofs = Proofs(system, self._room)
        self._added: list[int] = []
        self._work_in_vain = 0
        self._hopeless: dict[Need, frozenset[int]] = {}

    def run(self) -> None:
        needs = [need for need in self._system.needs() if self.proofs.threats(need)]
        for position, need in enumerate(needs):
            if not position or self._is_stale():
                self._restart(may_hide=True)
            if unfooled := self.proofs.meet(need, self._find_and_hide):
                self._hopeless[need] = unfooled
        self._clean_up()

    def _clean_up(self) -> None:
        """Publish again, the dearest first, each cell that later choices have made unnecessary."""
        for tried, node in enumerate(sorted(self._added, key=lambda node: -np.float32(self._loss[node]))):
            if not tried or self._is_stale():
                self._restart(may_hide=False)
            wide = self._system.room[:, node]
            narrow = np.minimum(wide, self._system.slack[node])
            self._set_room(node, narrow)
            self.published[node] = self.proofs.narrow(node, narrow, self._mender())
            if self.published[node]:
                self._work_in_vain = 0
            elif self._work_in_vain > _IN_VAIN:
                return
            else:
                self._set_room(node, wide)

    def _set_room(self, node: int, room: Floats) -> None:
        self._room[:, node] = room
        self._programme.set_room(node, room)

    def _restart(self, may_hide: bool) -> None:
        basis = self.proofs.add_circuits(self._room, self._deadline)
        room = self._system.room if may_hide else self._room
        self._programme = Programme(self._system, room, basis, self._deadline, self._loss * self.published)
        self._published_at_start = self.published.copy()

    def _is_stale(self) -> bool:
        """A fresh basis pays once the solver has worked as long as it takes to find one."""
        worked = self._programme.iterations > len(self._system) / 2 + 500
        return worked and not np.array_equal(self.published, self._published_at_start)

    def _mender(self) -> Callable[[Need], bool]:
        tries = itertools.count()

        def find(need: Need, attackers: list[int]) -> Deviation | None:
            if next(tries) >= _PATIENCE or self._work_in_vain > _IN_VAIN:
                return None
            before = self._programme.iterations
            deviation = self._programme.find(need, attackers)
            self._work_in_vain += (1 + self._programme.iterations - before) * len(self._system)
            return deviation

        return lambda need: not self.proofs.meet(need, find, self._hopeless.get(need, frozenset()))

    def _find_and_hide(self, need: Need, attackers: list[int]) -> Deviation | None:
        deviation = self._programme.find(need, attackers)
        moves = (deviation or {}).items()
        needed = [
            node for node, move in moves if self.published[node] and abs(move) > self._system.slack[node]
        ]
        if needed and 1 < len(attackers) <= _FEW_ATTACKERS:
            return None
        for node in needed:
            self.published[node] = False
            self._added.append(node)
            self._room[:, node] = self._system.room[:, node]
            self.proofs.widen(node, self._room[:, node])
            self._programme.waive_price(node)
        return deviation
