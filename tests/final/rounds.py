"""A small known population, and rounds on samples of it."""

import numpy as np
import pandas as pd

from smallwood.api import estimate_linked
from smallwood.config import parse_config
from smallwood.survey.linked import NONRESPONDENT, RESPONDENT, Linked

CODES = ["industry", "region", "band"]


def firms(seed=0, units=6000, industries=20, effect_sd=0.15):
    rng = np.random.default_rng(seed)
    industry = rng.integers(industries, size=units)
    x = rng.lognormal(10, 1.2, units)
    growth = rng.normal(0, effect_sd, industries)[industry] + rng.normal(0, 0.25, units)
    return pd.DataFrame(
        {
            "industry": [f"i{code:02}" for code in industry],
            "region": rng.choice(list("nesw"), units),
            "band": np.where(x > np.quantile(x, 0.9), "large", "small"),
            "x": x,
            "online": rng.beta(1 + industry % 5, 1 + industry // 5),
            "y": x * np.exp(growth),
        }
    )


def draw(population, seed=0, per_stratum=15):
    shuffled = population.sample(frac=1, random_state=seed)
    return np.sort(shuffled.groupby(["industry", "band"]).head(per_stratum).index)


def run(population, rows, answers=None, **settings):
    config = {
        "design": {"strata": ["industry", "band"]},
        "targets": {"y": {"covariates": ["x", "online"]}},
        "breakdowns": {"by_industry": ["industry"], "by_region": ["region"], "fine": ["industry", "region"]},
        "estimators": ["final"],
        "bootstrap": {"replicates": 0},
    } | settings
    answers = population.loc[rows, list(config["targets"])] if answers is None else answers
    status = np.where(answers.notna().any(axis=1), RESPONDENT, NONRESPONDENT)
    linked = Linked(
        ids=pd.DataFrame({"id": population.index.astype(str)}),
        codes=population[CODES].astype("category"),
        covariates=population[["x", "online", "region"]].astype({"region": "category"}),
        selected=pd.DataFrame({"unit": rows, "status": status}),
        answers=answers.reset_index(drop=True),
    )
    return estimate_linked(linked, parse_config(config))


def table(results, breakdown, target="y", estimator="final", indicator="total"):
    rows, keys = results.combined.estimates, ["breakdown", "target", "estimator", "indicator"]
    rows = rows[(rows[keys] == [breakdown, target, estimator, indicator]).all(axis=1)]
    return rows.set_index(results.config.breakdowns.get(breakdown, "breakdown"))


def relative_errors(results, population, estimator="final"):
    estimates = table(results, "by_industry", estimator=estimator)["estimate"]
    return estimates / population.groupby("industry")["y"].sum() - 1


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
