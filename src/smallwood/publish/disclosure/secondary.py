"""Secondary suppression: one linear programme for each need that is not yet met, then a clean-up.

This is the sequential method of Kelly, Golden and Assad (1992), with lone contributors as further attackers.
"""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.disclosure.circuits import Deviation
from smallwood.publish.disclosure.layout import ABSENT
from smallwood.publish.disclosure.nearby import Nearby
from smallwood.publish.disclosure.programme import Programme
from smallwood.publish.disclosure.proofs import Proofs
from smallwood.publish.disclosure.system import Need, System

# A cell that takes more programmes than this to replace stays hidden, which is always safe.
_PATIENCE = 20
# The clean-up stops after this many programmes in a row that freed no cell.
_IN_VAIN = 500


def suppress(system: System, hidden: Bools, loss: Floats) -> Bools:
    """Add to the `hidden` cells until all needs are met. `loss` is what hiding each cell costs readers."""
    is_cell = system.total(np.ones_like(hidden)) > 0
    search = _Search(system, is_cell & (system.total(hidden) == 0), system.total(loss))
    search.protect()
    search.clean_up()
    return hidden | ((system.node != ABSENT) & ~search.published[system.node])


class _Search:
    def __init__(self, system: System, published: Bools, loss: Floats) -> None:
        self.published = published
        self._system, self._loss = system, loss
        self._room = system.room_with(published)
        self._proofs, self._nearby = Proofs(system, self._room), Nearby(system, self._room)
        self._added: list[int] = []
        self._tries_in_vain = 0
        self._hopeless: dict[Need, frozenset[int]] = {}
        self._restart(may_hide=True)

    def protect(self) -> None:
        find = partial(self._nearby.find, in_whole=self._find_and_hide)
        for need in self._system.needs():
            if self._is_stale():
                self._restart(may_hide=True)
            if unfooled := self._proofs.meet(need, find):
                self._hopeless[need] = unfooled

    def clean_up(self) -> None:
        """Publish again, the dearest first, each cell that later choices have made unnecessary."""
        for tried, node in enumerate(sorted(self._added, key=lambda node: -np.float32(self._loss[node]))):
            if not tried or self._is_stale():
                self._restart(may_hide=False)
            wide = self._system.room[:, node]
            narrow = np.minimum(wide, self._system.slack[node])
            self._set_room(node, narrow)
            self.published[node] = self._proofs.narrow(node, narrow, self._mender())
            if self.published[node]:
                self._tries_in_vain = 0
            elif self._tries_in_vain > _IN_VAIN:
                return
            else:
                self._set_room(node, wide)

    def _set_room(self, node: int, room: Floats) -> None:
        self._room[:, node] = room
        self._programme.set_room(node, room)

    def _restart(self, may_hide: bool) -> None:
        system, room = self._system, self._room
        basis = self._proofs.add_circuits(room)
        self._programme = Programme(
            system, system.room if may_hide else room, basis, self._loss * self.published
        )
        self._published_at_start = self.published.copy()

    def _is_stale(self) -> bool:
        """A fresh basis pays once the solver has worked as long as it takes to find one."""
        worked = self._programme.iterations > len(self._system) / 2
        return worked and not np.array_equal(self.published, self._published_at_start)

    def _mender(self) -> Callable[[Need], bool]:
        tries = itertools.count()

        def find(need: Need, attackers: list[int]) -> Deviation | None:
            if next(tries) >= _PATIENCE:
                return None
            self._tries_in_vain += 1
            return self._nearby.find(need, attackers, self._programme.find)

        return lambda need: not self._proofs.meet(need, find, self._hopeless.get(need, frozenset()))

    def _find_and_hide(self, need: Need, attackers: list[int]) -> Deviation | None:
        deviation = self._programme.find(need, attackers)
        moves = (deviation or {}).items()
        needed = [
            node for node, move in moves if self.published[node] and abs(move) > self._system.slack[node]
        ]
        if needed and len(attackers) > 1:
            # The attackers act alone, so fooling them all at once is worth no cell.
            return None
        for node in needed:
            self.published[node] = False
            self._added.append(node)
            self._room[:, node] = self._system.room[:, node]
            self._proofs.widen(node, self._room[:, node])
            self._programme.waive_price(node)
        return deviation
