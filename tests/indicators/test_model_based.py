import numpy as np
import pytest
from numpy.testing import assert_allclose

from smallwood.config.estimators import EstimatorEntry
from smallwood.estimators.ebp import Ebp
from smallwood.estimators.model_based import ModelEstimator
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit
from tests.linear.samples import block_of, firms, observed

EBP = EstimatorEntry.model_validate("ebp")
INDICATORS = [
    "mean_active",
    {"kind": "quantile", "p": 0.25},
    {"kind": "share_below", "threshold": 2000},
    "gini",
]


def true_values(y):
    y = np.sort(y)
    gini = (2 * np.arange(len(y)) + 1 - len(y)) @ y / len(y) / y.sum()
    return [y.mean(), np.quantile(y, 0.25, method="inverted_cdf"), (y < 2000).mean(), gini]


def with_deaths(death_rate, **sizes):
    population, y, rows = firms(**sizes)
    chance = death_rate * np.where(population.size < 3000, 1.5, 0.5)
    active = np.random.default_rng(5).random(len(y)) >= chance
    return observed(population, y * active, rows, active=active), y[active]


@pytest.mark.parametrize("death_rate", [0, 0.25])
def test_estimates_lie_within_their_errors_of_the_truth(death_rate):
    data, living = with_deaths(death_rate, n_units=6000, n=1500)
    block = block_of(data, indicators=INDICATORS)
    fitted = fit(block, EBP, 1)
    overall = bootstrap(block, EBP, fitted, 1, range(25)).query("cell == 0")
    for ((_, name), estimates), truth in zip(fitted.estimates.items(), true_values(living), strict=True):
        own = overall[overall["indicator"] == name]
        rmse = np.sqrt(((own["estimate"] - own["truth"]) ** 2).mean())
        assert abs(estimates.estimate[0] - truth) < 3 * rmse < 0.15 * truth, name


@pytest.mark.parametrize("death_rate", [0, 0.25])
def test_a_census_is_exact(death_rate):
    data, living = with_deaths(death_rate, n_units=300, n=300)
    block = block_of(data, indicators=INDICATORS)
    fitted = fit(block, EBP, 1)
    assert_allclose([one.estimate[0] for one in fitted.estimates.values()], true_values(living))
    replicates = bootstrap(block, EBP, fitted, 1, range(2))
    assert (replicates["estimate"] == replicates["truth"]).all()


def test_without_active_units_the_indicators_are_flagged():
    population, y, rows = firms()
    data = observed(population, 0 * y, rows, active=y < 0)
    block = block_of(data, indicators=[*INDICATORS, {"kind": "ratio", "denominator": "y"}])
    fitted = fit(block, EBP, 1)
    for estimates in fitted.estimates.values():
        assert np.isnan(estimates.estimate).all() and estimates.flags["undefined"].all()
    assert bootstrap(block, EBP, fitted, 1, range(2))["estimate"].isna().all()


@pytest.mark.parametrize("threshold", [-1, 0, 2500])
@pytest.mark.parametrize("transformation", ["log", "log_shift", "none"])
def test_closed_form_shares_match_simulation(transformation, threshold):
    shares = [{"kind": kind, "threshold": threshold} for kind in ("share_above", "share_below")]
    block = block_of(observed(*firms(n_units=400, n=100)), indicators=shares)
    estimator = Ebp(transformation=transformation, bootstrap="parametric", draws=300)
    arguments = (block, "y", estimator.fit(block.data["y"], None), block.indicators["y"], 1)
    simulated = ModelEstimator.distribution_estimates(estimator, *arguments)
    assert_allclose(estimator.distribution_estimates(*arguments), simulated, atol=2e-3)
