"""From each sample's estimates to the study's tables."""

from collections.abc import Callable, Iterator
from dataclasses import fields

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config.estimators import METHODS, EstimatorEntry
from smallwood.study.burden import burden
from smallwood.study.config import Study
from smallwood.study.performance import Draws, Performance
from smallwood.study.scenarios import Scenario, bootstrapped_estimators, scenarios

Samples = Callable[[Scenario, str, range], pd.DataFrame]
"""A scenario, an estimator's name and a range of cells to their rows of `estimate_samples`."""


def summarise(
    study: Study, truth: pd.DataFrame, designs: pd.DataFrame, samples: Samples
) -> dict[str, pd.DataFrame]:
    """The tables `domains` and `summary`, and with a target CV also `burden` and `burden_domains`."""
    by_domain, by_breakdown = [], []
    with threadpool_limits(1, "blas"):
        for scenario, n in zip(scenarios(study), designs["n"], strict=True):
            for entry in study.estimators:
                keys = {"design": scenario.design, "n": n, "estimator": entry.name}
                for cells, performance in _performances(study, scenario, entry, truth, samples):
                    by_domain.append(
                        pd.concat([pd.DataFrame(keys, cells.index), cells, performance.by_domain()], axis=1)
                    )
                    by_breakdown += [{**keys, **row} for row in _breakdown_rows(cells, performance)]
    tables = {"domains": pd.concat(by_domain, ignore_index=True), "summary": pd.DataFrame(by_breakdown)}
    if study.burden:
        tables["burden"], tables["burden_domains"] = burden(tables["domains"], study)
    return tables


def _performances(
    study: Study, scenario: Scenario, entry: EstimatorEntry, truth: pd.DataFrame, samples: Samples
) -> Iterator[tuple[pd.DataFrame, Performance]]:
    """One indicator at a time, so that memory stays small with many domains."""
    with_error = scenario.samples
    if METHODS[entry.method].bootstrapped:
        with_error = scenario.bootstrapped_samples if entry.name in bootstrapped_estimators(study) else 0
    for _, cells in truth.groupby(["target", "indicator"], sort=False):
        span = range(cells["cell"].min(), cells["cell"].max() + 1)
        rows = samples(scenario, entry.name, span).sort_values(["sample", "cell"])
        draws = _draws(rows, scenario.samples, span, with_error)
        if with_error < scenario.samples and _has_own_error(draws):
            draws = _draws(rows, scenario.samples, span, scenario.samples)
        performance = Performance(draws, cells["truth"].to_numpy(), cells["n_population"].to_numpy())
        yield cells.reset_index(drop=True), performance


def _draws(rows: pd.DataFrame, samples: int, cells: range, with_error: int) -> Draws:
    expected = np.repeat(np.arange(samples), len(cells)), np.tile(cells, samples)
    if not (np.array_equal(rows["sample"], expected[0]) and np.array_equal(rows["cell"], expected[1])):
        raise RuntimeError("The shards do not hold each sample of each domain exactly once.")
    names = [field.name for field in fields(Draws) if field.name != "with_error"]
    return Draws(
        **{name: rows[name].to_numpy().reshape(samples, -1) for name in names}, with_error=with_error
    )


def _has_own_error(draws: Draws) -> bool:
    """Whether a model-based estimator gave an error without the bootstrap, as an analytic MSE does."""
    return bool((draws.rmse[draws.with_error :] > 0).any())


def _breakdown_rows(cells: pd.DataFrame, performance: Performance) -> Iterator[dict[str, object]]:
    for (target, indicator, breakdown), own in cells.groupby(
        ["target", "indicator", "breakdown"], sort=False
    ):
        measures = performance.over(own.index.to_numpy(), overall=0)
        yield {"target": target, "indicator": indicator, "breakdown": breakdown, **measures}
