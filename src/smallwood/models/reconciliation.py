"""Making the predictions of tied targets keep their identities in each unit."""

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData
from smallwood.survey.identities import Identities

PASSES = 4
"""Each pass repeats only the units in which a value went below zero."""


def reconciled(tied: list[TargetData], predictions: list[Floats], identities: Identities) -> list[Floats]:
    """Each prediction moves in proportion to its size. What a unit did report stays as it is."""
    values = np.column_stack([data.completed(each) for data, each in zip(tied, predictions, strict=True)])
    free = np.ones(values.shape, bool)
    for column, data in enumerate(tied):
        free[data.sample.rows, column] = False
    nonnegative = np.array([(data.sample.y >= 0).all() for data in tied])
    least = 1e-6 * np.abs(values).mean() or 1.0

    rows = np.flatnonzero(free.any(axis=1))
    for remaining in reversed(range(PASSES)):
        values[rows] = identities.reconcile(values[rows], (np.abs(values[rows]) + least) * free[rows])
        # A value that went below zero starts again from zero, where it hardly moves.
        negative = (values < 0) & nonnegative & free
        rows = np.flatnonzero(negative.any(axis=1))
        if remaining:
            values[negative] = 0
    return [np.where(free[:, column], values[:, column], each) for column, each in enumerate(predictions)]
