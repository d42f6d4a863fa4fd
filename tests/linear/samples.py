"""Small populations and samples for the tests of the model-based estimators."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block
from smallwood.survey.data import Population, Sample, TargetData
from smallwood.survey.domains import Domains


def population_of(covariates, domain, size=None):
    covariates = pd.DataFrame(covariates)
    covariates = covariates.astype(
        {
            name: float if pd.api.types.is_numeric_dtype(covariates[name]) else "category"
            for name in covariates
        }
    )
    codes, labels = pd.factorize(np.asarray(domain))
    measure = np.ones(len(codes)) if size is None else covariates[size].fillna(covariates[size].median())
    labels = pd.DataFrame({"domain": labels.astype(str)})
    return Population(covariates, np.asarray(measure), size, np.zeros(len(codes), int), codes, labels)


def observed(population, y, rows, name="y", active=None):
    rows = np.asarray(rows)
    weight = np.full(len(rows), len(population) / len(rows))
    active = np.ones(len(rows), bool) if active is None else active[rows]
    return TargetData(name, population, Sample(rows, y[rows], weight, np.zeros(len(rows), int), active))


def with_y(data, y):
    return replace(data, sample=replace(data.sample, y=y[data.sample.rows]))


def block_of(*targets, indicators=("total",), identities=()):
    """Its breakdowns are the model's domains, and three regions that cut across them."""
    population = targets[0].population
    codes = pd.DataFrame({"domain": population.domain, "region": np.arange(len(population)) % 3})
    domains = Domains.of(codes.astype(str).astype("category"), {"domain": ["domain"], "region": ["region"]})
    wanted = indicators if isinstance(indicators, dict) else {data.name: indicators for data in targets}
    wanted = {name: [Indicator.model_validate(one) for one in own] for name, own in wanted.items()}
    return Block({data.name: data for data in targets}, wanted, list(identities), domains)


def firms(seed=0, n_units=1200, n_domains=12, n=300):
    """A skewed population with domain effects: the population, its target and a sample's rows."""
    rng = np.random.default_rng(seed)
    domain = rng.integers(n_domains, size=n_units)
    x = np.exp(rng.normal(8, 1, n_units))
    covariates = {"x": x, "staff": rng.poisson(x / 2000), "form": rng.choice(["ltd", "sole", "plc"], n_units)}
    y = x * np.exp(rng.normal(0, 0.2, n_domains)[domain] + rng.normal(0, 0.3, n_units))
    return population_of(covariates, domain, "x"), y, np.sort(rng.choice(n_units, n, replace=False))
