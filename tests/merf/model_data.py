"""Populations drawn from MERF's own model, on one frame and one sample."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.estimators.merf import Merf
from smallwood.survey.data import Population, Sample, TargetData

DOMAINS, DOMAIN_SIZE = 40, 200
QUICK = {"trees": 40}


def frame(seed=0):
    """From 6 to 40 units of each domain are sampled."""
    rng = np.random.default_rng(seed)
    domain = np.repeat(np.arange(DOMAINS, dtype=np.int32), DOMAIN_SIZE)
    x = pd.DataFrame({"size": rng.lognormal(3, 0.7, len(domain)), "age": rng.random(len(domain))})
    labels = pd.DataFrame({"industry": [f"industry {code}" for code in range(DOMAINS)]})
    counts = np.linspace(6, 40, DOMAINS).astype(int)
    rows = np.flatnonzero(np.arange(len(x)) % DOMAIN_SIZE < counts[domain])
    weight = DOMAIN_SIZE / counts[domain[rows]]
    sample = Sample(rows, np.zeros(len(rows)), weight, domain[rows], np.ones(len(rows), bool))
    return TargetData("y", Population(x, x["size"].to_numpy(), "size", domain, domain, labels), sample)


MODELS = {
    "additive": lambda size, age, v, e: 50 + 4 * np.log(size) + 3 * np.sin(6 * age) + v + 2 * e,
    "lognormal": lambda size, age, v, e: size * np.exp(0.3 * np.sin(6 * age) + 0.2 * v + 0.4 * e),
    "ratio": lambda size, age, v, e: size * (2 + 0.5 * np.sin(6 * age) + 0.15 * v + 0.8 * e / size**0.25),
}


def draw(model, seed, data=None):
    """The sample's data, all N values, and the standardised domain effects."""
    data, rng = data or frame(), np.random.default_rng([1, seed])
    population, effects = data.population, rng.standard_normal(DOMAINS)
    age, errors = population.covariates["age"].to_numpy(), rng.standard_normal(len(population))
    y = MODELS[model](population.size, age, effects[population.domain], errors)
    return observed(data, y), y, effects


def observed(data, y):
    return replace(data, sample=replace(data.sample, y=y[data.sample.rows]))


def fitted(data, **options):
    return Merf(**{"learner": QUICK} | options).fit(data, np.random.default_rng(0))


def relative_errors(data, fit, y):
    domain = data.population.domain
    return np.bincount(domain, data.completed(fit.prediction) - y) / np.bincount(domain, np.abs(y))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
