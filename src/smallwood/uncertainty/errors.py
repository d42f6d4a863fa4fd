"""Errors from replicates that pass by one shard at a time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide

Key = tuple[str, str]
"""A target and an indicator's name."""


class ReplicateErrors:
    """The moments of each cell's errors, estimate less truth."""

    def __init__(self, n_cells: int) -> None:
        self.count = np.zeros(n_cells)
        self.sums = np.zeros(n_cells)
        self.squares = np.zeros(n_cells)
        self.fourths = np.zeros(n_cells)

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
        """The mean error."""
        return divide(self.sums, self.count, np.nan)

    @property
    def mse(self) -> Floats:
        """The mean squared error."""
        return divide(self.squares, self.count, np.nan)

    @property
    def monte_carlo_error(self) -> Floats:
        """The standard error of the RMSE over the RMSE, from the finite number of replicates."""
        variance = divide(self.fourths, self.squares**2, np.nan) - divide(1, self.count)
        return np.sqrt(np.maximum(variance, 0)) / 2


def read_errors(shards: Iterable[pd.DataFrame], n_cells: int) -> dict[Key, ReplicateErrors]:
    """Add up the shards, which come in order of replicate."""
    errors: dict[Key, ReplicateErrors] = {}
    for shard in shards:
        for key, rows in shard.groupby(["target", "indicator"], observed=True, sort=False):
            differences = (rows["estimate"] - rows["truth"]).to_numpy().reshape(-1, n_cells)
            errors.setdefault(key, ReplicateErrors(n_cells)).add(differences)
    return errors
