"""From each sample's estimates to the study's tables."""

from collections.abc import Callable, Iterator
from dataclasses import fields

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config.estimators import METHODS, EstimatorEntry
from smallwood.numerics.arrays import Floats
from smallwood.study.burden import burden
from smallwood.study.config import Study
from smallwood.study.performance import Draws, Performance, ranks
from smallwood.study.scenarios import Scenario, bootstrapped_estimators, scenarios

PART = ["target", "indicator", "breakdown"]
WORST = 3
"""The domains that `worst_covered` names."""
Samples = Callable[[Scenario, str, range], pd.DataFrame]
"""A scenario, an estimator's name and a range of cells to their rows of `estimate_samples`."""


def summarise(
    study: Study, truth: pd.DataFrame, designs: pd.DataFrame, samples: Samples
) -> dict[str, pd.DataFrame]:
    """The tables `domains` and `summary`, and with a target CV also `burden` and `burden_domains`."""
    by_domain = []
    by_breakdown = []
    variables = list(
        truth.columns.difference(
            ["cell", "target", "indicator", "breakdown", "n_population", "truth"], sort=False
        )
    )
    with threadpool_limits(1, "blas"):
        for scenario, n in zip(scenarios(study), designs["n"], strict=True):
            rows: dict[tuple[tuple[str, ...], str], dict[str, object]] = {}
            rrmse: dict[tuple[str, ...], dict[str, Floats]] = {}
            for entry in study.estimators:
                keys = {"design": scenario.design, "n": n, "estimator": entry.name}
                for cells, performance in _performances(study, scenario, entry, truth, samples):
                    table = pd.concat(
                        [pd.DataFrame(keys, cells.index), cells, performance.by_domain()], axis=1
                    )
                    by_domain.append(table)
                    for part, own in table.groupby(PART, sort=False):
                        domains = own.index.to_numpy()
                        rrmse.setdefault(part, {})[entry.name] = performance.measures["rrmse"][:, domains]
                        rows[part, entry.name] = {
                            **keys,
                            **dict(zip(PART, part, strict=True)),
                            **performance.over(domains, overall=0),
                            **_worst_covered(own, variables),
                        }
            ranked = {part: ranks(estimators) for part, estimators in rrmse.items()}
            by_breakdown += [row | ranked[part][name] for (part, name), row in rows.items()]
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
        counts = cells["n_population"].to_numpy()
        is_change = cells["indicator"].iloc[0].startswith("change")
        performance = Performance(
            draws, cells["truth"].to_numpy(), counts, scenario.bootstrapped_samples, is_change
        )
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


def _worst_covered(domains: pd.DataFrame, variables: list[str]) -> dict[str, object]:
    worst = domains[domains["coverage"] < 1].nsmallest(WORST, "coverage")
    names = [
        f"{' / '.join(row[variables].dropna()) or row['breakdown']} ({row['coverage']:.0%})"
        for _, row in worst.iterrows()
    ]
    return {"worst_coverage": domains["coverage"].min(), "worst_covered": ", ".join(names)}
