"""Each unit's linearised value for each cell, in memory proportional to the units plus the cells."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide

Matrix = Any
"""A numpy array or a sparse array in the CSR format."""
Pair = tuple[Matrix, Matrix]
CANCELLED = 1e-13
"""A sum of squares below this share of its terms is what rounding left of zero."""


@dataclass(frozen=True)
class CellValues:
    """A matrix of units by cells: `own` plus left @ right for each of two pairs of factors.

    A unit counts in its own cells, and in all others through what was estimated from the whole sample. The
    sparse pair holds the means of groups such as strata, and the dense pair regression coefficients. The
    full matrix is never formed.
    """

    own: sparse.csr_array
    by_group: Pair | None = None
    by_coefficient: Pair | None = None

    @classmethod
    def of(cls, values: Floats, cells: Ints, n_cells: int) -> "CellValues":
        """`cells` is breakdowns by units. `values` has that shape too, or one entry for each unit."""
        starts = np.arange(cells.shape[1] + 1) * len(cells)
        entries = np.broadcast_to(values, cells.shape).T.flatten().astype(float)
        return cls(sparse.csr_array((entries, cells.T.flatten(), starts), (cells.shape[1], n_cells)))

    def __add__(self, other: "CellValues") -> "CellValues":
        result = replace(self, own=self.own + other.own)
        for left, right in other._pairs:
            result = result.plus(left, right)
        return result

    def plus(self, left: Matrix, right: Matrix) -> "CellValues":
        """These values plus left @ right, which are both sparse or both dense."""
        if sparse.issparse(left):
            if old := self.by_group:
                left = sparse.hstack([old[0], left], "csr")
                right = sparse.vstack([old[1], right], "csr")
            return replace(self, by_group=(left, right))
        if old := self.by_coefficient:
            left = np.hstack([old[0], left])
            right = np.vstack([old[1], right])
        return replace(self, by_coefficient=(left, right))

    def times_cells(self, factors: Floats) -> "CellValues":
        """Each column times its factor."""
        pairs = (
            pair and (pair[0], _times_columns(pair[1], factors))
            for pair in (self.by_group, self.by_coefficient)
        )
        return CellValues(_times_columns(self.own, factors), *pairs)

    def times_units(self, factors: Floats) -> "CellValues":
        """Each row times its factor."""
        return self._with_rows(_times_rows(self.own, factors), lambda left: _times_rows(left, factors))

    def summed(self, groups: Matrix) -> "CellValues":
        """groups @ values, for a sparse matrix of groups by units."""
        return self._with_rows(groups @ self.own, lambda left: groups @ left)

    def mixed(self, factors: Floats, spread: Matrix, means: Matrix) -> "CellValues":
        """factors * values + spread @ means @ values, where sparse `means` gives a mean for each group."""
        own = _times_rows(self.own, factors)
        result = self._with_rows(own, lambda left: _times_rows(left, factors) + spread @ (means @ left))
        return result.plus(spread, means @ self.own)

    def weighted_sums(self, weights: Floats) -> Floats:
        """weights @ values in full, for a matrix with few rows."""
        return sum(((weights @ left) @ right for left, right in self._pairs), weights @ self.own)

    def overall(self) -> Floats:
        """The first column, which is the whole population's."""
        first = np.eye(self.own.shape[1], 1)[:, 0]
        return sum((left @ (right @ first) for left, right in self._pairs), self.own @ first)

    def sum_of_squares(self, weight: Floats) -> Floats:
        """Each cell's sum over the units of weight times value squared, with the square multiplied out."""
        own = self.own
        total = _column_sums(_like(own, own.data**2), weight)
        magnitude = total.copy()
        for place, (left, right) in enumerate(self._pairs):
            weighted = _times_rows(left, weight).T
            weighted = weighted.tocsr() if sparse.issparse(left) else weighted
            gram = weighted @ left
            later = ((weighted @ other) @ by_cell for other, by_cell in self._pairs[place + 1 :])
            total += _column_sums(right * (gram @ right + 2 * sum(later, weighted @ own)))
            magnitude += _column_sums(right * right, gram.diagonal())
        return np.where(total > CANCELLED * magnitude, total, 0)

    @property
    def _pairs(self) -> list[Pair]:
        """The dense pair comes first, so that no product has a dense row for each group."""
        return [pair for pair in (self.by_coefficient, self.by_group) if pair]

    def _with_rows(self, own: Matrix, change: Callable[[Matrix], Matrix]) -> "CellValues":
        return CellValues(
            own, *(pair and (change(pair[0]), pair[1]) for pair in (self.by_group, self.by_coefficient))
        )


def membership(group: Ints, values: Floats, n_groups: int) -> sparse.csr_array:
    """The matrix of units by groups that has each unit's value in the column of its group."""
    return sparse.csr_array((values.astype(float), group, np.arange(len(group) + 1)), (len(group), n_groups))


def group_means(group: Ints, weight: Floats, sums: np.ndarray) -> sparse.csr_array:
    """The matrix of groups by units that adds up weight times value, over each group's entry of `sums`."""
    share = divide(weight, sums[group])
    return membership(group, share, len(sums)).T.tocsr()


def _times_rows(matrix: Matrix, factors: Floats) -> Matrix:
    if sparse.issparse(matrix):
        return _like(matrix, matrix.data * factors.repeat(np.diff(matrix.indptr)))
    return matrix * factors[:, None]


def _times_columns(matrix: Matrix, factors: Floats) -> Matrix:
    return (
        _like(matrix, matrix.data * factors[matrix.indices]) if sparse.issparse(matrix) else matrix * factors
    )


def _column_sums(matrix: Matrix, weight: Floats | None = None) -> Floats:
    weighted = matrix if weight is None else _times_rows(matrix, weight)
    if sparse.issparse(matrix):
        return np.bincount(weighted.indices, weighted.data, matrix.shape[1]).astype(float)
    return weighted.sum(axis=0)


def _like(matrix: sparse.csr_array, data: Floats) -> sparse.csr_array:
    """The same entries with other values. A copy skips the checks, which cost more than the arithmetic."""
    result = copy(matrix)
    result.data = data
    result.indices = matrix.indices.copy()
    return result
