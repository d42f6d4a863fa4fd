"""CPU time of the linear estimators on the standard trial: a fit and 100 bootstrap replicates, warm.

Run `python -m benchmarks.linear_speed`. With `--peer PYTHON`, svy-sae's EBP is timed in that interpreter too.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.linear_bootstrap import TEXTBOOK_EBP
from benchmarks.merf_refit import STANDARD, first_sample
from smallwood.config.estimators import EstimatorEntry
from smallwood.config.indicators import Indicator
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit
from smallwood.study.loading import load_study
from smallwood.survey.domains import Domains

REPLICATES = 100
CASES = [
    ("mean", {"method": "eblup"}),
    ("mean", {"method": "ebp"}),
    ("mean", {**TEXTBOOK_EBP, "bootstrap": "parametric"}),
    ("mean", {"method": "mquantile"}),
    ("gini", {"method": "ebp"}),
]

SVY_SAE = """
import sys, time, polars, svy_sae
frame = polars.read_parquet(sys.argv[1])
for replicates in (2, int(sys.argv[2])):
    start = time.process_time()
    svy_sae.UnitLevel(frame.drop_nulls("y")).ebp(
        "y", x=["log_size", "staff"], area="domain", pop_data=frame.drop("y"), transformation="log",
        indicators=[svy_sae.Indicator.MEAN], threshold=1.0, n_mc=50, n_reps=replicates, rstate=1)
print(time.process_time() - start)
"""


def own_seconds(block, kind, options):
    block = replace(block, indicators={name: [Indicator(kind=kind)] for name in block.data})
    entry = EstimatorEntry.model_validate(options)
    fit(block, entry, 1)
    start = time.process_time()
    bootstrap(block, entry, fit(block, entry, 1), 1, range(REPLICATES))
    return time.process_time() - start


def peer_seconds(python, data):
    population = data.population
    columns = {"log_size": np.log(population.size), "staff": population.covariates["employees_2017q1"]}
    frame = pd.DataFrame(columns).assign(
        domain=population.domain, y=pd.Series(data.sample.y, data.sample.rows)
    )
    with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
        frame.to_parquet(file.name)
        output = subprocess.check_output([python, "-c", SVY_SAE, file.name, str(REPLICATES)], text=True)
    return float(output.split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a Python that has svy-sae 0.4.1, which needs version 3.12 or newer")
    arguments = parser.parse_args()
    block = first_sample(load_study(STANDARD, []))
    block = replace(block, domains=Domains(block.domains.breakdowns[:2]))
    print("| indicator | estimator | CPU seconds |\n|---|---|---|")
    for kind, options in CASES:
        print(f"| {kind} | {options} | {own_seconds(block, kind, options):.2f} |", flush=True)
    if arguments.peer:
        print(f"| mean | svy-sae | {peer_seconds(arguments.peer, *block.data.values()):.2f} |")


if __name__ == "__main__":
    main()
