"""Codes for no value, such as -9 or 999999999, that the config does not declare."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.inputs.answers import statuses
from smallwood.inputs.headers import columns_named
from smallwood.inputs.tables import Table
from smallwood.numerics.arrays import Floats
from smallwood.survey.linked import RESPONDENT

RUNS = [
    *(int(digit * length) for digit in "6789" for length in range(2, 16)),
    *(10**length - less for length in range(2, 16) for less in (2, 3, 4)),
    *(round(10**length - fraction, 2) for length in range(3, 13) for fraction in (0.1, 0.01)),
    *(2**bits - 1 for bits in (15, 31)),
]
CODES = np.array([*range(-9, 0), 8, 9, *RUNS, *(-run for run in RUNS), -(2**15), -(2**31)], float)
"""Small negative numbers, runs of one digit, nines that end in another digit, and the limits of integers."""
NEIGHBOURS = 20
SPIKE = 5
"""Among the amounts, a code is this many times as frequent as any of its nearest values on either side."""
LEAST_SHARE = 0.002
"""A price such as 9999 is a spike too, but a rare one."""


def undeclared_codes(key: str, table: Table, config: Config) -> Iterator[Finding]:
    """An error for a code that is repeated, and a warning for one that stands alone beyond all amounts."""
    source = config.sources()[key]
    counted = (statuses(table, config) == RESPONDENT).to_numpy() if key == "survey" else True
    for label, column in table.numbers.items():
        if key == "survey" and not columns_named(str(label), config.targets):
            continue
        values = np.where(counted, column, np.nan)
        for code in codes_among(values, source.not_missing):
            rows = values == code
            fault = f"hold {code:.15g}, which looks like a code for no value"
            remedy = f"If it is one, list it under `{key}.missing`, and otherwise under `{key}.not_missing`."
            finding = Finding(
                "error" if rows.sum() > 1 else "warning",
                "undeclared_missing_code",
                fault,
                column=str(label),
                remedy=remedy,
            )
            yield from table.about(rows, finding)


def codes_among(values: Floats, real: list[float]) -> list[float]:
    """The usual codes that stand apart from the other values: beyond them all, or as a spike among them."""
    counts = pd.Series(*np.unique(values[~np.isnan(values)], return_counts=True)[::-1])
    is_code = counts.index.isin(CODES) & ~counts.index.isin(real)
    amounts = counts[~is_code]
    if not amounts.index.to_numpy().any():
        return []
    lowest, highest = amounts.index[[0, -1]]
    found = []
    for code, count in counts[is_code].items():
        # Where the amounts are as small as the code, as on a scale from -3 to 3, it is one of them.
        below = code < 0 <= lowest and (highest > -3 * code or code + 1 not in counts.index)
        beyond = below or code > 2 * abs(highest) or (lowest < 0 and code < 2 * lowest and count > 1)
        at = np.searchsorted(amounts.index, code)
        near = amounts.iloc[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS].drop(0.0, errors="ignore")
        spike = count >= max(SPIKE * near.max(), LEAST_SHARE * counts.sum())
        if beyond or spike:
            found.append(code)
    return found
