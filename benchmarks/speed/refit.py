"""What the bootstrap's shortcuts do to the RMSE. Each refit sees the same populations."""

from dataclasses import replace

import numpy as np

from benchmarks.speed.page import table
from smallwood.config.estimators import EstimatorEntry
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit

REPLICATES = 100
WHERE_FORESTS_MATTER = "nonlinear.yaml"


def measure(bench):
    other = replace(bench, folder=bench.folder / "refit", study=bench.study.with_name(WHERE_FORESTS_MATTER))
    rows = [
        [f"`{trial.study.stem}`", f"`{method}`", *_ratios(trial.block, method)]
        for trial in (bench, other)
        for method in ("merf", "final")
    ]
    header = ["trial", "estimator", "domains", "median", "least", "greatest", "sd", "sd by chance"]
    return f"{table(header, rows)}\n\nFrom {REPLICATES} replicates."


def _ratios(block, method):
    fitted = fit(block, EstimatorEntry(name=method, method=method), 1)

    def squared_errors(**options):
        entry = EstimatorEntry(name=method, method=method, **options)
        drawn = bootstrap(block, entry, fitted, 1, range(REPLICATES)).query("indicator == 'total'")
        return ((drawn["estimate"] - drawn["truth"]) ** 2).to_numpy().reshape(REPLICATES, -1)

    short, full = squared_errors(), squared_errors(refit_trees=None)
    short, full = short[:, full.any(axis=0)], full[:, full.any(axis=0)]
    ratios = np.sqrt(short.mean(axis=0) / full.mean(axis=0))
    # The delta method, for each ratio's Monte Carlo variance.
    differences = short / short.mean(axis=0) - full / full.mean(axis=0)
    variances = differences.var(axis=0) / REPLICATES * (ratios / 2) ** 2
    figures = [*np.quantile(ratios, [0.5, 0, 1]), ratios.std(), np.sqrt(variances.mean())]
    return [len(ratios), *(f"{figure:.3f}" for figure in figures)]
