"""Made-up results of any size, so that the report is tested and timed without fitting anything."""

import numpy as np
import pandas as pd

from smallwood.config import parse_config
from smallwood.estimators.base import Fit
from smallwood.stages.combine import Combined
from smallwood.stages.results import Results
from smallwood.survey.data import Population, Sample, TargetData
from smallwood.survey.domains import Domains
from smallwood.survey.linked import RESPONDENT, Linked

DESIGN_BASED = {"direct", "greg", "rfre"}


def made_up(targets=("turnover",), industries=tuple("ABCDEF"), regions=5, **settings):
    """Each pair of industry and region has 12 units, of which 3 respond."""
    rng = np.random.default_rng(1)
    config = parse_config(
        {
            "targets": {target: {} for target in targets},
            "breakdowns": {"by_industry": ["industry"], "by_both": ["industry", "region"]},
            "estimators": ["direct", "greg", "final"],
            **settings,
        }
    )
    cells = pd.MultiIndex.from_product([industries, [f"R{k}" for k in range(regions)]]).repeat(12)
    codes = cells.to_frame(index=False, name=["industry", "region"]).astype("category")
    domains, rows = Domains.of(codes, config.breakdowns), np.arange(0, len(codes), 4)
    size, industry = rng.lognormal(11, 1, len(codes)), domains.breakdowns[1]
    population = Population(
        pd.DataFrame({"size": size}), size, "size", industry.code, industry.code, industry.labels
    )
    data, fits, estimates = {}, {}, []
    for target in targets:
        y = size * rng.lognormal(0, 0.2, len(size))
        sample = Sample(rows, y[rows], np.full(len(rows), 4.0), industry.code[rows], np.ones(len(rows), bool))
        data[target] = TargetData(target, population, sample)
        for entry in config.estimators:
            fits[target, entry.name] = Fit(size * rng.lognormal(0, 0.05, len(size)))
            totals = _totals(domains, y, rows, entry.method, rng).assign(target=target, estimator=entry.name)
            means = {name: totals[name] / domains.counts for name in ["estimate", "rmse", "lower", "upper"]}
            estimates += [totals.assign(indicator="total"), totals.assign(indicator="mean", **means)]
    linked = Linked(
        pd.DataFrame({"id": [f"unit{k}" for k in range(len(codes))]}),
        codes,
        population.covariates,
        pd.DataFrame({"unit": rows, "status": RESPONDENT}),
        pd.DataFrame({target: data[target].sample.y for target in targets}),
    )
    table = pd.concat(estimates, ignore_index=True).assign(round=config.round)
    return Results(config, linked, data, fits, Combined(table))


def _totals(domains, y, rows, method, rng):
    cv = (
        (0.4 if method == "direct" else 0.1)
        * rng.lognormal(0, 0.1, len(domains))
        * (12 / domains.counts) ** 0.5
    )
    estimate = domains.sum(y) * rng.lognormal(0, cv)
    rmse = cv * estimate
    # Bootstrap intervals need not be symmetric.
    below, above = (1.96, 1.96) if method in DESIGN_BASED else rng.uniform(1.7, 2.3, (2, len(domains)))
    return domains.labels.assign(
        estimate=estimate,
        rmse=rmse,
        cv=cv,
        lower=estimate - below * rmse,
        upper=estimate + above * rmse,
        n_sample=domains.sum(rows=rows).astype(int),
        n_population=domains.counts.astype(int),
        flags=[[] for _ in cv],
    )


def where(estimates, **values):
    return np.logical_and.reduce([estimates[name] == value for name, value in values.items()])
