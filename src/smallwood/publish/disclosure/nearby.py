"""Deviations within a small part of the table, which spare most programmes on the whole of it.

All other nodes stand still and every relation is kept, so what is found holds for the whole table.
That nothing is found proves nothing.
"""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Floats, Ints
from smallwood.publish.disclosure.circuits import Deviation
from smallwood.publish.disclosure.programme import Programme
from smallwood.publish.disclosure.proofs import Finder
from smallwood.publish.disclosure.system import Need, System

# The atoms of a part: those around the unsafe node, and those further off that have lately served others.
_NEAR, _PROVEN = 120, 250
# With fewer atoms than this, the whole table is solved as fast as a part.
_WORTH_A_PART = 5000


class Nearby:
    def __init__(self, system: System, room: Floats) -> None:
        """The caller keeps `room` up to date."""
        self._system, self._room = system, room
        self._n_nodes, self._n_atoms = system.members.shape
        self._holders = sparse.csc_array(system.members)
        self._sizes = np.diff(system.members.indptr)
        # Rounding keeps ties in the same order when the currency is rescaled.
        self._tightness = -system.room.min(axis=0).astype(np.float32).reshape(-1, self._n_nodes)
        self._proven: dict[int, None] = {}

    def find(self, need: Need, attackers: list[int], in_whole: Finder) -> Deviation | None:
        """Ask `in_whole` only where a part has no answer. A group of attackers is split instead."""
        if self._n_atoms < _WORTH_A_PART:
            return in_whole(need, attackers)
        near = self._around(need[0])
        deviation = self._find_among(np.union1d(near, list(self._proven)).astype(int), need, attackers)
        if deviation is None and len(attackers) == 1:
            deviation = in_whole(need, attackers)
        if deviation is not None:
            self._remember(deviation, near)
        return deviation

    def _around(self, node: int) -> Ints:
        """The roomiest atoms of the node, and then of the smallest cells that overlap it."""
        measure, node = divmod(node, self._n_nodes)
        near = self._roomiest(node, measure, _NEAR // 4)
        cells = np.unique(self._holders[:, near].indices)
        for cell in cells[np.argsort(self._sizes[cells], kind="stable")]:
            if self._sizes[cell] > 1:
                near = np.union1d(near, self._roomiest(cell, measure, _NEAR))
            if len(near) >= _NEAR:
                break
        return near

    def _roomiest(self, node: int, measure: int, count: int) -> Ints:
        members = self._system.members
        atoms = members.indices[members.indptr[node] : members.indptr[node + 1]]
        return atoms[np.argsort(self._tightness[measure, atoms], kind="stable")[:count]]

    def _find_among(self, atoms: Ints, need: Need, attackers: Collection[int]) -> Deviation | None:
        """The part holds the atoms and their cells, in each of the tied measures."""
        of_one = np.unique(self._holders[:, atoms].indices)
        nodes = np.add.outer(np.arange(0, len(self._system), self._n_nodes), of_one).ravel()
        nodes = self._unpinned(nodes[self._room[:, nodes].any(axis=0)])
        if need[0] not in nodes:
            return None
        programme = Programme(self._system.part(nodes), self._room[:, nodes], {})
        found = programme.find((int(np.searchsorted(nodes, need[0])), need[1]), attackers)
        return None if found is None else {int(nodes[position]): move for position, move in found.items()}

    def _unpinned(self, nodes: Ints) -> Ints:
        """A node can't move if it is the only one left in one of its relations."""
        columns = self._system.relations[:, nodes]
        row, position = columns.indices, np.arange(len(nodes)).repeat(np.diff(columns.indptr))
        free = np.ones(len(nodes), dtype=bool)
        while (alone := np.bincount(row)[row] == 1).any():
            free[position[alone]] = False
            row, position = row[free[position]], position[free[position]]
        return nodes[free]

    def _remember(self, deviation: Deviation, near: Ints) -> None:
        moved = np.fromiter(deviation, int) % self._n_nodes
        for atom in np.setdiff1d(moved[moved < self._n_atoms], near).tolist():
            self._proven.pop(atom, None)
            self._proven[atom] = None
        self._proven = dict.fromkeys(list(self._proven)[-_PROVEN:])
