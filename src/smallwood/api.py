"""A round in memory."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from smallwood.config import Config, parse_config
from smallwood.config.estimators import METHODS
from smallwood.editing.queries import find_queries
from smallwood.editing.query_file import describe
from smallwood.errors import QueryWarning
from smallwood.inputs import read_inputs
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.combine import combine, gather
from smallwood.stages.edit import with_queries
from smallwood.stages.fit import block_of, fit
from smallwood.stages.link import link
from smallwood.stages.results import Results
from smallwood.stages.transform import transform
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


def reviewed(results: Results, last_answers: pd.DataFrame | None = None) -> Results:
    """The results with their open queries, of which the caller's caller is warned."""
    queries = find_queries(results.linked, results.config, last_answers)
    if len(queries):
        warnings.warn(QueryWarning(describe(queries), queries.drop(columns="unit")), stacklevel=3)
    return replace(results, combined=with_queries(results.combined, results.linked, queries, results.config))


def estimate_linked(linked: Linked, config: Config) -> Results:
    """All stages from transform to combine."""
    domains = Domains.of(linked.codes, config.breakdowns)
    replicates = range(config.bootstrap.replicates)
    data, fits, combined = {}, {}, []
    for targets in config.blocks():
        block = block_of(transform(linked, config, targets), domains, config)
        fitted = {entry.name: fit(block, entry, config.seed) for entry in config.estimators}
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
