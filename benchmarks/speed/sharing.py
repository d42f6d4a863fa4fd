"""What the sharing of trees between replicates does to the RMSE, on a tenth of the national round."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.speed.bench import block_in
from benchmarks.speed.page import table
from benchmarks.speed.refit import HEADER, METHODS, ratios, squared_errors
from smallwood.config.estimators import EstimatorEntry
from smallwood.models.learners import interface
from smallwood.stages.fit import fit
from smallwood.survey.domains import Domains
from smallwood.synthetic.rounds import write_national

REPLICATES = 60
BREAKDOWNS = {"industry": ["industry"], "size": ["size"], "VAT ratio by age": ["ratio", "old"]}
"""The last two follow the covariates, so the forest's error does not average out in them."""


def measure(bench):
    block = block_in(write_national(bench.folder / "sharing", 0.1))
    population = next(iter(block.data.values())).population
    x = population.covariates
    codes = {
        "industry": population.domain,
        "size": np.digitize(x["persons"], [2, 5, 10, 20]),
        "ratio": np.digitize((x["vat_q1"] / x["previous_turnover"]).rank(pct=True), [0.2, 0.4, 0.6, 0.8]),
        "old": x["age"] >= 8,
    }
    block = replace(block, domains=Domains.of(pd.DataFrame(codes).astype("category"), BREAKDOWNS))
    rows = []
    for method in METHODS:
        entry = EstimatorEntry(name=method, method=method)
        fitted = fit(block, entry, 1)
        shared = squared_errors(block, entry, fitted, REPLICATES)
        with patch.object(interface, "LARGE_FRAME", np.inf):
            grown = squared_errors(block, entry, fitted, REPLICATES)
        parts = block.domains.split(np.arange(len(block.domains)))[1:]
        for name, cells in zip(BREAKDOWNS, parts, strict=True):
            rows.append([f"`{method}` by {name}", *ratios(shared[:, cells], grown[:, cells])])
    return table(["estimator", *HEADER], rows)
