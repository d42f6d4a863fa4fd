"""Error measures that would tell what a cell's respondents reported.

Only the predicted part of a cell has an error, and the RMSE can be an exact multiple of that part. The
estimate less the predicted part is the respondents' sum. So disclosure control treats an exact error as
publishing that sum, and where the sum must stay hidden, the error is made coarse.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from smallwood.config.publish import Reliability
from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.division import divide
from smallwood.publish import figures
from smallwood.publish.disclosure.control import Control
from smallwood.publish.disclosure.measures import RESPONDENTS, Measure
from smallwood.publish.disclosure.rules import SAFE
from smallwood.publish.figures import Figures
from smallwood.publish.release import NUMBERS, Microdata


def protected(tables: Figures, control: Control, microdata: Microdata, reliability: Reliability) -> Figures:
    """Coarsen the errors that follow the total's, and grade them anew, or the grade would tell the rest."""
    safe = dict(tables)
    signed = ((microdata.values < 0) & microdata.observed).any()
    for (target, indicator), table in tables.items():
        if figures.follows_total(indicator):
            used = [target, *indicator.other_targets]
            cells = np.any([control.hidden(Measure(name, RESPONDENTS)) for name in used], axis=0)
            factor = np.max([widening(control.cells, name) for name in used], axis=0)
            lowest = -np.inf if signed[used].any() else 0
            scale = table["estimate"].abs().replace(0, np.nan).to_numpy()
            coarse = coarsened(table[NUMBERS], cells, factor, lowest, scale)
            safe[target, indicator] = figures.graded(coarse, reliability, cells)
    return safe


def widening(cells: Mapping[Measure, pd.DataFrame], target: str) -> Floats:
    """Where the respondents' sum is hidden, a cell's absolute value over its predicted part's. Else 1."""
    respondents = cells[Measure(target, RESPONDENTS)]
    magnitude = cells[Measure(target)]["magnitude"].to_numpy()
    predicted = magnitude - respondents["magnitude"].to_numpy()
    coarse = (respondents["reason"] != SAFE).to_numpy() & (predicted > 1e-9 * magnitude)
    return divide(magnitude, predicted, 1, where=coarse)


def coarsened(
    table: pd.DataFrame, cells: Bools, factor: Floats, lowest: float, scale: Floats
) -> pd.DataFrame:
    """In `cells`, the errors that the figures would have if nothing in them had been observed.

    The RMSE times `factor` no longer depends on the respondents' share. It goes up to a whole percentage of
    `scale`, which the CV divides by, and each side of the interval up to a tenth of the RMSE.
    The interval stops at `lowest`.
    """
    estimate = table["estimate"]
    rmse = _rounded_up(factor * table["rmse"] / scale, 2) * scale
    below = rmse * _rounded_up((estimate - table["lower"]) / table["rmse"], 1)
    above = rmse * _rounded_up((table["upper"] - estimate) / table["rmse"], 1)
    coarse = table.assign(
        rmse=rmse,
        cv=(rmse / scale).round(12),
        lower=np.maximum(estimate - below, np.where(estimate < lowest, -np.inf, lowest)),
        upper=estimate + above,
    )
    return table.mask(cells & (rmse > 0), coarse, axis=0)


def _rounded_up(numbers: pd.Series, decimals: int) -> pd.Series:
    return pd.Series(np.ceil((numbers * 10**decimals).round(6))) / 10**decimals
