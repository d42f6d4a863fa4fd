import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.linear_bootstrap import CASES, TEXTBOOK_EBP, rmse_ratio
from smallwood.config.estimators import EstimatorEntry
from smallwood.estimators import build
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit
from tests.linear.samples import block_of, firms, observed, population_of

DEFAULTS = [{"method": method} for method in ("eblup", "ebp", "mquantile")]
VARIANTS = [
    *DEFAULTS,
    {"method": "eblup", "mse": "analytic", "likelihood": "ml"},
    {**TEXTBOOK_EBP, "bootstrap": "parametric"},
    {
        "method": "ebp",
        "transformation": "box_cox",
        "back_transformation": "smearing",
        "variance_power": "auto",
    },
    {"method": "mquantile", "shrink": False, "bias_adjustment": 2},
]


def run(data, options, indicators=("total",)):
    block, entry = block_of(data, indicators=indicators), EstimatorEntry.model_validate(options)
    fitted = fit(block, entry, 1)
    return fitted, bootstrap(block, entry, fitted, 1, range(2))


def awkward(case):
    population, y, rows = firms(n_units=400, n=100)
    covariates, domain, size = population.covariates.copy(), population.domain.copy(), "x"
    if case == "zeros and gaps":
        y[::3], y[domain == 2] = 0, 0
        covariates.loc[::5, "x"], covariates.loc[1::7, ["x", "staff", "form"]] = 0, np.nan
    elif case == "negatives":
        y[::4] *= -1
        covariates.loc[::6, "x"] *= -1
    elif case == "useless covariates":
        covariates = covariates.assign(x=0.0, staff=np.nan, same=2.0, twice=4.0)
    elif case == "no covariates":
        covariates, size = covariates[[]], None
    elif case == "lone units":
        domain[rows[0]], domain[np.setdiff1d(np.arange(400), rows)[0]] = 98, 99
    y = {"all zero": 0 * y, "constant": 0 * y + 5, "exact ratio": 3 * population.size}.get(case, y)
    rows = {"census": np.arange(400), "one respondent": rows[:1], "three respondents": rows[:3]}.get(
        case, rows
    )
    return observed(population_of(covariates, domain, size), y, rows), y


@pytest.mark.parametrize("options", VARIANTS, ids=str)
@pytest.mark.parametrize(
    "case",
    [
        "zeros and gaps",
        "negatives",
        "useless covariates",
        "no covariates",
        "lone units",
        "all zero",
        "constant",
        "exact ratio",
        "census",
        "one respondent",
        "three respondents",
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_data(case, options):
    data, y = awkward(case)
    fitted, replicates = run(data, options)
    total = fitted.estimates["y", "total"]
    json.dumps(fitted.fits["y"].parameters, allow_nan=False)
    assert np.isfinite(total.estimate).all() and np.isfinite(replicates[["estimate", "truth"]]).all(axis=None)
    assert total.rmse is None or np.isfinite(total.rmse).all()
    assert case == "negatives" or (fitted.fits["y"].prediction >= 0).all()
    if case in ("census", "all zero", "constant", "exact ratio"):
        assert_allclose(total.estimate, block_of(data).domains.sum(y), rtol=1e-8)


@pytest.mark.parametrize("options", VARIANTS, ids=str)
@pytest.mark.parametrize("case", ["plain", "zeros and gaps", "negatives"])
def test_the_currency_changes_nothing_else(case, options):
    data, y = awkward(case)
    covariates = data.population.covariates.assign(x=lambda table: table["x"] / 7e5)
    other = observed(population_of(covariates, data.population.domain, "x"), y / 7e5, data.sample.rows)
    (fitted, replicates), (refitted, rescaled) = run(data, options), run(other, options)
    assert_allclose(
        7e5 * refitted.estimates["y", "total"].estimate, fitted.estimates["y", "total"].estimate, rtol=1e-7
    )
    assert_allclose(7e5 * rescaled["estimate"], replicates["estimate"], rtol=1e-6)


@pytest.mark.parametrize("options", DEFAULTS, ids=str)
def test_a_refit_from_stored_parameters_repeats_the_fit(options):
    estimator, data = build(EstimatorEntry.model_validate(options)), observed(*firms())
    first = estimator.fit(data, None)
    stored = replace(first, parameters=json.loads(json.dumps(first.parameters)))
    assert (estimator.fit(data, None, stored).prediction == first.prediction).all()
    assert_allclose(first.prediction[data.sample.rows].sum(), data.sample.y.sum())


def test_eblup_finds_the_variance_function_and_the_random_slope():
    population, y, rows = firms(n_units=3000, n=1500)
    parameters = (
        build(EstimatorEntry.model_validate("eblup")).fit(observed(population, y, rows), None).parameters
    )
    assert parameters["effect"] == "slope" and parameters["variance_power"] >= 1.75


def test_the_textbook_ebp_is_the_mean_of_simulated_populations():
    data = observed(*firms(n_units=300, n=60))
    estimator = build(EstimatorEntry.model_validate(TEXTBOOK_EBP | {"formula": "log(x)"}))
    result = estimator.fit(data, None)
    intercept, slope = result.tables["coefficients"]["estimate"]
    effect_variance, residual_variance = result.tables["variance_components"]["variance"]
    population, rows, rng = data.population, data.sample.rows, np.random.default_rng(0)
    fixed = intercept + slope * np.log(population.size)
    precision = 1 / effect_variance + np.bincount(population.domain[rows], minlength=12) / residual_variance
    means = (
        np.bincount(population.domain[rows], np.log(data.sample.y) - fixed[rows], 12)
        / residual_variance
        / precision
    )
    effects = rng.normal(means, precision**-0.5, (20_000, 12))[:, population.domain]
    brute = np.exp(fixed + effects + rng.normal(0, residual_variance**0.5, effects.shape)).mean(axis=0)
    assert_allclose(
        np.bincount(population.domain, result.prediction), np.bincount(population.domain, brute), rtol=3e-3
    )


@pytest.mark.parametrize("likelihood", ["reml", "ml"])
def test_the_analytic_mse_matches_dense_matrices(likelihood):
    """The general mixed model's terms, with numerical derivatives, for cells that cut across domains."""
    population, y, rows = firms(n_units=200, n=70)
    options = {"method": "eblup", "formula": "x", "variance_power": 2, "effect": "slope", "mse": "analytic"}
    data = observed(population, y, rows)
    fitted, replicates = run(data, options | {"likelihood": likelihood})
    assert replicates.empty
    estimated = fitted.fits["y"].tables["variance_components"]["variance"].to_numpy()
    x, rest = np.column_stack([np.ones(200), population.size]), np.setdiff1d(np.arange(200), rows)
    z = np.eye(12)[population.domain] * population.size[:, None]
    parts = [z @ z.T, np.diag(population.size**2)]
    cells = np.array([block_of(data).domains.sum(rows=[unit]) for unit in rest]).T

    def blup(variances):
        v = variances[0] * parts[0] + variances[1] * parts[1]
        weights = np.linalg.solve(v[np.ix_(rows, rows)], v[np.ix_(rows, rest)] @ cells.T).T
        g1 = np.diag(cells @ v[np.ix_(rest, rest)] @ cells.T - weights @ v[np.ix_(rows, rest)] @ cells.T)
        return v[np.ix_(rows, rows)], weights, g1

    v, weights, g1 = blup(estimated)
    inverse, contrast = np.linalg.inv(v), cells @ x[rest] - weights @ x[rows]
    covariance = np.linalg.inv(x[rows].T @ inverse @ x[rows])
    turned = [inverse @ part[np.ix_(rows, rows)] for part in parts]
    spread = np.linalg.inv([[np.trace(a @ b) / 2 for a in turned] for b in turned])
    moved = [blup(estimated + 1e-7 * step) for step in np.eye(2)]
    slopes = np.array([(one[1] - weights) / 1e-7 for one in moved])
    expected = (
        g1
        + np.diag(contrast @ covariance @ contrast.T)
        + 2 * np.einsum("aci,ij,bcj,ab->c", slopes, v, slopes, spread)
    )
    if likelihood == "ml":
        bias = -spread @ [np.trace(covariance @ x[rows].T @ one @ inverse @ x[rows]) / 2 for one in turned]
        expected -= bias @ [(one[2] - g1) / 1e-7 for one in moved]
    assert_allclose(fitted.estimates["y", "total"].rmse ** 2, expected, rtol=1e-4)


@pytest.mark.parametrize("world", ["size_aware", "parametric"])
@pytest.mark.parametrize(("model", "method"), [("unequal variances", "eblup"), ("lognormal", "ebp")])
def test_the_bootstrap_rmse_is_near_the_empirical_one(model, method, world):
    assert rmse_ratio(model, {"method": method, "bootstrap": world}, 40, 3) == pytest.approx(1, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "options"), CASES, ids=str)
def test_every_error_measure_is_near_the_empirical_one(model, options):
    assert rmse_ratio(model, options, 150, 5) == pytest.approx(1, abs=0.1)
