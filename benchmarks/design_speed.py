"""Time `direct` and `greg` for 1,000 domains beside R's survey package, and `rfre_unbiased` beside `rfre`."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.config import parse_config
from smallwood.stages.fit import block_of, fit
from smallwood.stages.link import link
from smallwood.stages.transform import transform
from smallwood.stages.validate import Inputs, validate
from smallwood.study.sampling import Plan
from smallwood.study.sampling_config import Sampling
from smallwood.survey.domains import Domains
from smallwood.synthetic import population

STRATA, COVARIATES = ["industry", "size_class"], ["revenue_2018", "working_persons"]
CONFIG = {
    "design": {"strata": STRATA},
    "targets": {"revenue_2020": {"covariates": COVARIATES, "indicators": ["total"]}},
    "breakdowns": {"fine": ["cell"]},
    "estimators": ["direct", "greg", "rfre", "rfre_unbiased"],
}
SURVEY = """
suppressPackageStartupMessages(library(survey))
files <- commandArgs(TRUE); frame <- read.csv(files[1]); s <- read.csv(files[2])
weigh <- function() svydesign(~1, strata = ~stratum, fpc = ~N, data = s)
direct <- system.time(by_cell <- svyby(~revenue_2020, ~cell, weigh(), svytotal))
greg <- system.time({
  design <- weigh()
  model <- lm(revenue_2020 ~ revenue_2018 + working_persons, s, weights = weights(design))
  synthetic <- rowsum(predict(model, frame), frame$cell)
  corrections <- svyby(~e, ~cell, update(design, e = residuals(model)), svytotal)
})
cat(sum(direct[1:2]), sum(greg[1:2]))
"""


def tables():
    units = population("retail")[["id", *STRATA, *COVARIATES, "revenue_2020"]].dropna(ignore_index=True)
    units["cell"] = np.random.default_rng(1).integers(1000, size=len(units))
    plan = Plan.of(units, units, Sampling(n=5000, strata=STRATA, allocation="neyman", size=COVARIATES[0]))
    sample = units.assign(stratum=plan.stratum, N=plan.frame_counts[plan.stratum]).iloc[plan.draw(1, 0)[0]]
    return units.drop(columns="revenue_2020"), sample


def our_seconds(frame, sample):
    """From linked tables to totals with their errors: weighting and numbering the domains count too."""
    config = parse_config(CONFIG)
    linked = link(validate(Inputs(frame, sample[["id", "revenue_2020"]]), config), config)

    def seconds(entry):
        start = time.process_time()
        data = transform(linked, config, ["revenue_2020"])
        fit(block_of(data, Domains.of(linked.codes, config.breakdowns), config), entry, config.seed)
        return time.process_time() - start

    return {entry.name: min(seconds(entry) for _ in range(3)) for entry in config.estimators}


def r_seconds(rscript, frame, sample):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("time.R", "frame.csv", "sample.csv")]
        files[0].write_text(SURVEY)
        frame.to_csv(files[1], index=False)
        sample.to_csv(files[2], index=False)
        output = subprocess.run([rscript, *files], check=True, stdout=subprocess.PIPE, text=True).stdout
    return dict(zip(["direct", "greg"], map(float, output.split()), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that has the survey package")
    frame, sample = tables()
    peer, ours = r_seconds(parser.parse_args().rscript, frame, sample), our_seconds(frame, sample)
    table = pd.DataFrame({"smallwood": ours, "R survey": peer})
    print("CPU seconds\n", table.assign(ratio=table["R survey"] / table["smallwood"]).round(3), sep="")


if __name__ == "__main__":
    main()
