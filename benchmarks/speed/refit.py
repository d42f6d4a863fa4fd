"""What the bootstrap's shortcuts do to the RMSE. Each refit sees the same populations."""

from dataclasses import replace

import numpy as np

from benchmarks.speed.page import table
from smallwood.config.estimators import EstimatorEntry
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit

REPLICATES = 40
WHERE_FORESTS_MATTER = "nonlinear.yaml"
METHODS = ["final", "merf"]
HEADER = ["domains", "median", "least", "greatest", "sd", "sd by chance"]


def measure(bench):
    other = replace(bench, folder=bench.folder / "refit", study=bench.study.with_name(WHERE_FORESTS_MATTER))
    rows = []
    for method in METHODS:
        entry = EstimatorEntry(name=method, method=method)
        whole = EstimatorEntry(name=method, method=method, refit_trees=None)
        fitted = fit(other.block, entry, 1)
        errors = (squared_errors(other.block, each, fitted, REPLICATES) for each in (entry, whole))
        rows.append([f"`{method}`", *ratios(*errors)])
    return table(["estimator", *HEADER], rows)


def squared_errors(block, entry, fitted, replicates):
    """Replicates by cells."""
    drawn = bootstrap(block, entry, fitted, 1, range(replicates)).query("indicator == 'total'")
    return ((drawn["estimate"] - drawn["truth"]) ** 2).to_numpy().reshape(replicates, -1)


def ratios(short, full):
    """A summary of each cell's RMSE from the squared errors `short` over that from `full`."""
    uncertain = full.mean(axis=0) > 1e-3  # Cells that are wholly observed have only rounding errors.
    short = short[:, uncertain]
    full = full[:, uncertain]
    ratio = np.sqrt(short.mean(axis=0) / full.mean(axis=0))
    # The delta method, for each ratio's Monte Carlo variance.
    differences = short / short.mean(axis=0) - full / full.mean(axis=0)
    variances = differences.var(axis=0) / len(full) * (ratio / 2) ** 2
    figures = [*np.quantile(ratio, [0.5, 0, 1]), ratio.std(), np.sqrt(variances.mean())]
    return [len(ratio), *(f"{figure:.3f}" for figure in figures)]
