"""Compare a plan's anticipated CVs with the simulated ones, for docs/planning.md.

Each plan learns from the period before the trial's. Example: python -m benchmarks.planning season
"""

import argparse

import numpy as np

from benchmarks.accuracy import PLANNED, STUDIES
from smallwood.study.loading import load_study
from smallwood.study.plan_report import anticipated
from smallwood.study.reading import read_population
from smallwood.study.repeat import estimate_samples
from smallwood.study.scenarios import round_config, scenarios

PROXIES = {
    "season": "{earlier: turnover_2017q2, later: turnover_2017q3}",
    "emissions": "{earlier: emissions_2016, later: emissions_2018}",
    "farms": "{earlier: acres82, later: acres87}",
}


def median_cvs(trial, samples):
    """The median domain's anticipated CV, and its RRMSE under `final`."""
    settings = [
        *PLANNED,
        f"sampling.proxies={PROXIES[trial]}",
        "bootstrap={replicates: 0}",
        "estimators=[final]",
    ]
    study = load_study(STUDIES / f"{trial}.yaml", settings)
    known = read_population(study)
    planner = known.frame.planner(round_config(study, []), study.sampling, {})
    promised = anticipated(planner, planner.best()).query("breakdown != 'overall'")["cv"]
    rows = estimate_samples(known, study, scenarios(study)[0], range(samples))
    rows = rows.merge(known.truth.query("truth != 0 and breakdown != 'overall'"), on="cell")
    squares = (rows["estimate"] / rows["truth"] - 1) ** 2
    return promised.median(), np.sqrt(squares.groupby(rows["cell"]).mean()).median()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", default=list(PROXIES))
    parser.add_argument("--samples", type=int, default=200)
    arguments = parser.parse_args()
    for trial in arguments.trials:
        promised, found = median_cvs(trial, arguments.samples)
        print(f"{trial}: anticipated {promised:.2%}, simulated {found:.2%}, ratio {promised / found:.2f}")


if __name__ == "__main__":
    main()
