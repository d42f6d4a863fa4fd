"""Published figures keep only the digits that mean something.

Rounding comes after disclosure control and uses nothing but the public numbers. So it tells a reader
nothing that the audited table does not, and the audit holds for the rounded one.
"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

ERROR_DIGITS = 2
"""An estimate ends where the second digit of its RMSE does, so rounding moves it by 5% of that at most."""
CV_DIGITS = 3
MOST_DIGITS = 6
"""Of a figure with no error or none measured. An exact figure keeps its whole part all the same."""


def rounded(figures: pd.DataFrame, units: Mapping[tuple[str, str], float]) -> pd.DataFrame:
    """`figures` with each estimate rounded, its errors rounded up and its interval widened to match.

    `units` gives the unit to round to by target and indicator. Other rows follow their RMSE.
    """
    estimate = figures["estimate"]
    finest = _step(estimate, MOST_DIGITS)
    finest = finest.mask(figures["rmse"].notna(), finest.clip(upper=1))
    step = pd.Series(np.fmax(_step(figures["rmse"], ERROR_DIGITS), finest))
    stated = [units.get(key) for key in zip(figures["target"], figures["indicator"], strict=True)]
    step = pd.Series(stated, figures.index, dtype=float).fillna(step)
    # Disclosure control has rounded the quantiles, and has checked that these very numbers are no unit's.
    value_step = step.mask(figures["indicator"].str.startswith("quantile"))
    shown = _multiple(estimate, value_step, np.round)
    # An exact figure's interval stays a point.
    lower, upper = (
        _multiple(figures[limit], value_step, outward).mask(figures[limit] == estimate, shown)
        for limit, outward in [("lower", np.floor), ("upper", np.ceil)]
    )
    return figures.assign(
        estimate=shown,
        lower=lower,
        upper=upper,
        rmse=_multiple(figures["rmse"], step, np.ceil),
        cv=_multiple(figures["cv"], _step(figures["cv"], CV_DIGITS), np.ceil),
    )


def _step(values: pd.Series, digits: int) -> pd.Series:
    """The power of ten that leaves so many significant digits. A gap for zero."""
    size = values.abs()
    return 10 ** (np.floor(np.log10(size.where((size > 0) & np.isfinite(size)))) - digits + 1)


def _multiple(values: pd.Series, step: pd.Series, direction: Callable) -> pd.Series:
    # Floats miss decimals by a hair, which must neither add a step nor show in the result.
    multiples = direction((values / step).round(6)) * step + 0.0
    return multiples.map("{:.15g}".format).astype(float).fillna(values)
