"""The values that are implausible beside their unit's other data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from smallwood.editing.expectation import Expectation, expectation, log_magnitude
from smallwood.numerics.arrays import Bools, Floats, Ints

LEAST_FACTOR = np.log(5)
"""Slips of the pen and wrong units are tenfold or more, and real change hides up to half of that."""
DOUBTFUL_ABOVE = np.log(25)
DOUBTFUL_BELOW = np.log(40)
"""A hundredfold error is still this far off where the true value lay well to the other side."""
DOUBTFUL_SPREADS = (1.3, 3)
"""The limit of doubt is no less than the first number of spreads, and no more than the second."""
GROSS_SPREADS = 5
"""A value this far off is gross: real data have next to none, so even small ones add up to a bias."""
SEVERE = np.log(500)
"""Most thousandfold errors are this far off, and very few real values."""
RARE = 0.05
"""Zeros or negative values that are rarer than this, among the larger half of the units, are doubtful."""


def suspects(values: Floats, expected: Expectation, groups: Sequence[Ints], any_size: Bools) -> pd.DataFrame:
    """A row for each doubtful value, with its position as `unit`, the `value` and the `expected` one.

    On the log scale, `severity` rises from 0 at the limit of doubt to 1 where a value is `gross` or `SEVERE`.
    `oddness` says how unusual the value is in its groups alone, in spreads. Of two values that contradict
    each other, the odder is more likely the wrong one. Those marked `any_size` may tower over their groups.
    """
    log = log_magnitude(values)
    usual = expectation(values, {}, groups)
    # All of a unit's values may have the same error, which then only its groups show.
    towers = ~any_size & (log - usual.log > np.maximum(GROSS_SPREADS * usual.spread, DOUBTFUL_ABOVE))
    towers &= ~(log - expected.log > np.maximum(GROSS_SPREADS * expected.spread, DOUBTFUL_ABOVE))
    expected.log[towers] = usual.log[towers]
    expected.spread[towers] = usual.spread[towers]
    judged = ~np.isnan(expected.log) & ~np.isnan(values)
    deviation = log - expected.log
    rows = np.flatnonzero(judged & ((np.abs(deviation) > LEAST_FACTOR) | (values <= 0)))
    value = values[rows]
    deviation = deviation[rows]
    spread = expected.spread[rows]
    severity = _severity(deviation, spread)

    large = values[judged & (expected.log >= np.median(expected.log[judged]))] if judged.any() else value
    rare = max(RARE * len(large), 1)
    # A negative value that is repeated is a code, and counts once.
    losses = len(np.unique(large[large < 0]))
    has_losses = losses > rare
    if np.count_nonzero(large == 0) + losses > rare:
        # Where nothing at all is common, so is next to nothing.
        severity[(deviation < 0) & (has_losses | (severity < 1))] = np.nan
    elif expected.slopes:
        severity[value == 0] = 0
    if not has_losses:
        severity[value < 0] = np.fmax(severity[value < 0], 0)
    # A rare zero or a wrong sign has no distance on the log scale, and counts as clearly odd.
    oddness = np.abs(log[rows] - usual.log[rows]) / np.maximum(usual.spread[rows], 1e-9)
    oddness = np.fmax(oddness, DOUBTFUL_SPREADS[1] * (value <= 0))
    return pd.DataFrame(
        {
            "unit": rows,
            "value": value,
            "expected": np.where(has_losses & (value < 0), -1, 1) * np.exp(expected.log[rows]),
            "severity": severity,
            "gross": np.abs(deviation) >= GROSS_SPREADS * spread,
            "oddness": oddness,
        }
    )[severity >= 0]


def _severity(deviation: Floats, spread: Floats) -> Floats:
    least, most = DOUBTFUL_SPREADS
    doubtful = np.clip(np.where(deviation > 0, DOUBTFUL_ABOVE, DOUBTFUL_BELOW), least * spread, most * spread)
    doubtful = np.maximum(doubtful, LEAST_FACTOR)
    severe = np.minimum(GROSS_SPREADS * spread, SEVERE)
    return (np.abs(deviation) - doubtful) / np.maximum(severe - doubtful, 1e-9)


def covariate_suspects(
    values: Floats,
    others: Mapping[str, Floats],
    answers: Mapping[str, Floats],
    selected: Ints,
    groups: Sequence[Ints],
) -> pd.DataFrame:
    """Those of the whole frame. A respondent's answers speak for or against its covariates too."""
    expected = expectation(values, others, groups)
    witnesses = {other: column[selected] for other, column in others.items()} | dict(answers)
    in_sample = expectation(values[selected], witnesses, [group[selected] for group in groups])
    closer = in_sample.spread < np.nan_to_num(expected.spread[selected], nan=np.inf)
    expected.log[selected[closer]] = in_sample.log[closer]
    expected.spread[selected[closer]] = in_sample.spread[closer]
    # An answer of the same size settles whether a selected unit is that large.
    is_selected = np.zeros(len(values), bool)
    is_selected[selected] = True
    return suspects(values, expected, groups, is_selected)
