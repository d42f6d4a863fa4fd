"""Error measures that would tell what a cell's few respondents reported.

Only the predicted part of a cell has an error, and the RMSE can be an exact multiple of that part. The
estimate less the predicted part is the respondents' sum.
"""

import numpy as np
import pandas as pd

from smallwood.config.publish import Disclosure
from smallwood.numerics.arrays import Bools
from smallwood.publish.disclosure.measures import Measure
from smallwood.publish.disclosure.rules import SAFE, assess
from smallwood.publish.release import Microdata

LEAST_CV = 0.05


def few_respondents(target: str, microdata: Microdata, rules: Disclosure) -> Bools:
    """The cells whose respondents, taken on their own, would break a primary rule."""
    rows = np.flatnonzero(microdata.observed[target])
    sample = Microdata(*(table.iloc[rows] for table in vars(microdata).values()))
    few = np.ones(microdata.cells.max().max() + 1, dtype=bool)
    for _, column in sample.cells.items():
        code, cells = pd.factorize(column.to_numpy())
        few[cells] = assess(Measure(target), sample, code, rules)["reason"] != SAFE
    return few


def coarsened(table: pd.DataFrame, cells: Bools, lowest: float) -> pd.DataFrame:
    """In `cells` the CV goes up to a whole percentage, at least `LEAST_CV`, and the other errors follow."""
    estimate = table["estimate"]
    cv = np.maximum(_rounded_up(table["cv"], 2), LEAST_CV)
    rmse = cv * estimate.abs()
    reach = rmse * _rounded_up((table["upper"] - estimate) / table["rmse"], 1)
    lower = np.maximum(estimate - reach, np.where(estimate < lowest, -np.inf, lowest))
    coarse = table.assign(cv=cv, rmse=rmse, lower=lower, upper=estimate + reach)
    return table.mask(cells & (table["cv"] > 0), coarse, axis=0)


def _rounded_up(numbers: pd.Series, decimals: int) -> pd.Series:
    return pd.Series(np.ceil((numbers * 10**decimals).round(6))) / 10**decimals
