"""Small synthetic rounds, and the stages from transform to fit without the input checks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smallwood.config import parse_config
from smallwood.stages.fit import block_of, fit
from smallwood.stages.transform import transform
from smallwood.survey.domains import Domains
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, RESPONDENT, Linked

QUICK_FOREST = {"trees": 20}
ESTIMATORS = {
    "direct": "direct",
    "ratio": "ratio",
    "greg": "greg",
    "rfre": {"name": "rfre", "learner": QUICK_FOREST},
    "rfre_unbiased": {"name": "rfre_unbiased", "splits": 6},
}
CODES = ["industry", "band", "region"]


def oracle(name):
    """Reference values that keep their own licences, and so lie outside the project."""
    path = Path(__file__).parents[3] / "shared" / "oracles" / f"{name}.csv"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return pd.read_csv(path)


def firms(units=1200, seed=0):
    """Skewed firms. `y` is `wages` plus `other`."""
    rng = np.random.default_rng(seed)
    x = rng.lognormal(5, 1, units)
    wages = 0.4 * x * rng.lognormal(0, 0.3, units)
    other = 0.7 * x * rng.lognormal(0, 0.3, units)
    return pd.DataFrame(
        {
            "id": [f"u{unit:05}" for unit in range(units)],
            "industry": rng.choice(["a", "b", "c"], units),
            "region": rng.choice(["north", "south", "east"], units),
            "band": np.select([x < 100, x < 800], ["small", "medium"], "large"),
            "x": x,
            "staff": rng.poisson(np.sqrt(x) / 3).astype(float),
            "wages": wages,
            "other": other,
            "y": wages + other,
        }
    )


def sample_of(population, seed=0, per_stratum=20):
    """The large firms are take-all."""
    shuffled = population.sample(frac=1, random_state=seed)
    place = shuffled.groupby(["industry", "band"]).cumcount()
    return shuffled[(place < per_stratum) | (shuffled["band"] == "large")].sort_index()


def settings(estimator="direct", design=None, target=None, **more):
    return {
        "design": {"strata": ["industry", "band"], **(design or {})},
        "targets": {"y": {"covariates": ["x", "staff"], **(target or {})}},
        "breakdowns": {"industry": ["industry"], "band": ["band"], "region": ["region"]},
        "estimators": [ESTIMATORS[estimator] if isinstance(estimator, str) else estimator],
        **more,
    }


def linked(population, sample, config):
    """`sample` keeps the population's index, and may have the columns `status` and `design_weight`."""
    answers = sample[list(config.targets)].astype(float).reset_index(drop=True)
    inferred = np.where(answers.notna().any(axis=1), RESPONDENT, NONRESPONDENT)
    selected = pd.DataFrame({"unit": sample.index, "status": np.asarray(sample.get("status", inferred))})
    if "design_weight" in sample:
        selected["design_weight"] = sample["design_weight"].to_numpy(float)
    answers[selected["status"] == INACTIVE] = 0.0
    codes = population.filter(CODES).astype("category")
    numbers = population.select_dtypes("number").astype(float)
    return Linked(population[["id"]], codes, numbers.join(codes), selected, answers)


def block_for(population, sample, options):
    config = parse_config(options)
    tables = linked(population, sample, config)
    data = transform(tables, config, list(config.targets))
    return block_of(data, Domains.of(tables.codes, config.breakdowns), config)


def fitted_round(population, sample, options):
    block = block_for(population, sample, options)
    return block, fit(block, parse_config(options).estimators[0], seed=1)


def results(population, sample, options, target="y", indicator="total"):
    """Estimate, rmse and the set of flags, by the domain's labels."""
    block, fitted = fitted_round(population, sample, options)
    return table_of(block, fitted.estimates[target, indicator])


def table_of(block, estimates):
    labels = [codes for part in block.domains.breakdowns for codes in part.labels.to_numpy(object)]
    names = [" ".join(codes) or "overall" for codes in labels]
    flags = [{code for code, marked in estimates.flags.items() if marked[cell]} for cell in range(len(names))]
    return pd.DataFrame({"estimate": estimates.estimate, "rmse": estimates.rmse, "flags": flags}, names)


def without_answers(sample, rows, columns=("y",)):
    sample = sample.copy()
    sample.loc[rows, list(columns)] = np.nan
    return sample


def in_stratum(table, industry, band):
    return table.index[(table["industry"] == industry) & (table["band"] == band)]


def codes_of(findings):
    return {finding.code for finding in findings}
