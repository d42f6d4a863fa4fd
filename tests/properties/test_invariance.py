"""Changes to a round that must change nothing else, on seeded rounds with gaps and non-response."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import smallwood
from tests.properties.rounds import NUMBERS, ordinary, rows_of

SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))]
pytestmark = pytest.mark.parametrize("seed", SEEDS)


def trial(seed):
    base, rng = ordinary(seed), np.random.default_rng(seed)
    population = base.population

    def with_gaps(column):
        return population[column].mask(rng.random(len(population)) < 0.05)

    y = population["y"] * (rng.random(len(population)) > 0.04)
    silent = base.selected[rng.random(len(base.selected)) < 0.15]
    return replace(base.changed(x=with_gaps("x"), form=with_gaps("form"), y=y), silent=tuple(silent))


@cache
def original(seed):
    return trial(seed).run()


@cache
def shuffled(seed):
    """Rows in another order, and the categories' levels too."""
    frame, survey = trial(seed).tables()
    for column in ("form", "industry"):
        frame[column] = pd.Categorical(frame[column], sorted(frame[column].dropna().unique(), reverse=True))
    tables = (table.sample(frac=1, random_state=seed) for table in (frame, survey))
    return smallwood.estimate(*tables, trial(seed).config)


@cache
def relabelled(seed):
    """New labels, which sort in the opposite order, changed back in the result."""
    base, labels = trial(seed), {}
    for column in ("industry", "region", "band", "form"):
        old = sorted(base.population[column].dropna().unique(), reverse=True)
        labels[column] = {label: f"{position:02}.10" for position, label in enumerate(old)}
    table = base.changed(**{name: base.population[name].map(new) for name, new in labels.items()}).run()
    back = {name: {new: old for old, new in labels[name].items()} for name in ("industry", "region")}
    return table.replace(back)


@cache
def rescaled(seed, factor):
    base = trial(seed)
    table = base.changed(x=base.population["x"] * factor, y=base.population["y"] * factor).run()
    table[NUMBERS] /= factor
    return table


@cache
def extended(seed):
    """One more breakdown, target and estimator. The new target has answers where the old one has none."""
    base = trial(seed)
    frame, survey = base.tables()
    survey["wages"] = base.population["wages"].mask(base.population.index % 9 == 0)
    more = {
        "wages": {"covariates": ["staff"], "indicators": ["total", {"kind": "ratio", "denominator": "y"}]}
    }
    config = base.config | {
        "targets": base.config["targets"] | more,
        "breakdowns": base.config["breakdowns"] | {"crossed": ["industry", "region"]},
        "estimators": [*base.config["estimators"], {"name": "again", "method": "greg", "winsorise": True}],
    }
    return smallwood.estimate(frame, survey, config).query("target == 'y' and breakdown != 'crossed'")


def assert_same(table, seed, estimator, tolerance=0):
    changed, expected = rows_of(table, estimator), rows_of(original(seed), estimator)
    for column in NUMBERS:
        np.testing.assert_allclose(changed[column], expected[column], rtol=tolerance, err_msg=column)
    assert changed["n_sample"].equals(expected["n_sample"])
    assert list(map(list, changed["flags"])) == list(map(list, expected["flags"]))


def test_the_order_of_rows_and_levels_changes_nothing(seed, estimator):
    assert_same(shuffled(seed), seed, estimator)


def test_relabelling_changes_nothing(seed, estimator):
    assert_same(relabelled(seed), seed, estimator)


@pytest.mark.parametrize("factor", [1936.27, 1e-6])
def test_another_currency_only_rescales(seed, factor, estimator):
    assert_same(rescaled(seed, factor), seed, estimator, tolerance=1e-6)


def test_appending_changes_no_existing_estimate(seed, estimator):
    changed, expected = rows_of(extended(seed), estimator), rows_of(original(seed), estimator)
    np.testing.assert_array_equal(changed["estimate"], expected["estimate"])
    np.testing.assert_array_equal(changed["rmse"], expected["rmse"])


def test_a_breakdown_by_a_numeric_covariate_changes_no_estimate(seed):
    base = ordinary(seed).configured(estimators=["greg", "final"])
    wider = base.configured(breakdowns=base.config["breakdowns"] | {"by_staff": ["staff"]})
    before, after = (rows_of(each.run(), "final", breakdown="by_industry") for each in (base, wider))
    np.testing.assert_array_equal(before[NUMBERS], after[NUMBERS])
