"""Error measures that would tell what a cell's respondents reported.

Only the predicted part of a cell has an error, and the RMSE can be an exact multiple of that part. The
estimate less the predicted part is the respondents' sum. So disclosure control treats an exact error as
publishing that sum, and where the sum must stay hidden, the error is made coarse.
"""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats


def widening(total: pd.DataFrame, respondents: pd.DataFrame) -> Floats:
    """Each cell's absolute value over that of its predicted part, from the two measures' assessments."""
    magnitude = total["magnitude"].to_numpy()
    predicted = magnitude - respondents["magnitude"].to_numpy()
    return np.divide(magnitude, predicted, out=np.ones(len(total)), where=predicted > 1e-9 * magnitude)


def coarsened(
    table: pd.DataFrame, cells: Bools, factor: Floats, lowest: float, scale: Floats
) -> pd.DataFrame:
    """In `cells`, the errors that the figures would have if nothing in them had been observed.

    The RMSE times `factor` no longer depends on the respondents' share. It goes up to a whole percentage of
    `scale`, and each side of the interval up to a tenth of the RMSE. The interval stops at `lowest`.
    """
    estimate = table["estimate"]
    rmse = _rounded_up(factor * table["rmse"] / scale, 2) * scale
    below = rmse * _rounded_up((estimate - table["lower"]) / table["rmse"], 1)
    above = rmse * _rounded_up((table["upper"] - estimate) / table["rmse"], 1)
    coarse = table.assign(
        rmse=rmse,
        cv=(rmse / estimate.abs().replace(0, np.nan)).round(12),
        lower=np.maximum(estimate - below, np.where(estimate < lowest, -np.inf, lowest)),
        upper=estimate + above,
    )
    return table.mask(cells & (rmse > 0), coarse, axis=0)


def _rounded_up(numbers: pd.Series, decimals: int) -> pd.Series:
    return pd.Series(np.ceil((numbers * 10**decimals).round(6))) / 10**decimals
