"""The values that are implausible beside their unit's other data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from smallwood.editing.expectation import Expectation, expectation, log_magnitude
from smallwood.numerics.arrays import Floats, Ints

LEAST_FACTOR = np.log(5)
"""Slips of the pen and wrong units are tenfold or more, and real change hides up to half of that."""
DOUBTFUL_ABOVE = np.log(15)
DOUBTFUL_BELOW = np.log(25)
"""A hundredfold error is still this far off where the true value lay well to the other side."""
DOUBTFUL_SPREADS = (1.3, 3)
"""The limit of doubt is no less than the first number of spreads, and no more than the second."""
GROSS_SPREADS = 5
"""A value this far off is gross: real data have next to none, so even small ones add up to a bias."""
SEVERE = np.log(500)
"""Most thousandfold errors are this far off, and very few real values."""
RARE = 0.05
"""Zeros or negative values that are rarer than this, among the larger half of the units, are doubtful."""


def suspects(values: Floats, expected: Expectation) -> pd.DataFrame:
    """The doubtful values, by position: `value`, `expected`, `severity`, and whether each is `gross`.

    On the log scale, the severity rises from 0 at the limit of doubt to 1 where a value is gross or `SEVERE`.
    """
    deviation = log_magnitude(values) - expected.log
    rows = np.flatnonzero((np.abs(deviation) > LEAST_FACTOR) | (values <= 0))
    deviation = deviation[rows]
    spread = expected.spread[rows]
    least, most = DOUBTFUL_SPREADS
    doubtful = np.clip(np.where(deviation > 0, DOUBTFUL_ABOVE, DOUBTFUL_BELOW), least * spread, most * spread)
    doubtful = np.maximum(doubtful, LEAST_FACTOR)
    severe = np.minimum(GROSS_SPREADS * spread, SEVERE)
    severity = (np.abs(deviation) - doubtful) / np.maximum(severe - doubtful, 1e-9)

    large = values[expected.log >= np.nanmedian(expected.log)] if np.isfinite(expected.log).any() else values
    large = large[~np.isnan(large)]
    zeros, negatives = np.count_nonzero(large == 0), np.count_nonzero(large < 0)
    rare = max(RARE * len(large), 1)
    if zeros + negatives > rare:
        # Where nothing at all is common, so is next to nothing.
        severity[(deviation < 0) & (severity < 1)] = np.nan
    elif expected.slopes:
        severity[(values[rows] == 0) & ~np.isnan(spread)] = 0
    sign = np.sign(values[rows])
    if negatives <= rare:
        severity = np.where((sign < 0) & ~np.isnan(spread), np.fmax(severity, 0), severity)
    sign = np.where((sign < 0) & (negatives > rare), -1, 1)
    table = {"value": values[rows], "expected": sign * np.exp(expected.log[rows]), "severity": severity}
    return pd.DataFrame(table, rows).assign(gross=np.abs(deviation) >= GROSS_SPREADS * spread)[severity >= 0]


def with_oddness(table: pd.DataFrame, values: Floats, groups: Sequence[Ints]) -> pd.DataFrame:
    """Add how unusual each suspect is in its groups alone, in spreads. Of two values that contradict each
    other, the odder is more likely the wrong one."""
    if table.empty:
        return table.assign(oddness=0.0)
    usual = expectation(values, {}, groups)
    deviation = np.abs(log_magnitude(table["value"].to_numpy()) - usual.log[table.index])
    oddness = deviation / np.maximum(usual.spread[table.index], 1e-9)
    return table.assign(oddness=np.nan_to_num(oddness, nan=1.0))


def covariate_suspects(
    name: str,
    covariates: Mapping[str, Floats],
    answers: Mapping[str, Floats],
    selected: Ints,
    groups: Sequence[Ints],
) -> pd.DataFrame:
    """By frame position. A respondent's answers speak for or against its covariates too."""
    values = covariates[name]
    others = {other: column for other, column in covariates.items() if other != name}
    expected = expectation(values, others, groups)
    witnesses = {other: column[selected] for other, column in others.items()}
    witnesses |= {f"answer {target}": column for target, column in answers.items()}
    in_sample = expectation(values[selected], witnesses, [group[selected] for group in groups])
    closer = in_sample.spread < np.nan_to_num(expected.spread[selected], nan=np.inf)
    expected.log[selected[closer]] = in_sample.log[closer]
    expected.spread[selected[closer]] = in_sample.spread[closer]
    return with_oddness(suspects(values, expected), values, groups)
