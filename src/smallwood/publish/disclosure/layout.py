"""All linear relations between cells, found from the units that they hold.

An atom is a largest set of units that no breakdown divides. Every cell is a sum of atoms, so these sums
hold every relation between cells, whether the breakdowns nest, cross or overlap only through the data.
A node is a distinct set of units: first the atoms, then the cells of several atoms.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from smallwood.numerics.arrays import Floats, Ints

ABSENT = -1


@dataclass(frozen=True)
class Layout:
    atom: Ints
    """Each unit's atom."""
    members: sparse.csr_array
    """Nodes by atoms: 1 where the node holds the atom."""
    node: list[Ints]
    """For each table, each cell's node. A cell that holds none of the units is `ABSENT`."""

    @classmethod
    def of(cls, tables: Sequence[Sequence[Ints]], sizes: Sequence[int]) -> "Layout":
        """A table has `size` cells, and gives for each breakdown each unit's cell, or `ABSENT`."""
        atom = np.zeros(len(tables[0][0]), dtype=np.int64)
        for table, size in zip(tables, sizes, strict=True):
            for cell in table:
                atom = pd.factorize(atom * (size + 1) + cell + 1)[0]
        examples = np.flatnonzero(np.diff(np.maximum.accumulate(atom), prepend=-1))
        incidences = [_incidence(table, size, examples) for table, size in zip(tables, sizes, strict=True)]
        sets = sparse.vstack([sparse.eye_array(len(examples)), *incidences], format="csr")
        node, first = _distinct_rows(sets)
        cell_nodes = np.split(node[len(examples) :], np.cumsum(sizes)[:-1])
        return cls(atom.astype(np.int32), sets[first], cell_nodes)

    @property
    def n_nodes(self) -> int:
        return self.members.shape[0]

    @property
    def n_atoms(self) -> int:
        return self.members.shape[1]

    def sum(self, of_atoms: Floats) -> Floats:
        return self.members @ of_atoms

    def relations(self) -> sparse.csr_array:
        """One row for each node of several atoms: its atoms less itself make zero."""
        sums = self.members[self.n_atoms :]
        return sparse.hstack([sums, -sparse.eye_array(sums.shape[0])], format="csr")


def _incidence(table: Sequence[Ints], size: int, examples: Ints) -> sparse.csr_array:
    cell = np.concatenate([breakdown[examples] for breakdown in table])
    atom = np.tile(np.arange(len(examples)), len(table))
    held = cell != ABSENT
    return sparse.csr_array((np.ones(held.sum()), (cell[held], atom[held])), (size, len(examples)))


def _distinct_rows(sets: sparse.csr_array) -> tuple[Ints, Ints]:
    """Number the rows that aren't empty by first appearance, and give the first row of each number."""
    sets.sort_indices()
    filled = np.flatnonzero(np.diff(sets.indptr))
    contents = np.array(
        [sets.indices[sets.indptr[row] : sets.indptr[row + 1]].tobytes() for row in filled], dtype=object
    )
    number = np.full(sets.shape[0], ABSENT)
    number[filled] = pd.factorize(contents)[0]
    return number, filled[np.unique(number[filled], return_index=True)[1]]
