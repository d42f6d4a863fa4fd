"""The attacker's problem, as a linear system in the deviations of all nodes from their true values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smallwood.config.targets import Identity
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.publish.disclosure.layout import ABSENT, SHARED, Layout
from smallwood.publish.disclosure.measures import Measure
from smallwood.publish.disclosure.rules import NOBODY

DOWN = 0
UP = 1
OUTSIDER = NOBODY
Need = tuple[int, int]
"""A node, and the direction in which it must stay uncertain."""
Deviation = dict[int, float]
"""The nodes that move, and by how much."""
_BY_NODE = ["room", "slack", "protection", "largest", "sole", "block", "unit"]


class Nodes(NamedTuple):
    """The fields of `System` for one measure, in the measure's own unit."""

    room: Floats
    slack: Floats
    protection: Floats
    largest: Ints
    sole: Ints
    unit: float


@dataclass(frozen=True)
class System:
    """The nodes of tied measures, laid end to end. A deviation d fits the facts if `relations` @ d = 0."""

    relations: sparse.csc_array
    room: Floats
    """2 by nodes: how far a node can deviate down and up while it is hidden."""
    slack: Floats
    """How far it can deviate once it is published: not at all, unless the figure is another release's."""
    protection: Floats
    """2 by nodes: how far an unsafe node must be able to deviate down and up."""
    largest: Ints
    """The contributor at risk in each node, who is no threat to itself."""
    sole: Ints
    """The contributor who knows a node's value because it is its own, or `NOBODY`."""
    block: Ints
    """As in `Layout`."""
    unit: Floats
    """What a deviation of 1 is worth in each node. Scaling makes the currency irrelevant."""
    node: Ints
    """Measures by cells of the table to be published: their nodes, or `ABSENT`."""

    def __len__(self) -> int:
        return len(self.slack)

    def needs(self) -> list[Need]:
        """The largest first, because what protects them often protects smaller ones."""
        direction, node = np.nonzero(self.protection)
        # Rounding keeps ties in the same order when the currency is rescaled.
        order = np.lexsort((direction, node, -self.protection[direction, node].astype(np.float32)))
        return list(zip(node[order].tolist(), direction[order].tolist(), strict=True))

    def total(self, of_cells: Floats | Bools) -> Floats:
        """For each node, the sum over the cells that stand for it."""
        present = self.node != ABSENT
        return np.bincount(self.node[present], of_cells[present], len(self)).astype(float)

    def of_cells(self, of_nodes: Floats) -> Floats:
        """For each cell, its node's amount in the measure's own unit. Zero if it has no node."""
        return np.append(of_nodes * self.unit, 0)[self.node]

    def room_with(self, published: Bools) -> Floats:
        """The room that is left once these nodes are published."""
        return np.where(published, np.minimum(self.room, self.slack), self.room)

    def shared_rows(self) -> Bools:
        """The relations that tie blocks together."""
        return abs(self.relations) @ (self.block == SHARED) > 0

    def part(self, nodes: Ints, relations: sparse.csc_array) -> "System":
        """The problem of some nodes under some relations."""
        of_nodes = {name: getattr(self, name)[..., nodes] for name in _BY_NODE}
        return replace(self, relations=relations[:, nodes], **of_nodes)


def build_system(
    layout: Layout, nodes: Mapping[Measure, Nodes], cell_node: Ints, identities: Sequence[Identity]
) -> System:
    """Join the measures' nodes, and tie them by the identities."""
    unit = {measure: part.unit for measure, part in nodes.items()}
    scale = np.repeat(list(unit.values()), layout.n_nodes)
    sums = sparse.block_diag([layout.relations] * len(nodes))
    ties = [_tie(identity, unit, layout) for identity in identities]

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(part, name) for part in nodes.values()], axis=-1)

    return System(
        relations=sparse.vstack([sums, *ties], format="csc"),
        room=joined("room") / scale,
        slack=joined("slack") / scale,
        protection=joined("protection") / scale,
        largest=joined("largest"),
        sole=joined("sole"),
        block=np.tile(layout.block, len(nodes)),
        unit=scale,
        node=cell_node,
    )


def _tie(identity: Identity, unit: Mapping[Measure, float], layout: Layout) -> sparse.sparray:
    """An identity holds in each atom. Its constant drops out of the deviations."""
    terms = {**identity.parts, identity.total: -1.0}
    coefficients = np.array([terms.get(measure.target, 0.0) * worth for measure, worth in unit.items()])
    row = sparse.csr_array([coefficients / np.abs(coefficients).max()])
    return sparse.kron(row, sparse.eye_array(layout.n_atoms, layout.n_nodes), format="csr")
