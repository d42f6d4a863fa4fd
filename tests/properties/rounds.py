"""A small synthetic round that every estimator runs on, and what must hold of any round's table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import smallwood
from smallwood.config.estimators import METHODS
from smallwood.flags import FLAGS
from tests.design.rounds import firms, sample_of

KEYS = ["target", "indicator", "breakdown", "industry", "region", "estimator"]
NUMBERS = ["estimate", "rmse", "lower", "upper"]
EXPLAINS_NULL = {"no_sample", "one_respondent", "no_variation", "undefined", "unsupported"}
CONFIG = {
    "design": {"strata": ["industry", "band"]},
    "targets": {"y": {"covariates": ["x", "staff", "form"]}},
    "breakdowns": {"by_industry": ["industry"], "by_region": ["region"]},
    "estimators": list(METHODS),
    "bootstrap": {"replicates": 4},
}


@dataclass(frozen=True)
class Round:
    population: pd.DataFrame
    selected: pd.Index
    config: dict
    silent: tuple = ()
    """The selected units that gave no answer."""

    def changed(self, **columns):
        return replace(self, population=self.population.assign(**columns))

    def configured(self, **keys):
        return replace(self, config=self.config | keys)

    def tables(self):
        answers = ["y", "wages", "other"]
        survey = self.population.loc[self.selected, ["id", *answers]]
        survey.loc[list(self.silent), answers] = np.nan
        return self.population.drop(columns=answers), survey

    def run(self):
        return smallwood.estimate(*self.tables(), self.config)


def ordinary(seed=0, units=600, per_stratum=12):
    population, rng = firms(units, seed), np.random.default_rng(seed)
    population["industry"] = rng.choice(list("abcde"), units)
    population["form"] = rng.choice(["ltd", "plc", "sole"], units)
    population["y"] *= population["industry"].map(dict(zip("abcde", [0.8, 0.9, 1, 1.1, 1.3], strict=True)))
    return Round(population, sample_of(population, seed, per_stratum).index, CONFIG)


def in_order(table):
    return table.sort_values(KEYS, ignore_index=True)


def rows_of(table, estimator, **values):
    for column, value in {"estimator": estimator, **values}.items():
        table = table[table[column] == value]
    return in_order(table)


def assert_well_formed(rows):
    """Each figure is finite, or null with a flag that says why, and no sampled domain claims to be exact."""
    assert len(rows)
    for row in rows.itertuples():
        flags = set(row.flags)
        assert flags <= FLAGS.keys()
        if np.isfinite([row.estimate, row.rmse, row.lower, row.upper]).all():
            assert row.lower <= row.estimate <= row.upper, row
            assert row.rmse > 0 or row.n_sample == row.n_population, row
        else:
            assert not np.isinf([row.estimate, row.rmse]).any(), row
            assert flags & EXPLAINS_NULL, row
