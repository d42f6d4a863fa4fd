"""Guess the strata: the frame columns within whose combinations the sampling fraction is constant."""

from itertools import combinations

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.domains import group_codes

MAX_COLUMNS = 4
PENALTY = 1.5
PLANNED_PENALTY = 0.8
"""Log-likelihood that a stratum must earn, and less where each has its two units. Chance earns about 0.5."""


def guess_strata(codes: pd.DataFrame, selected: Ints) -> list[str]:
    """The best of up to two columns, and then more while they help. `codes` has no gaps."""

    def score(columns: list[str]) -> float:
        stratum = group_codes(codes, columns)
        size = np.bincount(stratum)
        taken = np.bincount(stratum[selected], minlength=len(size))
        counts = np.array([taken, size - taken])
        likelihood = (counts * np.log(np.maximum(counts, 1) / size)).sum()
        if (taken < np.minimum(size, 2)).any():
            return float(likelihood - PENALTY * len(size))
        # Plans take at least two units from each stratum, which chance seldom does in small groups.
        surprise = -np.log(_chance_of_two(size, len(selected) / len(codes))).sum()
        return float(likelihood + surprise - PLANNED_PENALTY * len(size))

    best = max((list(pick) for count in range(3) for pick in combinations(codes, count)), key=score)
    while 2 <= len(best) < MAX_COLUMNS:
        wider = max([best, *([*best, column] for column in codes if column not in best)], key=score)
        if wider is best:
            break
        best = wider
    return best


def _chance_of_two(size: Ints, fraction: float) -> Floats:
    """That a group has two selected units, or its only one, when all units have the same chance."""
    fewer = (1 - fraction) ** size + (size > 1) * size * fraction * (1 - fraction) ** (size - 1)
    return np.maximum(1 - fewer, 1e-12)
