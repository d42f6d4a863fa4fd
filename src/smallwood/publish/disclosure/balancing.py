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
from smallwood.publish.disclosure.proofs import TOLERANCE, as_matrix
from smallwood.publish.disclosure.rules import NOBODY
from smallwood.publish.disclosure.system import Deviation, System

# A block is balanced by the blocks of the other folds. More folds give it more of them, and cost more.
_FOLDS = 6
_DEVIATIONS_AT_ONCE = 128


def balanced_steps(
    system: System, room: Floats, deviations: Sequence[Deviation], deadline: Deadline
) -> Floats:
    """The multiple of each deviation, of either sign, that the other blocks can make up for.

    They do so twice, and each lone contributor's nodes stand still in one of the two, so none of them can
    rule the deviation out.
    """
    moves = as_matrix(deviations, len(system))
    shared = system.shared_rows()
    either_way = room.min(axis=0)
    blocks = np.unique(system.block, return_inverse=True)[1]
    fold = np.where(system.block < 0, -1, blocks % _FOLDS)
    fold_of_deviation = fold[moves.indices[moves.indptr[:-1]]]
    steps = np.full(len(deviations), np.inf)
    for half in (0, 1):
        movable = (either_way > 0) & ((system.sole == NOBODY) | (system.sole % 2 == half))
        directions = _directions(system, shared, either_way, movable)
        fold_of_direction = fold[directions.indices[directions.indptr[:-1]]]
        for own in np.unique(fold_of_deviation):
            deadline.left()
            chosen = np.flatnonzero(fold_of_deviation == own)
            others = directions[:, fold_of_direction != own]
            carried = _steps(system, shared, either_way, others, moves[:, chosen])
            steps[chosen] = np.minimum(steps[chosen], carried)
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


def _steps(
    system: System, shared: Bools, room: Floats, directions: sparse.csc_array, moves: sparse.csc_array
) -> Floats:
    nodes = np.unique(directions.indices)
    basis = directions.tocsr()[nodes]
    relations = (system.relations[:, nodes] * room[nodes]).tocsr()
    effect = (relations[shared] @ basis).toarray()
    scale = np.linalg.norm(effect, axis=1)
    scale[scale <= 1e-9 * abs(relations[shared]).sum(axis=1)] = np.inf
    effect /= scale[:, None]
    inverse = effect.T @ np.linalg.pinv(effect @ effect.T, 1e-12, hermitian=True) / scale
    # Shared relations by nodes: the share of its room by which each node moves for an upset of 1.
    response = np.ascontiguousarray(-(basis @ inverse).T)

    # The proof rests on these products alone, however the response was found.
    upsets = (system.relations[shared] @ moves).T.tocsr()
    left_in_shared = np.abs(upsets @ (relations[shared] @ response.T).T + upsets.toarray()).max(axis=1)
    left_in_blocks = abs(upsets) @ np.abs(relations[~shared] @ response.T).max(axis=0, initial=0)
    balanced = np.maximum(left_in_shared, left_in_blocks) <= TOLERANCE * abs(moves).max(axis=0).toarray()
    starts = range(0, upsets.shape[0], _DEVIATIONS_AT_ONCE)
    loads = [np.abs(upsets[at : at + _DEVIATIONS_AT_ONCE] @ response).max(axis=1, initial=0) for at in starts]
    # Rounding keeps the pattern the same on machines whose linear algebra differs in the last digits.
    load = np.concatenate(loads).astype(np.float32).astype(float) * (1 + TOLERANCE)
    return np.where(balanced, 1 / np.maximum(load, 1e-300), 0)
