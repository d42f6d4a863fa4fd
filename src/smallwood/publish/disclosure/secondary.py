"""Secondary suppression: one linear programme for each need that is not yet met, then a clean-up.

This is the sequential method of Kelly, Golden and Assad (1992), with lone contributors as further attackers.
"""

import numpy as np

from smallwood.arrays import Bools, Floats
from smallwood.publish.disclosure.circuits import Deviation
from smallwood.publish.disclosure.layout import ABSENT
from smallwood.publish.disclosure.programme import Programme, effort
from smallwood.publish.disclosure.proofs import Proofs
from smallwood.publish.disclosure.system import UP, Need, System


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
        self._proofs = Proofs(system, system.room_with(published))
        self._programme = Programme(system, system.room)
        self._effort = effort(system)
        self._priced_at = np.inf
        self._added: list[int] = []
        self._hopeless: dict[Need, frozenset[int]] = {}

    def protect(self) -> None:
        for need in self._system.needs():
            if unfooled := self._proofs.meet(need, self._find_and_hide):
                self._hopeless[need] = unfooled

    def clean_up(self) -> None:
        """Publish again, the dearest first, each cell that later choices have made unnecessary."""
        if not self._added:
            return
        system = self._system
        programme = Programme(system, system.room_with(self.published))

        def mend(need: Need) -> bool:
            return not self._proofs.meet(need, programme.find, self._hopeless.get(need, frozenset()))

        for node in sorted(self._added, key=lambda node: -np.float32(self._loss[node])):
            narrow = np.minimum(system.room[:, node], system.slack[node])
            programme.set_room(node, narrow)
            self.published[node] = self._proofs.narrow(node, narrow, mend)
            if not self.published[node]:
                programme.set_room(node, system.room[:, node])

    def _find_and_hide(self, need: Need, attacker: int) -> Deviation | None:
        self._price(self._system.protection[need[1], need[0]])
        deviation = self._programme.find(need, attacker)
        for node, move in (deviation or {}).items():
            if self.published[node] and abs(move) > self._system.slack[node]:
                self.published[node] = False
                self._added.append(node)
                self._proofs.widen(node, self._system.room[:, node])
                self._programme.set_cost(np.array([node]), self._effort[[node]])
        return deviation

    def _price(self, level: float) -> None:
        """A cell too small to carry the whole deviation costs more a unit, since its loss is the same."""
        if level > self._priced_at / 2:
            return
        self._priced_at = level
        nodes = np.flatnonzero(self.published)
        room = self._system.room[:, nodes]
        carried = np.clip(np.where(room.all(axis=0), room.min(axis=0), room[UP]) / level, 1e-3, 1)
        beyond_slack = 1 - np.minimum(self._system.slack[nodes] / level, 1)
        cost = self._effort[nodes] + self._loss[nodes] * beyond_slack / carried
        # Rounding keeps the choice between equally good cells the same when the currency is rescaled.
        self._programme.set_cost(nodes, cost.astype(np.float32).astype(float))
