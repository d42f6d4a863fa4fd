"""Errors from replicates that pass by one shard at a time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats

Key = tuple[str, str]
"""A target and an indicator's name."""


class ReplicateErrors:
    """The moments of each cell's errors, estimate less truth."""

    def __init__(self, n_cells: int) -> None:
        self.count, self.sums, self.squares, self.fourths = np.zeros((4, n_cells))

    def add(self, errors: Floats) -> None:
        """One row for each replicate, NaN where the indicator was undefined."""
        # Row by row, so that the sums do not depend on where the shards end.
        for row in errors:
            known = np.nan_to_num(row)
            self.count += ~np.isnan(row)
            self.sums += known
            self.squares += known**2
            self.fourths += known**4

    @property
    def bias(self) -> Floats:
        return self.sums / np.where(self.count > 0, self.count, np.nan)

    @property
    def mse(self) -> Floats:
        return self.squares / np.where(self.count > 0, self.count, np.nan)

    @property
    def monte_carlo_error(self) -> Floats:
        """The standard error of the RMSE over the RMSE, from the finite number of replicates."""
        squares = np.where(self.squares > 0, self.squares, np.nan)
        return np.sqrt(np.maximum(self.fourths / squares**2 - 1 / np.maximum(self.count, 1), 0)) / 2


def read_errors(shards: Iterable[pd.DataFrame], n_cells: int) -> dict[Key, ReplicateErrors]:
    errors: dict[Key, ReplicateErrors] = {}
    for shard in shards:
        for key, rows in shard.groupby(["target", "indicator"], observed=True, sort=False):
            differences = (rows["estimate"] - rows["truth"]).to_numpy().reshape(-1, n_cells)
            errors.setdefault(key, ReplicateErrors(n_cells)).add(differences)
    return errors
