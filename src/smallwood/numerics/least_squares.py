"""Weighted least squares that survives collinear, constant and empty columns."""

from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Floats, Ints

ALIASED = 1e-10
"""A column is left out if the earlier ones explain all but this share of its sum of squares."""
CHUNK = 16_384


def gram_matrix(x: Floats, weight: Floats) -> Floats:
    """X'WX, a few rows at a time so that a wide X is never copied."""
    gram = np.zeros((x.shape[1], x.shape[1]))
    for start in range(0, len(x), CHUNK):
        rows = x[start : start + CHUNK]
        gram += rows.T @ (rows * weight[start : start + CHUNK, None])
    return gram


@dataclass(frozen=True)
class Basis:
    """The independent columns of X, and the combinations of them that are orthonormal under the weights."""

    kept: Ints
    rotation: Floats
    """p x rank. Rows of aliased columns are zero, and rotation @ rotation.T inverts X'WX."""

    @classmethod
    def of(cls, x: Floats, weight: Floats) -> "Basis":
        """Gram-Schmidt in the columns' order, so that of two aliased columns the later one goes."""
        gram = gram_matrix(x, weight)
        rotation = np.zeros_like(gram)
        kept: list[int] = []
        for column, squares in enumerate(np.diag(gram)):
            earlier = rotation[:, : len(kept)]
            projection = gram[column] @ earlier
            left = squares - projection @ projection
            if left > ALIASED * squares:
                direction = -(earlier @ projection)
                direction[column] = 1
                rotation[:, len(kept)] = direction / np.sqrt(left)
                kept.append(column)
        return cls(np.array(kept, dtype=np.intp), rotation[:, : len(kept)])

    def solve(self, moments: Floats) -> Floats:
        """The coefficients for X'Wy."""
        return self.rotation @ (self.rotation.T @ moments)

    def leverage(self, x: Floats, weight: Floats) -> Floats:
        """The hat matrix's diagonal. A residual over one minus it is the leave-one-out residual."""
        chunks = [x[start : start + CHUNK] @ self.rotation for start in range(0, len(x), CHUNK)]
        return weight * np.concatenate([np.einsum("ij,ij->i", rows, rows) for rows in chunks])


def weighted_least_squares(x: Floats, y: Floats, weight: Floats) -> Floats:
    """The coefficients, zero for aliased columns. `y` may have a column for each of several targets."""
    basis = Basis.of(x, weight)
    coefficients = basis.solve(x.T @ (y.T * weight).T)
    # The normal equations square the condition number; one refinement wins those digits back.
    return coefficients + basis.solve(x.T @ ((y - x @ coefficients).T * weight).T)
