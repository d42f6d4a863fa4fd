"""A well-behaved population, a sample from it under each design, and how honest the errors then are."""

import numpy as np
import pandas as pd
from scipy.special import expit

from smallwood.config import parse_config
from smallwood.indicators.definitions import Distribution, Totals
from smallwood.stages.combining.rows import Cells, rows_of
from smallwood.stages.fit import block_of, fit
from smallwood.stages.transform import transform
from smallwood.survey.domains import Domains
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, RESPONDENT, Linked

INDICATORS = [
    "total",
    "mean",
    "mean_active",
    {"kind": "ratio", "denominator": "wages"},
    {"kind": "share_above", "threshold": 130},
    {"kind": "quantile", "p": 0.5},
    "gini",
]
FRACTIONS = np.array([0.08, 0.15, 0.3])
"""Of the three strata."""
REPLICATES = 60
CLUSTERS = {"cluster": ["enterprise"]}
CALIBRATION = {"variables": ["band", "x"]}
DESIGNS = {
    "stratified": ({}, {}),
    "unequal": ({"selection": "fixed_size"}, {"weight": "w"}),
    "poisson": ({"selection": "poisson"}, {"weight": "w"}),
    "one_stage": (CLUSTERS, {}),
    "two_stages": (CLUSTERS, {}),
    "raked": ({"calibration": CALIBRATION | {"method": "raking"}}, {}),
    "supplied_calibrated": ({"calibration": CALIBRATION}, {"calibrated_weight": "w"}),
    "supplied_replicates": (
        {},
        {"weight": "w", "replicate_weights": {"prefix": "r", "count": REPLICATES, "method": "bootstrap"}},
    ),
}
"""The sections `design` and `survey` of each."""


def population_of(enterprises, domains, seed=0):
    """Enterprises of two to six units, which share a stratum, a region and a part of their errors."""
    rng = np.random.default_rng(seed)
    enterprise = np.repeat(np.arange(enterprises), rng.integers(2, 7, enterprises))
    n = len(enterprise)
    band = rng.choice(3, enterprises, p=[0.5, 0.3, 0.2])[enterprise]
    x = rng.uniform(20, 60, n) + 10 * band
    active = rng.random(n) > 0.03
    y = 30 + 2 * x + rng.normal(0, 12, enterprises)[enterprise] + rng.normal(0, 16, n)
    columns = {
        "enterprise": enterprise,
        "band": band,
        "region": rng.integers(0, domains, enterprises)[enterprise],
        "x": x,
        "active": active,
        "y": y * active,
        "wages": (0.3 * y + rng.normal(10, 5, n)) * active,
    }
    return pd.DataFrame(columns)


def draw(population, design, nonresponse, rng):
    """`Linked.selected`. With non-response, from 60% to 90% answer, the more the larger they are."""
    band, enterprise = population["band"].to_numpy(), population["enterprise"].to_numpy()
    x = population["x"].to_numpy()
    chance = FRACTIONS[band]
    if design in ("unequal", "poisson"):
        sizes = np.round(np.bincount(band, chance))
        chance = np.sqrt(x) * (sizes / np.bincount(band, np.sqrt(x)))[band]
    if design == "poisson":
        rows = np.flatnonzero(rng.random(len(x)) < chance)
    elif design == "unequal":
        order = np.lexsort((rng.random(len(x)), band))
        rows = np.sort(order[np.diff(np.floor(rng.random() + np.append(0, chance[order].cumsum()))) > 0])
    elif design in ("one_stage", "two_stages", "supplied_replicates"):
        stratum = band[np.unique(enterprise, return_index=True)[1]]
        counts = np.round(np.bincount(stratum) * FRACTIONS * (1.5 if design == "two_stages" else 1))
        is_drawn = _simple(stratum, counts, rng)[enterprise]
        if design == "two_stages":
            is_drawn &= _simple(enterprise, np.full(len(stratum), 2), rng)
        rows, chance = np.flatnonzero(is_drawn), (counts / np.bincount(stratum))[band]
    else:
        rows = np.flatnonzero(_simple(band, np.round(np.bincount(band) * FRACTIONS), rng))

    # Whoever supplies calibrated weights has taken response to be uniform within strata.
    answers = 0.75 if design == "supplied_calibrated" else expit(1.2 + (x[rows] - 47) / 30)
    status = np.where((rng.random(len(rows)) < answers) | (not nonresponse), RESPONDENT, NONRESPONDENT)
    active = population["active"].to_numpy()[rows] | (
        (status == NONRESPONDENT) & (design == "supplied_calibrated")
    )
    selected = {"unit": rows, "status": np.where(active, status, INACTIVE)}
    if "weight" in DESIGNS[design][1]:
        selected["design_weight"] = 1 / chance[rows]
    if design == "supplied_calibrated":
        columns = np.column_stack([np.eye(3)[band], x])
        start = (selected["status"] != NONRESPONDENT) / chance[rows]
        own = columns[rows]
        selected["calibrated_weight"] = start * (
            own @ np.linalg.solve(own.T * start @ own, columns.sum(axis=0))
        )
    if design == "supplied_replicates":
        factors = _rescaled_bootstrap(stratum, np.unique(enterprise[rows]), rng)
        selected |= {
            f"replicate_{k + 1}": each[enterprise[rows]] / chance[rows] for k, each in enumerate(factors)
        }
    return pd.DataFrame(selected)


def _simple(group, counts, rng):
    """A simple random sample of so many from each group."""
    order = np.lexsort((rng.random(len(group)), group))
    place = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return (place < counts[group[order]])[np.argsort(order)]


def _rescaled_bootstrap(stratum, drawn, rng):
    factors = np.zeros((REPLICATES, len(stratum)))
    for code, count in enumerate(np.bincount(stratum)):
        own = drawn[stratum[drawn] == code]
        n = len(own)
        times = rng.multinomial(n - 1, np.full(n, 1 / n), REPLICATES)
        factors[:, own] = 1 + np.sqrt(1 - n / count) * (times * n / (n - 1) - 1)
    return factors


class Trial:
    """A population under one of the designs."""

    def __init__(self, population, design, estimators, indicators):
        self.population = population
        self.design = design
        targets = {"y": {"covariates": ["x"], "size": "x", "indicators": indicators}}
        if any("denominator" in each for each in indicators):
            targets["wages"] = {"covariates": ["x"], "size": "x", "indicators": ["total"]}
        self.config = parse_config(
            {
                "design": {"strata": ["band"], **DESIGNS[design][0]},
                "survey": {"status": "status", **DESIGNS[design][1]},
                "targets": targets,
                "breakdowns": {"region": ["region"]},
                "estimators": estimators,
            }
        )
        self.codes = population[["enterprise", "band", "region"]].astype("str").astype("category")
        self.domains = Domains.of(self.codes, self.config.breakdowns)

    def block(self, nonresponse, rng):
        """A new sample, weighted."""
        population, codes = self.population, self.codes
        targets = list(self.config.targets)
        selected = draw(population, self.design, nonresponse, rng)
        answers = population[targets].iloc[selected["unit"]].reset_index(drop=True)
        answers[selected["status"] == NONRESPONDENT] = np.nan
        linked = Linked(codes[[]], codes, codes[["band"]].assign(x=population["x"]), selected, answers)
        return block_of(transform(linked, self.config, targets), self.domains, self.config)


def simulate(population, design, nonresponse, estimators, samples, indicators=INDICATORS, seed=0):
    """For each estimator, indicator and cell: the mean variance estimate over the MSE, and the coverage."""
    trial = Trial(population, design, estimators, indicators)
    config = trial.config
    truth = _truth(population, trial.domains, config.targets["y"].indicators)
    rng = np.random.default_rng([seed, list(DESIGNS).index(design), nonresponse])
    sums = {}
    for sample in range(samples):
        block = trial.block(nonresponse, rng)
        cells = {each.name: Cells.of(block, "y", each) for each in block.indicators["y"]}
        for entry in config.estimators:
            estimates = fit(block, entry, sample).estimates
            for name, true in truth.items():
                if "unsupported" not in estimates["y", name].flags:
                    rows = rows_of(estimates["y", name], cells[name])
                    estimate, rmse, lower, upper = rows[["estimate", "rmse", "lower", "upper"]].to_numpy().T
                    outcome = np.array([rmse**2, (estimate - true) ** 2, (lower <= true) & (true <= upper)])
                    sums[entry.name, name] = sums.get((entry.name, name), 0) + outcome
    tables = {
        key: pd.DataFrame({"variance_ratio": stated / squares, "coverage": covered / samples})
        for key, (stated, squares, covered) in sums.items()
    }
    return pd.concat(tables, names=["estimator", "indicator", "cell"]).reset_index()


def over_domains(table):
    """Pooled over the regions. The harmonic mean is not pulled up by the noise in each MSE."""
    regions = table[table["cell"] > 0].groupby(["estimator", "indicator"], sort=False)
    return regions.agg(
        {"variance_ratio": lambda ratios: 1 / np.mean(1 / ratios.to_numpy()), "coverage": "mean"}
    )


def _truth(population, domains, indicators):
    active = population["active"].to_numpy()
    sums = {name: domains.sum(population[name].to_numpy()) for name in ("y", "wages")}
    totals = Totals(domains, sums, {"y": domains.sum(1.0 * active)})
    distribution = Distribution.of_population(domains, population["y"].to_numpy(), active)
    return {
        each.name: distribution.indicator(each) if each.of_distribution else totals.indicator("y", each)
        for each in indicators
    }
