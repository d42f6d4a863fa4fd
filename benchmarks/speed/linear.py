"""The EBP of domain means with its bootstrap, beside svy-sae's."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.linear_bootstrap import TEXTBOOK_EBP
from benchmarks.speed.clock import seconds_of
from benchmarks.speed.comparison import Comparison
from smallwood.config.estimators import EstimatorEntry
from smallwood.config.indicators import Indicator
from smallwood.models.linear.design_matrix import filled_column
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit
from smallwood.survey.domains import Domains
from smallwood.survey.size import floored

REPLICATES = 100
VARIANTS = {
    "svy-sae's method (logs, normal errors)": {**TEXTBOOK_EBP, "bootstrap": "parametric"},
    "default settings": {"method": "ebp"},
}


def comparisons(bench):
    means = {bench.data.name: [Indicator(kind="mean")]}
    block = replace(bench.block, indicators=means, domains=Domains(bench.block.domains.breakdowns[:2]))
    peer = bench.peers.run("ebp.py", [_frame(bench.data)], REPLICATES)

    def estimate(entry):
        bootstrap(block, entry, fit(block, entry, 1), 1, range(REPLICATES))

    for name, options in VARIANTS.items():
        seconds = seconds_of(estimate, EstimatorEntry.model_validate(options), repeats=3)
        work = f"EBP means with {REPLICATES} replicates, {name}"
        yield Comparison(work, seconds, {"svy-sae": peer and peer[0]})


def _frame(data):
    population, sample = data.population, data.sample
    others = population.covariates.select_dtypes("number").columns.difference([population.size_name])
    columns = {name: filled_column(population, name) for name in others}
    y = pd.Series(np.maximum(sample.y, sample.y[sample.y > 0].min()), sample.rows)
    logs = np.log(floored(population.size))
    return pd.DataFrame({"log_size": logs, **columns}).assign(domain=population.domain, y=y)
