"""A round in memory."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from smallwood.config import Config, parse_config
from smallwood.config.estimators import METHODS
from smallwood.config.period import Period
from smallwood.editing.queries import find_queries
from smallwood.editing.query_file import describe
from smallwood.errors import InputError, QueryWarning
from smallwood.inputs import read_inputs
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.combine import combine, gather
from smallwood.stages.earlier import FinishedRound, last_answers_of, rounds_before, still_needed
from smallwood.stages.edit import with_queries
from smallwood.stages.fit import fit
from smallwood.stages.link import link
from smallwood.stages.results import Results
from smallwood.stages.transform import prepared_block
from smallwood.stages.validate import validate
from smallwood.survey.domains import Domains
from smallwood.survey.linked import Linked


def estimate(
    frame: pd.DataFrame,
    survey: pd.DataFrame,
    config: Mapping[str, Any],
    registers: Mapping[str, pd.DataFrame] | None = None,
    treatments: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Run a round on tables and return what `estimates.parquet` would hold. No file is written.

    Open queries raise a `QueryWarning`, and the figures that they concern have the flag `queried`.
    """
    settings = parse_config(config)
    inputs = validate(read_inputs(settings, frame, survey, registers), settings)
    return reviewed(estimate_linked(link(inputs, settings, treatments), settings)).combined.estimates


def estimate_series(
    frames: Mapping[str, pd.DataFrame],
    surveys: Mapping[str, pd.DataFrame],
    config: Mapping[str, Any],
    registers: Mapping[str, Mapping[str, pd.DataFrame]] | None = None,
    treatments: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Run a round for each period, such as `2017-Q4`, and return their estimates with the period in `round`.

    The tables are given by period. Each round has `change` and `change_year` where it has their base.
    """
    if set(frames) != set(surveys) or not set(registers or {}) <= set(surveys):
        raise InputError("Give a frame and a survey for each period, and registers for no other period.")
    finished: dict[Period, Results] = {}
    tables = []
    for period, name in sorted(_periods(surveys).items()):
        settings = parse_config({**config, "round": name, "period": str(period)})
        inputs = read_inputs(settings, frames[name], surveys[name], (registers or {}).get(name))
        try:
            linked = link(validate(inputs, settings), settings, treatments)
            earlier = rounds_before(settings, finished if settings.series.change else {})
            results = reviewed(estimate_linked(linked, settings, earlier), last_answers_of(linked, earlier))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        tables.append(results.combined.estimates)
        finished = still_needed(finished, period, results)
    return pd.concat(tables, ignore_index=True)


def _periods(surveys: Mapping[str, pd.DataFrame]) -> dict[Period, str]:
    periods = {period: name for name in surveys if (period := Period.read(str(name)))}
    if not surveys or len(periods) < len(surveys) or len({period.frequency for period in periods}) > 1:
        raise InputError(
            "The keys must be distinct periods of one frequency, such as 2017, 2017-Q4 or 2016-M10, "
            f"and are: {', '.join(map(str, surveys))}."
        )
    return periods


def reviewed(results: Results, last_answers: pd.DataFrame | None = None) -> Results:
    """The results with their open queries, of which the caller's caller is warned."""
    queries = find_queries(results.linked, results.config, last_answers)
    if len(queries):
        warnings.warn(QueryWarning(describe(queries), queries.drop(columns="unit")), stacklevel=3)
    return replace(results, combined=with_queries(results.combined, results.linked, queries, results.config))


def estimate_linked(linked: Linked, config: Config, finished: Sequence[FinishedRound] = ()) -> Results:
    """All stages from transform to combine. Change is measured from the `finished` rounds."""
    domains = Domains.of(linked.codes, config.breakdowns)
    replicates = range(config.bootstrap.replicates)
    data = {}
    fits = {}
    combined = []
    for targets in config.blocks():
        block = prepared_block(linked, config, targets, domains, finished)
        fitted = {entry.name: fit(block, entry, config.seed, bool(replicates)) for entry in config.estimators}
        shards = {
            entry.name: [bootstrap(block, entry, fitted[entry.name], config.seed, replicates)]
            if replicates and METHODS[entry.method].bootstrapped
            else []
            for entry in config.estimators
        }
        combined.append(combine(block, fitted, shards.__getitem__, config))
        data.update(block.data)
        fits.update({(target, name): fitted[name].fits[target] for name in fitted for target in targets})
    return Results(config, linked, data, fits, gather(combined, config))
