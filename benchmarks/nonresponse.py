"""The bias that non-response adds to the overall total, against full response on the same samples."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.api import estimate_linked
from smallwood.config import parse_config
from smallwood.study.known import surveyed
from smallwood.study.loading import load_study
from smallwood.study.planning import plan_of
from smallwood.study.reading import read_population
from smallwood.study.scenarios import round_settings

STUDY = Path(__file__).parents[1] / "config" / "studies" / "standard-nonresponse.yaml"


def overall_totals(linked, settings, method):
    config = parse_config(settings | {"design": settings["design"] | {"nonresponse": method}})
    estimates = estimate_linked(linked, config).combined.estimates
    overall = estimates.query("breakdown == 'overall' and indicator == 'total'")
    return overall.set_index("estimator")[["estimate", "rmse"]]


def simulate(study, estimators, samples):
    """Estimates and errors as shares of the true total, by adjustment, sample and estimator."""
    known = read_population(study)
    plan = plan_of(known.frame, study)
    census = plan.marked(known.frame.linked)
    settings = round_settings(study, plan.round_strata)
    settings |= {"estimators": estimators, "bootstrap": {"replicates": 0}}
    runs = {}
    for sample in range(samples):
        rows, responds = plan.draw(study.seed, sample)
        full, partial = surveyed(census, rows, np.ones(len(rows), bool)), surveyed(census, rows, responds)
        runs["full response", sample] = overall_totals(full, settings, "strata")
        for method in ("strata", "propensity"):
            runs[method, sample] = overall_totals(partial, settings, method)
    return pd.concat(runs, names=["adjustment", "sample"]) / census.answers.iloc[:, 0].sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default=STUDY, help="a study with one target and simulated non-response")
    parser.add_argument("--estimators", nargs="+", default=["direct", "greg", "rfre", "final"])
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    runs = simulate(load_study(arguments.study), arguments.estimators, arguments.samples)
    print("| estimator | adjustment | added bias, % | RRMSE, % | estimated RRMSE, % |\n|---|---|---|---|---|")
    for (estimator, adjustment), own in runs.groupby(["estimator", "adjustment"], sort=False):
        full = runs.loc["full response"].xs(estimator, level="estimator")
        added = 100 * (own["estimate"].to_numpy() - full["estimate"])
        true, estimated = (100 * (errors**2).mean() ** 0.5 for errors in (own["estimate"] - 1, own["rmse"]))
        bias = f"{added.mean():+.2f} ± {added.sem():.2f}"
        print(f"| {estimator} | {adjustment} | {bias} | {true:.2f} | {estimated:.2f} |".replace("nan", ""))


if __name__ == "__main__":
    main()
