"""All linear relations between cells, found from the units that they hold.

An atom is a largest set of units that no breakdown divides. Every cell is a sum of atoms, so these sums
hold every relation between cells, whether the breakdowns nest, cross or overlap only through the data.
A node is a distinct set of units: first the atoms, then the cells of several atoms.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from smallwood.numerics.arrays import Ints

ABSENT = -1
SHARED = -1
"""The block of a node whose atoms lie in several."""
# A table of fewer atoms is protected as a whole in a second or so, and then loses the fewest cells.
FEWEST_ATOMS_FOR_BLOCKS = 1000
# Balancing the shared nodes takes a dense matrix with a column for each.
_MOST_SHARED = 1500


class Table(NamedTuple):
    """The cells of one release."""

    cell: Ints
    """Breakdowns by atoms: the cell that holds the atom, or `ABSENT`."""
    size: int


def atoms_of(columns: Iterable[np.ndarray]) -> tuple[Ints, Ints]:
    """Number the units' combinations of codes by first appearance, and give the first unit of each."""
    atom = np.zeros(1, dtype=np.int64)
    for code in columns:
        atom = pd.factorize(atom * (int(code.max()) + 2) + code + 1)[0]
    return atom, np.flatnonzero(np.diff(np.maximum.accumulate(atom), prepend=-1))


@dataclass(frozen=True)
class Layout:
    """The nodes of some tables on the same units."""

    atom: Ints
    """Each unit's atom."""
    members: sparse.csr_array
    """Nodes by atoms: 1 where the node holds the atom."""
    tables: Sequence[Table]
    node: list[Ints]
    """For each table, each cell's node. A cell that holds none of the units is `ABSENT`."""

    @classmethod
    def of(cls, atom: Ints, tables: Sequence[Table]) -> "Layout":
        """Cells that hold the same atoms become one node."""
        n_atoms = tables[0].cell.shape[1]
        sets = sparse.vstack([sparse.eye_array(n_atoms), *map(_incidence, tables)], format="csr")
        node, first = _distinct_rows(sets)
        ends = np.cumsum([table.size for table in tables])
        return cls(atom, sets[first], tables, np.split(node[n_atoms:], ends[:-1]))

    @property
    def n_nodes(self) -> int:
        """The number of atoms and of distinct cells of several atoms."""
        return self.members.shape[0]

    @property
    def n_atoms(self) -> int:
        """The number of atoms."""
        return self.members.shape[1]

    @cached_property
    def relations(self) -> sparse.csr_array:
        """One row for each node of several atoms: its atoms less itself make zero."""
        sums = self.members[self.n_atoms :]
        return sparse.hstack([sums, -sparse.eye_array(sums.shape[0])], format="csr")

    @cached_property
    def block(self) -> Ints:
        """Each node's block, or `SHARED`. The blocks are the cells of the breakdown that splits best."""
        whole = np.full(self.n_nodes, SHARED)
        if self.n_atoms < FEWEST_ATOMS_FOR_BLOCKS:
            return whole
        splits = [self._split_by(cell - ABSENT) for table in self.tables for cell in table.cell]
        feasible = [block for block in splits if np.count_nonzero(block == SHARED) <= _MOST_SHARED]
        return min([whole, *feasible], key=lambda block: np.bincount(block - SHARED).max())

    def _split_by(self, cell: Ints) -> Ints:
        of_members = cell[self.members.indices]
        lowest = np.minimum.reduceat(of_members, self.members.indptr[:-1])
        highest = np.maximum.reduceat(of_members, self.members.indptr[:-1])
        return np.where(lowest == highest, lowest, SHARED)


def _incidence(table: Table) -> sparse.csr_array:
    breakdown, atom = np.nonzero(table.cell != ABSENT)
    shape = (table.size, table.cell.shape[1])
    return sparse.csr_array((np.ones(len(atom)), (table.cell[breakdown, atom], atom)), shape)


def _distinct_rows(sets: sparse.csr_array) -> tuple[Ints, Ints]:
    """Number the rows that aren't empty by first appearance, and give the first row of each number."""
    sets.sort_indices()
    filled = np.flatnonzero(np.diff(sets.indptr))
    contents = [sets.indices[sets.indptr[row] : sets.indptr[row + 1]].tobytes() for row in filled]
    number = np.full(sets.shape[0], ABSENT)
    number[filled] = pd.factorize(np.array(contents, dtype=object))[0]
    return number, filled[np.unique(number[filled], return_index=True)[1]]
