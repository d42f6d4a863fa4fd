"""Stage 6: estimates and replicates become the round's table of estimates."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.estimators import build
from smallwood.estimators.base import Block
from smallwood.estimators.model_based import ModelEstimator
from smallwood.findings import Finding
from smallwood.stages.combining.births import with_births_error
from smallwood.stages.combining.change_rows import change_rows
from smallwood.stages.combining.checks import Checks
from smallwood.stages.combining.model_rows import ModelRows
from smallwood.stages.combining.rows import Cells, rows_of
from smallwood.stages.fit import Fitted
from smallwood.survey.domains import Domains
from smallwood.uncertainty.errors import Key, read_errors

Shards = Callable[[str], Iterable[pd.DataFrame]]
"""An estimator's name to its bootstrap shards, in order of replicate."""

MEASURES = ["estimate", "rmse", "cv", "lower", "upper", "n_sample", "n_population", "flags"]


@dataclass(frozen=True)
class Combined:
    """The rows of `estimates.parquet`, with what was noticed in making them."""

    estimates: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Diagnostics: `monte_carlo` and `agreement`."""
    findings: list[Finding] = field(default_factory=list)


def combine(block: Block, fitted: Mapping[str, Fitted], shards: Shards, config: Config) -> Combined:
    """One block's rows of `estimates.parquet`."""
    checks = Checks(block.domains)
    cells = {
        (target, indicator.name): Cells.of(block, target, indicator)
        for target, indicators in block.indicators.items()
        for indicator in indicators
    }
    rows: dict[Key, dict[str, pd.DataFrame]] = {key: {} for key in cells}
    for entry in config.estimators:
        estimator = build(entry)
        result = fitted[entry.name]
        if isinstance(estimator, ModelEstimator):
            errors = read_errors(shards(entry.name), len(block.domains))
            tables = ModelRows(entry.name, estimator, result, errors, checks).of(
                block.for_model(entry.name), cells
            )
        else:
            tables = {key: rows_of(result.estimates[key], cells[key]) for key in cells}
        tables = with_births_error(tables, block)
        tables |= change_rows(block, entry, result, tables, shards(entry.name))
        for key, table in tables.items():
            rows.setdefault(key, {})[entry.name] = table
    table = pd.concat(_labelled(rows, block.domains, config), ignore_index=True)
    return Combined(table, checks.tables(), checks.findings)


def gather(blocks: Iterable[Combined], config: Config) -> Combined:
    """The whole round's table, with the targets in the config's order."""
    parts = list(blocks)
    table = pd.concat([part.estimates for part in parts], ignore_index=True)
    order = np.argsort(pd.Index(list(config.targets)).get_indexer(table["target"]), kind="stable")
    tables = {
        name: pd.concat([part.tables[name] for part in parts], ignore_index=True) for name in parts[0].tables
    }
    findings = [finding for part in parts for finding in part.findings]
    return Combined(table.iloc[order].reset_index(drop=True), tables, findings)


def _labelled(
    rows: dict[Key, dict[str, pd.DataFrame]], domains: Domains, config: Config
) -> Iterator[pd.DataFrame]:
    """Rows by indicator, then by breakdown and label, with the estimators of a domain together."""
    variables = config.breakdown_variables()
    labels = domains.labels.reindex(columns=["breakdown", *variables]).astype("str")
    position = pd.factorize(labels["breakdown"])[0]
    order = labels.assign(breakdown=position).sort_values(["breakdown", *variables]).index.to_numpy()
    for (target, indicator), tables in rows.items():
        names = list(tables)
        cell = order.repeat(len(tables))
        estimator = np.tile(np.arange(len(names)), len(order))
        values = pd.concat(tables.values(), ignore_index=True).iloc[estimator * len(order) + cell]
        values = values.assign(n_population=domains.counts[cell].astype(np.int64))[MEASURES]
        keys = pd.DataFrame(
            {"round": config.round, "target": target, "indicator": indicator}, range(len(cell))
        )
        named = labels.iloc[cell].assign(estimator=np.array(names)[estimator])
        yield pd.concat([keys, named.reset_index(drop=True), values.reset_index(drop=True)], axis=1)
