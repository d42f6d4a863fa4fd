"""How honest the design-based errors are on a well-behaved population, under each design."""

import argparse
from pathlib import Path

import pandas as pd

from tests.design.designs import DESIGNS, over_domains, population_of, simulate

ESTIMATORS = [
    "direct",
    "ratio",
    "greg",
    {"name": "rfre", "learner": {"trees": 20, "leaf_size": 50}},
    {"name": "rfre_unbiased", "splits": 8},
]
ENTERPRISES_IN_DOMAIN = 400
"""About 60 of them, or 230 units, are drawn."""


def main():
    """Print each design's range over estimators and indicators, as soon as it is known."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", nargs="+", default=list(DESIGNS), choices=list(DESIGNS))
    parser.add_argument("--domains", type=int, default=60)
    parser.add_argument("--samples", type=int, default=40)
    parser.add_argument(
        "--output", type=Path, help="a CSV file for the figures of each estimator and indicator"
    )
    arguments = parser.parse_args()
    population = population_of(ENTERPRISES_IN_DOMAIN * arguments.domains, arguments.domains)
    error = (2 / (arguments.domains * arguments.samples)) ** 0.5
    print(f"Each variance ratio has a Monte Carlo error of {error:.1%}.")
    print("| design | non-response | estimated over true variance | coverage |\n|---|---|---|---|")
    tables = {}
    for design in arguments.designs:
        for nonresponse in (False, True):
            table = over_domains(simulate(population, design, nonresponse, ESTIMATORS, arguments.samples))
            ratio, coverage = table["variance_ratio"], table["coverage"]
            ranges = f"{ratio.min():.2f} to {ratio.max():.2f} | {coverage.min():.1%} to {coverage.max():.1%}"
            print(f"| {design} | {'yes' if nonresponse else 'no'} | {ranges} |", flush=True)
            tables[design, nonresponse] = table
            if arguments.output:
                pd.concat(tables, names=["design", "nonresponse"]).to_csv(arguments.output)


if __name__ == "__main__":
    main()
