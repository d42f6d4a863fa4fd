"""The joint bootstrap of two periods: how far units' and domains' errors persist from one to the other."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats

NOW = "joint/now"
"""Among a shard's indicators, this period's totals. Those of an earlier one are `joint/<period>`."""


def replicate_correlations(shards: Iterable[pd.DataFrame], n_cells: int) -> dict[tuple[str, str], Floats]:
    """By target and earlier period, sum e1 e2 / sqrt(sum e1^2 sum e2^2) over the replicates' relative errors.

    The errors are not centred, because a bias that persists cancels in a change too.
    """
    sums: dict[tuple[str, str], Floats] = {}
    for shard in shards:
        joint = shard[shard["indicator"].astype("str").str.startswith("joint/")]
        errors = {
            key: _relative_errors(rows, n_cells)
            for key, rows in joint.groupby(["target", "indicator"], observed=True, sort=False)
        }
        for (target, name), earlier in errors.items():
            if name != NOW:
                moments = sums.setdefault((target, name.removeprefix("joint/")), np.zeros((3, n_cells)))
                # Row by row, so that the sums do not depend on where the shards end.
                for now, then in zip(errors[target, NOW], earlier, strict=True):
                    moments += [now * then, now**2, then**2]
    return {
        key: np.divide(products, np.sqrt(now * then), out=np.zeros(n_cells), where=now * then > 0)
        for key, (products, now, then) in sums.items()
    }


def _relative_errors(rows: pd.DataFrame, n_cells: int) -> Floats:
    """Against the mean of the estimate and the truth, so that a truth near zero does not swamp the rest."""
    estimate, truth = (rows[name].fillna(0).to_numpy().reshape(-1, n_cells) for name in ("estimate", "truth"))
    scale = (np.abs(estimate) + np.abs(truth)) / 2
    return np.divide(estimate - truth, scale, out=np.zeros(scale.shape), where=scale > 0)
