"""On data drawn from each linear model: the estimated RMSE of domain totals against the empirical one.

Run `python benchmarks/linear_bootstrap.py`. It takes about two minutes of one core.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block
from smallwood.numerics.arrays import Floats
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.combine import combine
from smallwood.stages.fit import fit
from smallwood.survey.data import Population, Sample, TargetData
from smallwood.survey.domains import Domains

N_DOMAINS, DOMAIN_SIZE = 40, 150

Model = Callable[[Floats, Floats, Floats], Floats]
"""The target from the covariate, and from standard normal domain effects and unit errors."""

MODELS: dict[str, Model] = {
    "linear": lambda x, v, e: 200 + 2 * x + 10 * v + 25 * e,
    "unequal variances": lambda x, v, e: 100 + 2 * x + 8 * v + 3 * np.sqrt(x) * e,
    "random slope": lambda x, v, e: x * (2 + 0.15 * v + 0.35 * e),
    "lognormal": lambda x, v, e: np.exp(1 + 0.9 * np.log(x) + 0.2 * v + 0.45 * e),
}

TEXTBOOK_EBP = {"method": "ebp", "transformation": "log", "back_transformation": "lognormal"}
CASES: list[tuple[str, dict[str, Any]]] = [
    *(
        (model, {"method": "eblup", **error})
        for model in ["linear", "unequal variances", "random slope"]
        for error in [{}, {"bootstrap": "parametric"}, {"mse": "analytic"}]
    ),
    ("lognormal", {"method": "ebp"}),
    ("lognormal", {"method": "ebp", "bootstrap": "parametric"}),
    ("lognormal", TEXTBOOK_EBP),
    ("lognormal", {**TEXTBOOK_EBP, "bootstrap": "parametric"}),
    ("linear", {"method": "mquantile"}),
    ("random slope", {"method": "mquantile"}),
]


def design() -> Block:
    """One frame and one sample, with 4 to 30 units from each domain."""
    rng = np.random.default_rng(0)
    domain = np.repeat(np.arange(N_DOMAINS, dtype=np.int32), DOMAIN_SIZE)
    x = np.exp(rng.normal(3.5, 0.7, len(domain)))
    codes = pd.DataFrame({"domain": pd.Categorical(domain.astype(str))})
    domains = Domains.of(codes, {"by_domain": ["domain"]})
    population = Population(pd.DataFrame({"x": x}), x, "x", domain, domain, domains.breakdowns[1].labels)
    counts = np.linspace(4, 30, N_DOMAINS).astype(int)
    rows = np.flatnonzero(np.arange(len(x)) % DOMAIN_SIZE < counts[domain])
    weight = DOMAIN_SIZE / counts[domain[rows]]
    sample = Sample(rows, np.zeros(len(rows)), weight, domain[rows], np.ones(len(rows), bool))
    return Block({"y": TargetData("y", population, sample)}, {"y": [Indicator(kind="total")]}, [], domains)


def estimated_totals(block: Block, config: Config, seed: int) -> pd.DataFrame:
    """The domains' rows of the table of estimates, in the order of their numbers."""
    entry = config.estimators[0]
    fitted = fit(block, entry, seed)
    shard = bootstrap(block, entry, fitted, seed, range(config.bootstrap.replicates))
    table = combine(block, {entry.name: fitted}, lambda _: [shard], config).estimates
    return table.set_index("domain").loc[np.arange(N_DOMAINS).astype(str)]


def rmse_ratio(model: str, options: dict[str, Any], populations: int, replicates: int) -> float:
    """The estimated RMSE over the empirical one, averaged over the domains."""
    settings = {"targets": {"y": {"indicators": ["total"]}}, "breakdowns": {"by_domain": ["domain"]}}
    config = Config.model_validate(
        settings | {"estimators": [options], "bootstrap": {"replicates": replicates}}
    )
    block, rng = design(), np.random.default_rng(1)
    data, domain = block.data["y"], block.data["y"].population.domain
    empirical, estimated = np.zeros((2, N_DOMAINS))
    for seed in range(populations):
        y = MODELS[model](
            data.population.size, rng.standard_normal(N_DOMAINS)[domain], rng.standard_normal(len(domain))
        )
        drawn = replace(block, data={"y": replace(data, sample=replace(data.sample, y=y[data.sample.rows]))})
        totals = estimated_totals(drawn, config, seed)
        empirical += (totals["estimate"].to_numpy() - np.bincount(domain, y)) ** 2
        estimated += totals["rmse"].to_numpy() ** 2
    return float(np.sqrt(estimated / empirical).mean())


if __name__ == "__main__":
    print("| data | estimator | estimated / empirical RMSE |\n|---|---|---|")
    for model, options in CASES:
        print(f"| {model} | {options} | {rmse_ratio(model, options, 150, 5):.2f} |", flush=True)
