"""The units behind the published figures."""

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.numerics.arrays import Bools, Ints
from smallwood.publish.release import Microdata
from smallwood.stages.results import Results
from smallwood.survey.domains import Domains
from smallwood.survey.linked import INACTIVE, MISSING, Linked

FINAL = "final"


def microdata_of(results: Results, domains: Domains) -> Microdata:
    """Each unit's contributor and cells, and its answer or else `final`'s prediction."""
    values = {}
    observed = {}
    for target in results.config.targets:
        data = results.data[target]
        values[target] = data.completed(results.fits[target, FINAL].prediction)
        observed[target] = np.bincount(data.sample.rows, minlength=len(values[target])) > 0
        if not np.isfinite(values[target]).all():
            raise InputError(f"{target}: `{FINAL}` leaves units without a value, so it can't be published.")
    starts = np.cumsum([0, *map(len, domains.breakdowns)]).tolist()
    cells = {part.name: part.code + start for part, start in zip(domains.breakdowns, starts, strict=False)}
    contributor = _contributors(results.linked, results.config.publish.disclosure.enterprise_group)
    selected = results.linked.selected
    active = np.ones(len(contributor), dtype=bool)
    active[selected.loc[selected["status"] == INACTIVE, "unit"]] = False
    tables = [{"contributor": contributor, "active": active}, cells, values, observed]
    return Microdata(results.linked.ids, *(pd.DataFrame(table, copy=False) for table in tables))


def take_none_rows(results: Results, target: str) -> Ints:
    """The units that could not be sampled."""
    units = results.data[target].weighted_units
    return units.rows[units.take_none]


def mostly_take_none(results: Results, microdata: Microdata, domains: Domains) -> dict[str, Bools]:
    """By target, the cells that owe more than half of their value to units that could not be sampled."""
    cells = {}
    for target in results.config.targets:
        size = microdata.values[target].abs().to_numpy()
        rows = take_none_rows(results, target)
        cells[target] = domains.sum(size[rows], rows) > domains.sum(size) / 2
    return cells


def supplied_totals(config: Config) -> list[str]:
    """The targets whose overall total was given to the estimator, and so is known outside the round."""
    return [
        target
        for entry in config.estimators
        if entry.name == FINAL
        for target in entry.options.get("totals", {})
    ]


def _contributors(linked: Linked, group_column: str | None) -> Ints:
    """One number for each enterprise group, and one for each unit outside any group."""
    alone = np.arange(len(linked.ids), dtype=np.int32)
    if group_column is None:
        return alone
    group = linked.codes[group_column]
    return pd.factorize(np.where(group == MISSING, -1 - alone, group.cat.codes))[0].astype(np.int32)
