"""Compare planned samples with Neyman's on the trials in config/studies/, for docs/planning.md.

Example: python -m benchmarks.planning standard season --designs neyman planned half
"""

import argparse

import numpy as np

from benchmarks.accuracy import STUDIES, TRIALS
from smallwood.config.sampling import Sampling
from smallwood.study.config import Study
from smallwood.study.loading import load_study
from smallwood.study.reading import read_population
from smallwood.study.repeat import estimate_samples
from smallwood.study.scenarios import scenarios

SEED = 7141
"""It differs from the trials' own, and from those that the plan was developed with."""


def with_design(study: Study, design: str) -> Study:
    """The trial as it is, or with a plan from the frame alone for the same or half the sample."""
    if design == "neyman":
        return study
    given = study.sampling
    n = (given.n or 0) // (2 if design == "half" else 1)
    sampling = Sampling(n=n, allocation="optimal", size=given.size, nonresponse=given.nonresponse)
    return study.model_copy(update={"sampling": sampling})


def errors(study: Study) -> dict[str, str]:
    """Each estimator's median / mean RRMSE in each breakdown, and its RRMSE for the overall total."""
    known = read_population(study)
    rows = estimate_samples(known, study, scenarios(study)[0], range(study.samples))
    rows = rows.merge(known.truth.query("truth != 0"), on="cell")
    squares = (rows["estimate"] / rows["truth"] - 1) ** 2
    rrmse = np.sqrt(squares.groupby([rows["estimator"], rows["breakdown"], rows["cell"]]).mean())
    cells = {}
    for (estimator, breakdown), values in rrmse.groupby(level=[0, 1]):
        both = f"{100 * values.median():.2f} / {100 * values.mean():.2f}"
        cells[f"{estimator}, {breakdown}"] = f"{100 * values.mean():.2f}" if breakdown == "overall" else both
    return cells


def main() -> None:
    """Print a line for each trial and design, as soon as it is done."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", default=TRIALS)
    parser.add_argument(
        "--designs", nargs="+", choices=["neyman", "planned", "half"], default=["neyman", "planned"]
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
    arguments = parser.parse_args()
    settings = [
        f"seed={SEED}",
        "bootstrap.replicates=0",
        "bootstrap.estimators=[]",
        "estimators=[direct, final]",
    ]
    for trial in arguments.trials:
        study = load_study(STUDIES / f"{trial}.yaml", [*settings, *arguments.set])
        for design in arguments.designs:
            found = errors(with_design(study, design))
            print(trial, design, *(f"{name}: {cell}" for name, cell in found.items()), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
