"""Small finished rounds in which each unit's value is given, so that tests know the truth."""

import numpy as np
import pandas as pd

from smallwood.config import parse_config
from smallwood.estimators.base import Fit
from smallwood.indicators.definitions import Distribution
from smallwood.numerics.division import quotient
from smallwood.publish.prepare import prepare
from smallwood.stages.combine import Combined
from smallwood.stages.results import Results
from smallwood.survey.data import Sample, TargetData
from smallwood.survey.domains import Domains
from smallwood.survey.linked import MISSING, RESPONDENT, Linked


def results_of(units, breakdowns, targets=("y",), **settings):
    """`units` has the codes and targets, and may have `id`, `observed` and the `cv` of each unit's cells."""
    targets = targets if isinstance(targets, dict) else {name: {} for name in targets}
    config = parse_config({"round": "2018q1", "targets": targets, "breakdowns": breakdowns, **settings})
    units = units.reset_index(drop=True)
    ids = pd.DataFrame({"id": units.get("id", units.index).astype("str")})
    columns = [*config.breakdown_variables(), *config.publish.code_columns()]
    codes = units[columns].astype("str").fillna(MISSING).astype("category")
    rows = np.flatnonzero(units.get("observed", np.ones(len(units))))
    selected = pd.DataFrame({"unit": rows, "status": RESPONDENT})
    linked = Linked(ids, codes, pd.DataFrame(), selected, units[list(targets)].iloc[rows])
    return results_from(linked, config, units, units.get("cv", 0.0123))


def results_from(linked, config, units, cv=None, error_for_each_euro=None):
    """A round whose units have the values in `units`, with a CV or else errors of the predicted part."""
    domains = Domains.of(linked.codes, config.breakdowns)
    data, fits, tables = {}, {}, []
    for name, target in config.targets.items():
        y = units[name].to_numpy(float)
        rows = linked.selected["unit"].to_numpy()[linked.answers[name].notna()]
        ones = np.ones(len(rows))
        data[name] = TargetData(name, None, Sample(rows, y[rows], ones, ones.astype(int), ones > 0))
        fits[name, "final"] = Fit(y)
        if cv is None:
            predicted = domains.sum(np.where(np.isin(np.arange(len(y)), rows), 0, y))
            relative = error_for_each_euro * np.nan_to_num(quotient(predicted, domains.sum(y)))
        else:
            relative = domains.sum(np.broadcast_to(cv, len(units))) / domains.counts
        for indicator in target.indicators:
            estimate = _estimate(indicator, y, units, domains)
            rmse = relative * np.abs(estimate)
            numbers = {"rmse": rmse, "cv": quotient(rmse, np.abs(estimate)), "estimate": estimate}
            numbers |= {"lower": estimate - 1.96 * rmse, "upper": estimate + 1.96 * rmse}
            tables.append(
                domains.labels.assign(target=name, indicator=indicator.name, estimator="final", **numbers)
            )
    return Results(config, linked, data, fits, Combined(pd.concat(tables, ignore_index=True)))


def _estimate(indicator, y, units, domains):
    if indicator.kind == "total":
        return domains.sum(y)
    if indicator.kind in ("mean", "mean_active"):
        return domains.sum(y) / domains.counts
    if indicator.kind == "ratio":
        return quotient(domains.sum(y), domains.sum(units[indicator.denominator].to_numpy(float)))
    return Distribution(domains, y).indicator(indicator)


def published(units, breakdowns, targets=("y",), released=(), related=(), **settings):
    """The public table with its labels, and the confidential record."""
    publication, record = prepare(results_of(units, breakdowns, targets, **settings), released, related)
    labels = publication.labels.iloc[publication.figures["cell"]].reset_index(drop=True)
    return pd.concat([labels, publication.figures], axis=1), record


def units_of(cells, columns=("row", "column")):
    """From {codes: the values of the cell's units}."""
    rows = [(*np.atleast_1d(codes), float(value)) for codes, values in cells.items() for value in values]
    return pd.DataFrame(rows, columns=[*columns[: len(rows[0]) - 1], "y"])


def random_units(seed, size=150, **levels):
    """Skewed values in cells of very unequal size."""
    rng = np.random.default_rng(seed)
    codes = {
        name: rng.choice(count, size, p=rng.dirichlet(np.full(count, 1.5))) for name, count in levels.items()
    }
    return pd.DataFrame(codes).astype("str").assign(y=rng.lognormal(8, 1.6, size).round(2))


TWO_WAY = {"by_row": ["row"], "by_column": ["column"], "inner": ["row", "column"]}
