"""The bias that non-response adds to the overall total, and how often intervals cover on skewed firms."""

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


def overall_totals(linked, settings, method, census):
    """By estimator: the overall total and its error, and where the first breakdown's true totals lie."""
    config = parse_config(settings | {"design": settings["design"] | {"nonresponse": method}})
    totals = estimate_linked(linked, config).combined.estimates.query("indicator == 'total'")
    overall = totals.query("breakdown == 'overall'").set_index("estimator")
    y = census.answers.iloc[:, 0]
    name, (variable,) = next(iter(config.breakdowns.items()))
    domains = totals[totals["breakdown"] == name].query("rmse > 0")
    truth = domains[variable].map(y.groupby(census.codes[variable].astype("str")).sum())
    missed = pd.DataFrame({"above": truth > domains["upper"], "below": truth < domains["lower"]})
    covered = (overall["lower"] <= y.sum()) & (y.sum() <= overall["upper"])
    return (
        (overall[["estimate", "rmse"]] / y.sum())
        .assign(covered=covered)
        .join(missed.groupby(domains["estimator"]).mean())
    )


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
        runs["full response", sample] = overall_totals(full, settings, "strata", census)
        for method in ("strata", "propensity"):
            runs[method, sample] = overall_totals(partial, settings, method, census)
    return pd.concat(runs, names=["adjustment", "sample"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default=STUDY, help="a study with one target and simulated non-response")
    parser.add_argument("--estimators", nargs="+", default=["direct", "greg", "rfre", "final"])
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    runs = simulate(load_study(arguments.study), arguments.estimators, arguments.samples)
    print("| estimator | adjustment | added bias, % | RRMSE, % | estimated RRMSE, % ", end="")
    print("| overall total covered | domain's truth above | below |\n" + "|---" * 8 + "|")
    for (estimator, adjustment), own in runs.groupby(["estimator", "adjustment"], sort=False):
        full = runs.loc["full response"].xs(estimator, level="estimator")
        added = 100 * (own["estimate"].to_numpy() - full["estimate"])
        true, estimated = (100 * (errors**2).mean() ** 0.5 for errors in (own["estimate"] - 1, own["rmse"]))
        bias = f"{added.mean():+.2f} ± {added.sem():.2f}"
        shares = " | ".join(f"{share:.1%}" for share in own[["covered", "above", "below"]].mean())
        print(f"| {estimator} | {adjustment} | {bias} | {true:.2f} | {estimated:.2f} | {shares} |")


if __name__ == "__main__":
    main()
