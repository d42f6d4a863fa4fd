"""The error of new units that no sample stands for."""

import numpy as np
import pandas as pd

from smallwood.estimators.base import NORMAL_MULTIPLE, Block
from smallwood.flags import FLAGS
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.survey.linked import BIRTH, BORN
from smallwood.uncertainty.errors import Key

MISJUDGED = 0.5
"""New firms are unlike old ones of their size in a register, and a model misses them by about this share."""


def with_births_error(tables: dict[Key, pd.DataFrame], block: Block) -> dict[Key, pd.DataFrame]:
    """Flag the cells with modelled births, and add half their share of the size to each relative error."""
    tables = dict(tables)
    for target, data in block.data.items():
        if (found := _modelled_births(data, block.domains)) is None:
            continue
        count, share = found
        for key in ((target, indicator.name) for indicator in block.indicators[target]):
            tables[key] = _widened(tables[key], count > 0, MISJUDGED * share)
    return tables


def _modelled_births(data: TargetData, domains: Domains) -> tuple[Floats, Floats] | None:
    labels = data.population.stratum_labels
    if BIRTH not in labels:
        return None
    units = data.weighted_units
    born = units.take_none & (labels[BIRTH] == BORN).to_numpy()[data.population.stratum[units.rows]]
    size = np.abs(data.population.size)
    # Against the frame's size, since a direct total of a thin cell is too noisy to divide by.
    whole = domains.sum(size)
    share = np.divide(
        domains.sum(size[units.rows[born]], units.rows[born]),
        whole,
        out=np.zeros(len(whole)),
        where=whole > 0,
    )
    return domains.sum(rows=units.rows[born]), share


def _widened(table: pd.DataFrame, marked: np.ndarray, relative: Floats) -> pd.DataFrame:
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
    return table.mask(pd.Series(marked, table.index), wider, axis=0)
