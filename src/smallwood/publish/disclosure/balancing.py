"""How the rest of a large table makes up for a deviation within one block.

Such a deviation keeps the block's own relations, but upsets the cells that it shares with other blocks.
Their hidden nodes put that right. Least squares spreads the load over them in proportion to their room, so
one matrix serves all deviations, where each would otherwise need a linear programme on the whole table.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.publish.disclosure.deadline import Deadline
from smallwood.publish.disclosure.layout import SHARED
from smallwood.publish.disclosure.proofs import TOLERANCE, as_matrix
from smallwood.publish.disclosure.rules import NOBODY
from smallwood.publish.disclosure.system import DOWN, UP, Deviation, System

# A block is balanced by the blocks of the other folds. More folds give it more of them, and cost more.
_FOLDS = 6
_DEVIATIONS_AT_ONCE = 128
# A load that is too heavy is shifted this many times. Most that can be borne at all are by then.
_SHIFTS = 40
# Shifts aim a little inside the room, so that they end within it.
_AIM = 0.8


def balanced_steps(
    system: System, room: Floats, deviations: Sequence[Deviation], deadline: Deadline
) -> Floats:
    """The multiple of each deviation that the other blocks can make up for. The aim is at least 1.

    They do so twice, and each lone contributor's nodes stand still in one of the two, so none of them can
    rule the deviation out.
    """
    moves = as_matrix(deviations, len(system))
    shared = system.shared_rows()
    blocks = np.unique(system.block, return_inverse=True)[1]
    fold = np.where(system.block == SHARED, -1, blocks % _FOLDS)
    fold_of_deviation = fold[moves.indices[moves.indptr[:-1]]]
    steps = np.full(len(deviations), np.inf)
    for half in (0, 1):
        movable = room.all(axis=0) & ((system.sole == NOBODY) | (system.sole % 2 == half))
        directions = _directions(system, shared, room.min(axis=0), movable)
        fold_of_direction = fold[directions.indices[directions.indptr[:-1]]]
        for own in np.unique(fold_of_deviation):
            chosen = np.flatnonzero((fold_of_deviation == own) & (steps > 0))
            borne = np.zeros(len(chosen))
            # In a large table one other fold is enough for most deviations, and is much less work.
            for helpers, shifts in [
                (fold_of_direction == (own + 1) % _FOLDS, 0),
                (fold_of_direction != own, _SHIFTS),
            ]:
                if len(open_ := np.flatnonzero(borne < 1)):
                    others = _Others(system, shared, room, directions[:, helpers])
                    for some in np.array_split(open_, len(open_) // _DEVIATIONS_AT_ONCE + 1):
                        deadline.left()
                        borne[some] = others.steps(moves[:, chosen[some]], shifts)
            steps[chosen] = np.minimum(steps[chosen], borne)
    return steps


def nodes_by_block(block: Ints, among: Bools) -> list[Ints]:
    """The marked nodes, block by block."""
    nodes = np.flatnonzero(among)
    nodes = nodes[np.argsort(block[nodes], kind="stable")]
    return np.split(nodes, np.flatnonzero(np.diff(block[nodes])) + 1) if len(nodes) else []


def _directions(system: System, shared: Bools, room: Floats, movable: Bools) -> sparse.csc_array:
    """An orthonormal basis, in units of room, of the deviations that keep each block's own relations."""
    own_relations = system.relations[~shared]
    groups = nodes_by_block(system.block, movable)
    bases = []
    for nodes in groups:
        columns = own_relations[:, nodes]
        eigenvalues, eigenvectors = np.linalg.eigh((columns.T @ columns).toarray())
        basis = eigenvectors[:, eigenvalues < 1e-10]
        basis[np.abs(basis).max(axis=1, initial=0) < 1e-9] = 0
        scaled = np.linalg.qr(basis / room[nodes, None]).Q
        bases.append(scaled * basis.any(axis=1, keepdims=True))
    if not bases:
        return sparse.csc_array((len(system), 0))
    directions = sparse.csc_array(sparse.eye_array(len(system), format="csc")[:, np.concatenate(groups)])
    directions = sparse.csc_array(directions @ sparse.block_diag(bases))
    return directions[:, np.diff(directions.indptr) > 0]


class _Others:
    """The nodes of the other blocks. Their moves are in units of the room that each has either way."""

    def __init__(self, system: System, shared: Bools, room: Floats, directions: sparse.csc_array) -> None:
        nodes = np.unique(directions.indices)
        unit = room[:, nodes].min(axis=0)
        self._room = room[:, nodes, None] / unit[:, None]
        self._basis = directions.tocsr()[nodes]
        self._relations = (system.relations[:, nodes] * unit).tocsr()
        self._all_relations = system.relations
        self._shared = shared
        effect = (self._relations[shared] @ self._basis).toarray()
        scale = np.linalg.norm(effect, axis=1)
        scale[scale <= 1e-9 * abs(self._relations[shared]).sum(axis=1)] = np.inf
        self._effect = effect / scale[:, None]
        self._scale = scale[:, None]
        self._inverse = self._effect.T @ np.linalg.pinv(self._effect @ self._effect.T, 1e-12, hermitian=True)

    def steps(self, moves: sparse.csc_array, shifts: int) -> Floats:
        upsets = (self._all_relations @ moves)[self._shared].toarray()
        response = self._basis @ (self._inverse @ (-upsets / self._scale))
        heavy = np.flatnonzero(self._load(response) > 1)
        shifted = response[:, heavy]
        for _ in range(shifts):
            if not len(heavy):
                break
            shifted = self._shifted(shifted, upsets[:, heavy])
            borne = self._load(shifted) <= 1
            response[:, heavy[borne]] = shifted[:, borne]
            heavy = heavy[~borne]
            shifted = shifted[:, ~borne]

        # The proof rests on this product alone, however the response was found.
        left = self._relations @ response
        left[self._shared] += upsets
        balanced = np.abs(left).max(axis=0) <= TOLERANCE * abs(moves).max(axis=0).toarray()
        return np.where(balanced, 1 / np.maximum(self._load(response), 1e-300), 0)

    def _load(self, response: Floats) -> Floats:
        """The largest share of its room that any node uses."""
        down = (response / self._room[DOWN]).min(axis=0, initial=0)
        up = (response / self._room[UP]).max(axis=0, initial=0)
        return np.maximum(-down, up)

    def _shifted(self, response: Floats, upsets: Floats) -> Floats:
        """One step of alternating projections: into the room, and back onto the relations.

        Going twice the way into the room converges far faster.
        """
        within = np.clip(response, -_AIM * self._room[DOWN], _AIM * self._room[UP])
        weights = self._basis.T @ (2 * within - response)
        return self._basis @ (weights - self._inverse @ (self._effect @ weights + upsets / self._scale))
