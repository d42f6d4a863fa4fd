from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from smallwood.survey.data import Sample
from tests.merf.model_data import draw, fitted, observed, relative_errors, rms

pytestmark = pytest.mark.filterwarnings("error")

VARIANTS = [
    {},
    {"baseline": "linear"},
    {"transformation": "log"},
    {"transformation": "box_cox", "baseline": "linear", "back_transformation": "lognormal"},
    {"baseline": "none", "variant": "modified", "correction_refits": 1},
    {"baseline": "none", "back_transformation": "smearing", "domains": "covariate"},
]
each_variant = pytest.mark.parametrize("options", VARIANTS, ids=str)
SMALL = {"trees": 10}


def with_size(data, size):
    covariates = data.population.covariates.assign(size=size)
    return replace(data, population=replace(data.population, covariates=covariates, size=size))


@each_variant
def test_a_change_of_currency_changes_nothing_else(options):
    data, y, _ = draw("lognormal", 0)
    y[::9] = 0
    rate = 1e-7 / 3
    converted = with_size(observed(data, y * rate), data.population.size * rate)
    first, second = (fitted(one, learner=SMALL, **options) for one in (observed(data, y), converted))
    np.testing.assert_allclose(second.prediction / rate, first.prediction, rtol=1e-6)


@each_variant
@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_samples_give_finite_predictions(options, n):
    data, y, _ = draw("ratio", 0)
    rows = np.arange(n) * 150
    sample = Sample(rows, y[rows], np.full(n, len(y) / n), np.zeros(n, int), np.ones(n, bool))
    fit = fitted(replace(data, sample=sample), learner=SMALL, **options)
    assert 0.2 < fit.prediction.sum() / y.sum() < 5


@each_variant
def test_a_target_that_is_always_zero_is_predicted_as_zero(options):
    data, y, _ = draw("ratio", 0)
    np.testing.assert_allclose(
        fitted(observed(data, 0 * y), learner=SMALL, **options).prediction, 0, atol=1e-12
    )


@pytest.mark.parametrize("intercept", [0, 40])
def test_an_exact_relation_is_reproduced(intercept):
    data = draw("ratio", 0)[0]
    y = intercept + 1.1 * data.population.size
    fit = fitted(observed(data, y))
    assert fit.parameters["converged"]
    np.testing.assert_allclose(fit.prediction, y, rtol=1e-9)


def test_a_thousandfold_growth_moves_its_domain_no_more_than_the_others():
    data, y, _ = draw("ratio", 0)
    grown = y.copy()
    grown[0] *= 1_000
    options = {"baseline": "ratio", "relative_size": True, "trim": 0}
    before, after = (fitted(observed(data, values), **options).prediction for values in (y, grown))
    change = np.bincount(data.population.domain, after) / np.bincount(data.population.domain, before)
    assert change[0] / np.median(change) < 1.1
    others = data.sample.weight - 1
    assert others @ after[data.sample.rows] == pytest.approx(others @ grown[data.sample.rows])
    assert fitted(observed(data, grown)).prediction.sum() == pytest.approx(y.sum(), rel=0.03)


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_a_mostly_zero_target_keeps_its_level(share):
    data, y, _ = draw("lognormal", 0)
    y *= np.random.default_rng(0).random(len(y)) < share
    data = observed(data, y)
    fit = fitted(data)
    assert fit.prediction.min() >= 0
    assert fit.prediction.sum() == pytest.approx(data.sample.weight @ data.sample.y, rel=0.15)
    assert fit.parameters["converged"]


def test_targets_of_both_signs():
    data, y, _ = draw("ratio", 0)
    y -= 2 * data.population.size
    fit = fitted(observed(data, y))
    assert np.corrcoef(fit.prediction, y)[0, 1] > 0.7
    assert rms(relative_errors(observed(data, y), fit, y)) < 0.2


def test_new_firms_without_a_size_are_predicted_from_each_other():
    data, y, _ = draw("ratio", 0)
    new = np.arange(len(y)) % 5 == 0
    fit = fitted(with_size(data, np.where(new, 0, data.population.size)))
    assert fit.prediction[new].sum() == pytest.approx(y[new].sum(), rel=0.2)


def test_a_size_that_says_nothing_does_little_harm():
    data, y, _ = draw("additive", 0)
    unrelated = with_size(data, np.random.default_rng(3).lognormal(0, 2, len(y)))
    fit = fitted(unrelated)
    assert fit.parameters["baseline"] == "linear"
    assert rms(relative_errors(unrelated, fit, y)) < 0.02


@pytest.mark.parametrize("columns", [[], ["group"]])
def test_no_numeric_covariate(columns):
    data = draw("ratio", 0)[0]
    group = np.arange(len(data.population)) % 3
    y = 30.0**group * np.random.default_rng(0).lognormal(0, 0.3, len(group))
    covariates = pd.DataFrame({"group": pd.Categorical(group.astype(str))})[columns]
    population = replace(data.population, covariates=covariates, size=np.ones(len(y)), size_name=None)
    fit = fitted(observed(replace(data, population=population), y))
    assert fit.prediction.sum() == pytest.approx(y.sum(), rel=0.1)
    if columns:
        np.testing.assert_allclose(np.bincount(group, fit.prediction), np.bincount(group, y), rtol=0.15)


def test_domain_effects_are_found_where_most_answers_are_unchanged():
    data, _, effects = draw("ratio", 0)
    population, rng = data.population, np.random.default_rng(1)
    growth = np.exp(0.4 * effects[population.domain] + rng.normal(0, 0.1, len(population)))
    y = population.size * np.where(rng.random(len(population)) < 0.6, 1, growth)
    data = observed(data, y)
    without_effects = rms(relative_errors(data, fitted(data, domains="none"), y))
    assert rms(relative_errors(data, fitted(data), y)) < 0.7 * without_effects
