"""The attacker's problem, as a linear system in the deviations of all nodes from their true values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from smallwood.config.targets import Identity
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.publish.disclosure.layout import ABSENT, Layout
from smallwood.publish.disclosure.measures import Measure
from smallwood.publish.disclosure.rules import NOBODY

DOWN, UP = 0, 1
OUTSIDER = NOBODY
Need = tuple[int, int]
"""A node, and the direction in which it must stay uncertain."""
_BY_NODE = ["room", "slack", "protection", "largest", "sole"]


@dataclass(frozen=True)
class System:
    """The nodes of tied measures, laid end to end. A deviation d fits the facts if `relations` @ d = 0."""

    relations: sparse.csc_array
    room: Floats
    """2 by nodes: how far a node can deviate down and up while it is hidden."""
    slack: Floats
    """How far it can deviate once it is published: not at all, unless the figure is another revision's."""
    protection: Floats
    """2 by nodes: how far an unsafe node must be able to deviate down and up."""
    largest: Ints
    """The contributor at risk in each node, who is no threat to itself."""
    sole: Ints
    """The contributor who knows a node's value because it is its own, or `NOBODY`."""
    node: Ints
    """Measures by cells of the table to be published: their nodes, or `ABSENT`."""
    unit: Floats
    """What one unit of deviation is worth for each measure. Scaling makes the currency irrelevant."""
    members: sparse.csr_array
    """The nodes of one measure by its atoms, as in `Layout`."""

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

    def room_with(self, published: Bools) -> Floats:
        return np.where(published, np.minimum(self.room, self.slack), self.room)

    def part(self, nodes: Ints) -> "System":
        """The problem of some nodes while all others stand still."""
        of_nodes = {name: getattr(self, name)[..., nodes] for name in _BY_NODE}
        return replace(self, relations=self.relations[:, nodes], **of_nodes)


def build_system(
    layout: Layout, nodes: Mapping[Measure, pd.DataFrame], cell_node: Ints, identities: Sequence[Identity]
) -> System:
    """`nodes` holds each measure's assessment of the layout's nodes, with their `slack`."""
    unit = {measure: _unit(table["magnitude"].iloc[: layout.n_atoms]) for measure, table in nodes.items()}
    table = pd.concat(nodes.values())
    scale = np.repeat(list(unit.values()), layout.n_nodes)
    sums = sparse.block_diag([layout.relations()] * len(nodes))
    ties = [_tie(identity, unit, layout) for identity in identities]
    return System(
        relations=sparse.vstack([sums, *ties], format="csc"),
        room=table[["down", "up"]].to_numpy(float).T / scale,
        slack=table["slack"].to_numpy(float) / scale,
        protection=table[["need_down", "need_up"]].to_numpy(float).T / scale,
        largest=table["largest"].to_numpy(int),
        sole=table["sole"].to_numpy(int),
        node=cell_node,
        unit=np.array(list(unit.values())),
        members=layout.members,
    )


def _unit(magnitude: pd.Series) -> float:
    return float(magnitude.mean()) or 1.0


def _tie(identity: Identity, unit: Mapping[Measure, float], layout: Layout) -> sparse.sparray:
    """An identity holds in each atom. Its constant drops out of the deviations."""
    terms = {**identity.parts, identity.total: -1.0}
    coefficients = np.array([terms.get(measure.target, 0.0) * worth for measure, worth in unit.items()])
    row = sparse.csr_array([coefficients / np.abs(coefficients).max()])
    return sparse.kron(row, sparse.eye_array(layout.n_atoms, layout.n_nodes), format="csr")
