"""The error of new units that no sample stands for."""

import numpy as np
import pandas as pd

from smallwood.estimators.base import NORMAL_MULTIPLE, Block
from smallwood.flags import FLAGS
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.survey.linked import BIRTH, BORN
from smallwood.survey.size import positive_size
from smallwood.uncertainty.errors import Key

MISJUDGED = 0.5
"""New firms are unlike old ones of their size in a register, and a model misses them by about this share."""


def with_births_error(tables: dict[Key, pd.DataFrame], block: Block) -> dict[Key, pd.DataFrame]:
    """Flag the cells with modelled births, and add their error to that of each indicator."""
    tables = dict(tables)
    for target, data in block.data.items():
        relative = births_error(data, block.domains)
        for indicator in block.indicators[target] if relative.any() else []:
            tables[target, indicator.name] = _widened(tables[target, indicator.name], relative)
    return tables


def births_error(data: TargetData, domains: Domains) -> Floats:
    """Each cell's relative error from its modelled births: half of their share of the size measure.

    A direct total of a thin cell would be too noisy to divide by.
    """
    labels = data.population.stratum_labels
    if BIRTH not in labels:
        return np.zeros(len(domains))
    units = data.weighted_units
    rows = units.rows[
        units.take_none & (labels[BIRTH] == BORN).to_numpy()[data.population.stratum[units.rows]]
    ]
    size = data.population.derived(positive_size)
    return MISJUDGED * domains.sum(size[rows], rows) / domains.sum(size)


def _widened(table: pd.DataFrame, relative: Floats) -> pd.DataFrame:
    estimate = table["estimate"]
    added = relative * estimate.abs()
    rmse = np.hypot(table["rmse"], added)
    lower = estimate - np.hypot(estimate - table["lower"], NORMAL_MULTIPLE * added)
    upper = estimate + np.hypot(table["upper"] - estimate, NORMAL_MULTIPLE * added)
    wider = table.assign(
        rmse=rmse,
        cv=rmse / estimate.abs().where(estimate != 0),
        lower=lower.mask((table["lower"] >= 0) & (lower < 0), 0),
        upper=upper,
        flags=[sorted([*flags, "births"], key=list(FLAGS).index) for flags in table["flags"]],
    )
    return table.mask(pd.Series(relative > 0, table.index), wider, axis=0)
