"""Notice a sample that consists of whole groups of a frame column, such as enterprises or districts."""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Ints

WHOLE_SHARE = 0.9
"""Of the selected units that have company in the frame. A few groups may have changed since the draw."""
GROUPED_SHARE = 0.2
"""Of all selected units. With fewer, the groups may be chance ties in an amount."""
FEWEST_GROUPS = 3
SURPRISE = 20
"""Minus the log of the chance that units drawn singly would fill these groups."""


def guess_cluster(frame: pd.DataFrame, selected: Ints) -> str | None:
    """The column whose groups were taken whole or not at all. Of several, the coarsest in the sample."""
    found = {}
    for label, column in frame.items():
        taken = column.iloc[selected].value_counts()
        taken = taken[taken > 0]
        if taken[taken > 1].sum() < GROUPED_SHARE * len(selected) or len(taken) < FEWEST_GROUPS:
            continue
        size = column[column.isin(taken.index)].value_counts()[taken.index].to_numpy()
        whole = size[(taken.to_numpy() == size) & (size > 1)]
        surprise = -(whole - 1).sum() * np.log(len(selected) / len(frame))
        if (
            len(whole) >= FEWEST_GROUPS
            and whole.sum() >= WHOLE_SHARE * taken[size > 1].sum()
            and surprise > SURPRISE
        ):
            # Of a number and a name for the same groups, the number is the safer key, and the shorter.
            found[str(label)] = (len(taken), -whole.sum(), sum(len(str(code)) for code in taken.index))
    return min(found, key=found.__getitem__, default=None)
