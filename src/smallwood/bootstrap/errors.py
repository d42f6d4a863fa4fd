"""Errors and intervals from replicates that pass by one shard at a time."""

import numpy as np

from smallwood.arrays import Floats

TAIL = 0.025
NORMAL_QUANTILE = 1.959963984540054
FEWEST_FOR_QUANTILES = 39


class ReplicateErrors:
    """Each cell's errors, estimate less truth. Only their moments and tails are kept."""

    def __init__(self, n_cells: int, replicates: int) -> None:
        self.kept = int(TAIL * (replicates + 1)) + 1
        self.count, self.squares, self.fourths = np.zeros((3, n_cells))
        self.tails = np.full((2, self.kept, n_cells), np.nan)

    def add(self, errors: Floats) -> None:
        """One row for each replicate, NaN where the indicator was undefined."""
        # Row by row, so that the sums do not depend on where the shards end.
        for row in errors:
            squared = np.nan_to_num(row) ** 2
            self.count += ~np.isnan(row)
            self.squares += squared
            self.fourths += squared**2
        self.tails = np.sort(np.concatenate([self.tails, [errors, -errors]], axis=1), axis=1)[:, : self.kept]

    @property
    def rmse(self) -> Floats:
        return np.sqrt(self.squares / np.where(self.count > 0, self.count, np.nan))

    @property
    def monte_carlo_error(self) -> Floats:
        """The standard error of the RMSE over the RMSE, from the finite number of replicates."""
        squares = np.where(self.squares > 0, self.squares, np.nan)
        return np.sqrt(np.maximum(self.fourths / squares**2 - 1 / np.maximum(self.count, 1), 0)) / 2

    def reach(self) -> tuple[Floats, Floats]:
        """How far the 95% interval extends below and above the estimate.

        These are the errors' own quantiles, since a domain is far likelier to hide one huge firm than to
        lack one. With too few replicates for them, the interval is the normal one.
        """
        position = np.maximum(TAIL * (self.count + 1) - 1, 0)
        index, cells = position.astype(int), np.arange(len(position))
        inner = self.tails[:, np.minimum(index + 1, self.kept - 1), cells]
        above, below = -(self.tails[:, index, cells] * (1 - position % 1) + inner * (position % 1))
        enough, normal = self.count >= FEWEST_FOR_QUANTILES, NORMAL_QUANTILE * self.rmse
        return np.where(enough, np.maximum(below, 0), normal), np.where(enough, np.maximum(above, 0), normal)
