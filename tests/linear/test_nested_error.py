from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from smallwood.estimators.eblup import Eblup
from smallwood.estimators.ebp import Ebp
from smallwood.models.linear.nested_error import Observations, fit_nested_error
from smallwood.numerics.least_squares import Basis, weighted_least_squares
from tests.linear.samples import observed, population_of

REFERENCE = Path(__file__).parent / "reference"
NLME_CASES = {
    "equal": (Eblup, {"formula": "x + wp + wp:x + form", "variance_power": 0, "effect": "intercept"}),
    "unequal": (
        Eblup,
        {"formula": "x * wp", "variance_of": "wp", "variance_power": 1, "effect": "intercept"},
    ),
    "slope": (Eblup, {"formula": "x", "variance_power": 1, "effect": "slope"}),
    "log": (Ebp, {"formula": "log(x) + wp", "transformation": "log"}),
}
R_NAMES = {"(Intercept)": "intercept", "formb": "form[b]", "formc": "form[c]"}


@pytest.mark.parametrize("likelihood", ["reml", "ml"])
@pytest.mark.parametrize("case", NLME_CASES)
def test_estimators_match_nlme(case, likelihood):
    units = pd.read_csv(REFERENCE / "sample.csv")
    expected = pd.read_csv(REFERENCE / "nlme.csv").query("case == @case and method == @likelihood")
    expected = expected.replace({"name": R_NAMES}).set_index(["quantity", "name"])["value"]
    population = population_of(units[["x", "wp", "form"]], units["domain"], "x")
    data = observed(population, units["y"].to_numpy(), units.index)
    estimator = NLME_CASES[case][0](likelihood=likelihood, **NLME_CASES[case][1])
    fit = estimator.fit(data, None)

    coefficients = fit.tables["coefficients"].replace({"term": {"wp:x": "x:wp"}}).set_index("term")
    found = {
        "coefficient": coefficients["estimate"],
        "standard_error": coefficients["standard_error"],
        "variance": fit.tables["variance_components"].set_index("component")["variance"],
        "effect": fit.tables["domain_effects"].set_index("domain")["effect"],
        "log_likelihood": pd.Series({"all": estimator.linear_model(data, fit).model.log_likelihood}),
    }
    for quantity, values in found.items():
        assert_allclose(values.sort_index(), expected[quantity].sort_index(), rtol=1e-5, err_msg=quantity)


def simulated(seed=1, effect_sd=1.0, n=200, n_domains=10):
    rng = np.random.default_rng(seed)
    domain = rng.integers(n_domains, size=n)
    x = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    y = x @ [1, 2, -1] + effect_sd * rng.normal(size=n_domains)[domain] + rng.normal(size=n)
    return Observations(y, domain, n_domains, x)


@pytest.mark.parametrize("method", ["reml", "ml"])
def test_matches_statsmodels(method):
    from statsmodels.regression.mixed_linear_model import MixedLM

    data = simulated()
    oracle = MixedLM(data.y, data.x, data.domain).fit(reml=method == "reml", method="bfgs", gtol=1e-9)
    model = fit_nested_error(data, method)
    assert_allclose(model.coefficients, oracle.fe_params, rtol=1e-5)
    assert_allclose(model.effect_variance, np.asarray(oracle.cov_re)[0, 0], rtol=1e-5)
    assert_allclose(model.residual_variance, oracle.scale, rtol=1e-5)
    assert_allclose(model.effects, [oracle.random_effects[d].iloc[0] for d in range(10)], rtol=1e-5)


@pytest.mark.parametrize("method", ["reml", "adjusted_reml"])
def test_unequal_variances_and_the_adjusted_likelihood_match_dense_matrices(method):
    data = replace(simulated(n=60), precision=np.linspace(0.5, 2, 60))
    same_domain, flat = data.domain[:, None] == data.domain, data.x

    def deviance(logs):
        effect, residual = np.exp(logs)
        v = effect * same_domain + residual * np.diag(1 / data.precision)
        information = flat.T @ np.linalg.solve(v, flat)
        error = data.y - flat @ np.linalg.solve(information, flat.T @ np.linalg.solve(v, data.y))
        restricted = (
            np.linalg.slogdet(v)[1] + np.linalg.slogdet(information)[1] + error @ np.linalg.solve(v, error)
        )
        return restricted - logs[0] * (method == "adjusted_reml")

    best = minimize(deviance, [0, 0], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12})
    model = fit_nested_error(data, method)
    assert_allclose([model.effect_variance, model.residual_variance], np.exp(best.x), rtol=1e-5)


def test_no_variation_between_domains_gives_least_squares():
    y, domain = np.tile([1.0, 2, 6], 5), np.repeat(np.arange(5), 3)
    data = Observations(y, domain, 6, np.ones((15, 1)))
    model = fit_nested_error(data)
    assert model.effect_variance == 0 and not model.effects.any()
    assert_allclose([model.coefficients[0], model.residual_variance], [3, y.var(ddof=1)])
    assert fit_nested_error(data, "adjusted_reml").effect_variance > 0


def test_no_fixed_part_matches_the_balanced_formula():
    y = np.random.default_rng(0).normal(size=(8, 5)) + np.arange(-4, 4)[:, None]
    model = fit_nested_error(Observations(y.ravel(), np.repeat(np.arange(8), 5), 8))
    within = y.var(axis=1, ddof=1).mean()
    assert_allclose(
        [model.residual_variance, model.effect_variance], [within, (y.mean(1) ** 2).mean() - within / 5]
    )


@pytest.mark.parametrize("domain", [np.arange(200), np.zeros(200, int)], ids=["one unit each", "one domain"])
def test_effects_that_the_data_cannot_tell_from_errors_are_zero(domain):
    assert fit_nested_error(replace(simulated(), domain=domain, n_domains=200)).effect_variance == 0


def test_collinear_and_empty_columns_change_nothing():
    data = simulated()
    wide = np.column_stack([data.x, 1e6 * (data.x[:, 1] - data.x[:, 2]), np.zeros(200), np.full(200, 7.0)])
    model, plain = fit_nested_error(replace(data, x=wide)), fit_nested_error(data)
    assert_allclose(model.coefficients, [*plain.coefficients, 0, 0, 0], rtol=1e-9)
    assert_allclose(model.effects, plain.effects, rtol=1e-9)


def test_perfect_fits():
    data = simulated()
    exact = fit_nested_error(replace(data, y=data.x @ [1, 2, 3]))
    assert exact.residual_variance == exact.effect_variance == 0
    assert_allclose(exact.coefficients, [1, 2, 3])
    y = data.x @ [1, 2, 3] + data.domain
    model = fit_nested_error(replace(data, y=y))
    assert_allclose(data.x @ model.coefficients + model.effects[data.domain], y, atol=1e-5)


def test_least_squares_with_columns_of_very_different_sizes():
    rng = np.random.default_rng(2)
    x = np.column_stack([np.ones(50), 2017 + rng.integers(3, size=50), 1e9 * rng.random(50)])
    weight = rng.random(50)
    y = np.column_stack([x @ [5, -2, 1e-9], x @ [0.5, 1, 3e-9]])
    assert_allclose(weighted_least_squares(x, y, weight), [[5, 0.5], [-2, 1], [1e-9, 3e-9]], rtol=1e-7)
    assert_allclose(Basis.of(x, weight).leverage(x, weight).sum(), 3)
