"""What MERF's light bootstrap refit saves, and what it does to the RMSE.

Both kinds of refit see the same bootstrap populations, around the first sample of a study. Costs are CPU time
in yardstick fits: scikit-learn's forest of 500 trees on the same sample.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from smallwood.config import parse_config
from smallwood.config.estimators import EstimatorEntry
from smallwood.forest.warm import warm
from smallwood.models.transformations import typical_magnitude
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import block_of, fit
from smallwood.stages.transform import transform
from smallwood.study.known import surveyed
from smallwood.study.loading import load_study
from smallwood.study.reading import read_population
from smallwood.study.scenarios import round_settings
from smallwood.survey.domains import Domains

STANDARD = Path(__file__).resolve().parents[1] / "config" / "studies" / "standard.yaml"
REFITS = {"default": {}, "equal trees": {"refit_trees": 200}, "full": {"refit_trees": None}}


def first_sample(study):
    frame, config = read_population(study).frame, parse_config(round_settings(study, study.sampling))
    selection = frame.plan(study, study.sampling).draw(study.seed, 0)
    linked = surveyed(frame.stratified(study.sampling), *selection)
    data = transform(linked, config, config.blocks()[0])
    return block_of(data, Domains.of(linked.codes, config.breakdowns), config)


def yardstick_seconds(data):
    covariates, y = data.population.covariates.iloc[data.sample.rows], data.sample.y
    x = covariates.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    forest = RandomForestRegressor(500, min_samples_leaf=5, oob_score=True, random_state=1)
    start = time.process_time()
    forest.fit(x, np.log(np.maximum(y, typical_magnitude(y, 0))))
    return time.process_time() - start


def replicated(block, fitted, options, replicates):
    """Each cell's RMSE, and the seconds of one whole replicate."""
    entry = EstimatorEntry(name="merf", method="merf", **options)
    start = time.process_time()
    table = bootstrap(block, entry, fitted, 1, range(replicates))
    seconds = (time.process_time() - start) / replicates
    squares = ((table["estimate"] - table["truth"]) ** 2)[table["indicator"] == "total"]
    return np.sqrt(squares.groupby(table["cell"]).mean()), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", type=Path, default=STANDARD)
    parser.add_argument("--replicates", type=int, default=100)
    arguments = parser.parse_args()
    block = first_sample(load_study(arguments.study, []))
    warm()
    fitted = fit(block, EstimatorEntry(name="merf", method="merf"), 1)
    yardstick = yardstick_seconds(next(iter(block.data.values())))
    results = {name: replicated(block, fitted, one, arguments.replicates) for name, one in REFITS.items()}
    print(f"One yardstick fit: {yardstick:.2f} s")
    for name, (rmse, seconds) in results.items():
        print(f"\n{name}: {seconds / yardstick:.4f} yardstick fits a replicate. RMSE over the full refit's:")
        ratio = pd.Series(rmse / results["full"][0]).groupby(block.domains.labels["breakdown"])
        print(ratio.describe(percentiles=[0.05, 0.5, 0.95]).round(3).to_string())


if __name__ == "__main__":
    main()
