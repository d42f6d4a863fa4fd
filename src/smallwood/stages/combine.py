"""Stage 6: estimates and replicates become the round's table of estimates."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit
from threadpoolctl import threadpool_limits

from smallwood.bootstrap.errors import ReplicateErrors
from smallwood.bootstrap.measures import Adjustment, Key, read_errors
from smallwood.bootstrap.size_aware import SizeAwareWorld
from smallwood.config import Config
from smallwood.estimators import build
from smallwood.estimators.base import Block, BlockEstimates
from smallwood.estimators.model_based import ModelEstimator
from smallwood.findings import Finding
from smallwood.stages.combining.checks import Checks
from smallwood.stages.combining.rows import Cells, rows_of, with_model_flags
from smallwood.stages.fit import Fitted
from smallwood.survey.domains import Domains

Shards = Callable[[str], Iterable[pd.DataFrame]]
"""An estimator's name to its bootstrap shards, in order of replicate."""

SCALE_WITH_TARGET = ("total", "mean", "mean_active", "quantile", "ratio")
MEASURES = ["estimate", "rmse", "cv", "lower", "upper", "n_sample", "n_population", "flags"]


@dataclass(frozen=True)
class Combined:
    estimates: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Diagnostics: `monte_carlo` and `agreement`."""
    findings: list[Finding] = field(default_factory=list)


def combine(block: Block, fitted: Mapping[str, Fitted], shards: Shards, config: Config) -> Combined:
    """One block's rows of `estimates.parquet`."""
    cells = {
        (target, indicator.name): Cells.of(block, target, indicator)
        for target, indicators in block.indicators.items()
        for indicator in indicators
    }
    rows: dict[Key, dict[str, pd.DataFrame]] = {key: {} for key in cells}
    checks = Checks(block.domains)
    for entry in config.estimators:
        estimator, result = build(entry), fitted[entry.name]
        estimates, errors = result.estimates, read_errors(shards(entry.name), len(block.domains))
        if isinstance(estimator, ModelEstimator):
            estimates = estimates | _bootstrapped(block, estimator, result, errors, checks, entry.name)
            disagrees = {
                target: checks.disagreement(entry.name, data, result.fits[target].prediction)
                for target, data in block.data.items()
            }
            estimates = {
                key: with_model_flags(estimates[key], cells[key], disagrees[key[0]]) for key in cells
            }
        for key in cells:
            # An RMSE from few replicates is itself uncertain.
            quantile = stdtrit(config.bootstrap.replicates, 0.975) if key in errors else ndtri(0.975)
            rows[key][entry.name] = rows_of(estimates[key], cells[key], quantile)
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


def _bootstrapped(
    block: Block,
    estimator: ModelEstimator,
    fitted: Fitted,
    errors: dict[Key, ReplicateErrors],
    checks: Checks,
    name: str,
) -> BlockEstimates:
    """The estimates that have replicates, with their RMSE."""
    results = {}
    for target, data in block.data.items():
        indicators = [one for one in block.indicators[target] if (target, one.name) in errors]
        fit, adjustment = fitted.fits[target], None
        with threadpool_limits(1, "blas"):
            if indicators and isinstance(world := estimator.world(data, fit), SizeAwareWorld):
                adjustment = Adjustment.of(
                    world, block.domains, block.domains.sum(data.completed(fit.prediction))
                )
        for indicator in indicators:
            key = (target, indicator.name)
            estimate, mse = fitted.estimates[key].estimate, errors[key].mse
            if adjustment and indicator.kind in SCALE_WITH_TARGET:
                mse = adjustment.mse(errors[key], estimate)
                if name == "final" and indicator is indicators[0]:
                    checks.unmodelled_effects(target, 2 * adjustment.unmodelled(estimate) > mse)
            checks.monte_carlo(name, key, errors[key])
            results[key] = replace(fitted.estimates[key], rmse=np.sqrt(mse))
    return results


def _labelled(
    rows: dict[Key, dict[str, pd.DataFrame]], domains: Domains, config: Config
) -> Iterator[pd.DataFrame]:
    """Rows by indicator, then by breakdown and label, with the estimators of a domain together."""
    variables = config.breakdown_variables()
    labels = domains.labels.reindex(columns=["breakdown", *variables]).astype("str")
    position = pd.factorize(labels["breakdown"])[0]
    order = labels.assign(breakdown=position).sort_values(["breakdown", *variables]).index.to_numpy()
    for (target, indicator), tables in rows.items():
        names, cell = list(tables), order.repeat(len(tables))
        estimator = np.tile(np.arange(len(names)), len(order))
        values = pd.concat(tables.values(), ignore_index=True).iloc[estimator * len(order) + cell]
        values = values.assign(n_population=domains.counts[cell].astype(np.int64))[MEASURES]
        keys = pd.DataFrame(
            {"round": config.round, "target": target, "indicator": indicator}, range(len(cell))
        )
        named = labels.iloc[cell].assign(estimator=np.array(names)[estimator])
        yield pd.concat([keys, named.reset_index(drop=True), values.reset_index(drop=True)], axis=1)
