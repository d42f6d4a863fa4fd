"""Each unit's linearised value for each cell, in memory proportional to the units plus the cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Floats, Ints

Matrix = Any
"""A numpy array or a scipy sparse array."""
CANCELLED = 1e-13
"""A sum of squares below this share of its terms is what rounding left of zero."""


@dataclass(frozen=True)
class CellValues:
    """A matrix of units by cells: `own` plus the sum of left @ right over `shared`.

    A unit counts in its own cells, and in all others through what was estimated from the whole sample, such
    as a stratum's mean or a regression coefficient. The full matrix is never formed.
    """

    own: sparse.csr_array
    shared: tuple[tuple[Matrix, Matrix], ...] = ()

    @classmethod
    def of(cls, values: Floats, cells: Ints, n_cells: int) -> "CellValues":
        """`cells` is breakdowns by units. `values` has that shape too, or one entry for each unit."""
        starts = np.arange(cells.shape[1] + 1) * len(cells)
        entries = np.broadcast_to(values, cells.shape).T.flatten().astype(float)
        return cls(sparse.csr_array((entries, cells.T.flatten(), starts), (cells.shape[1], n_cells)))

    def __add__(self, other: "CellValues") -> "CellValues":
        return CellValues(self.own + other.own, self.shared + other.shared)

    def plus(self, left: Matrix, right: Matrix) -> "CellValues":
        """These values plus left @ right."""
        return CellValues(self.own, (*self.shared, (left, right)))

    def times_cells(self, factors: Floats) -> "CellValues":
        """Each column times its factor."""
        shared = tuple((left, _times_rows(right.T, factors).T) for left, right in self.shared)
        return CellValues(sparse.csr_array(_times_rows(self.own.T, factors).T), shared)

    def times_units(self, factors: Floats) -> "CellValues":
        """Each row times its factor."""
        shared = tuple((_times_rows(left, factors), right) for left, right in self.shared)
        return CellValues(_times_rows(self.own, factors), shared)

    def summed(self, groups: Matrix) -> "CellValues":
        """groups @ values, for a sparse matrix of groups by units."""
        return CellValues(groups @ self.own, tuple((groups @ left, right) for left, right in self.shared))

    def mixed(self, factors: Floats, spread: Matrix, means: Matrix) -> "CellValues":
        """factors * values + spread @ means @ values, where sparse `means` gives a mean for each group."""
        shared = [
            (_times_rows(left, factors) + spread @ (means @ left), right) for left, right in self.shared
        ]
        return CellValues(_times_rows(self.own, factors), (*shared, (spread, means @ self.own)))

    def weighted_sums(self, weights: Matrix) -> Matrix:
        """weights @ values in full, for a matrix with few rows."""
        return sum(((weights @ left) @ right for left, right in self.shared), weights @ self.own)

    def overall(self) -> Floats:
        """The first column, which is the whole population's."""
        first = np.eye(self.own.shape[1], 1)[:, 0]
        return sum((left @ (right @ first) for left, right in self.shared), self.own @ first)

    def sum_of_squares(self, weight: Floats) -> Floats:
        """Each cell's sum over the units of weight times value squared."""
        weighted_own = _times_rows(self.own, weight)
        total = (weighted_own * self.own).sum(axis=0)
        magnitude = total.copy()
        # Dense terms come first, so that no product has a dense row for each stratum.
        terms = sorted(self.shared, key=lambda term: sparse.issparse(term[0]))
        for position, (left, right) in enumerate(terms):
            weighted = _times_rows(left, weight).T
            squares = (right * ((weighted @ left) @ right)).sum(axis=0)
            later = ((weighted @ other) @ by_cell for other, by_cell in terms[position + 1 :])
            total += squares + 2 * (right * sum(later, weighted @ self.own)).sum(axis=0)
            magnitude += squares
        return np.where(total > CANCELLED * magnitude, total, 0)


def membership(group: Ints, values: Floats, n_groups: int) -> sparse.csr_array:
    """The matrix of units by groups that has each unit's value in the column of its group."""
    return sparse.csr_array((values.astype(float), group, np.arange(len(group) + 1)), (len(group), n_groups))


def group_means(group: Ints, weight: Floats, sums: np.ndarray) -> sparse.csr_array:
    """The matrix of groups by units that adds up weight times value, over each group's entry of `sums`."""
    share = np.divide(weight, sums[group], out=np.zeros(len(group)), where=sums[group] != 0)
    return membership(group, share, len(sums)).T.tocsr()


def _times_rows(matrix: Matrix, factors: Floats) -> Matrix:
    if not sparse.issparse(matrix):
        return matrix * factors[:, None]
    matrix = matrix.tocsr()
    data = matrix.data * factors.repeat(np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
