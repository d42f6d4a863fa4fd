import numpy as np
from numpy.testing import assert_allclose

from smallwood.estimators.mquantile import MQuantile
from smallwood.models.linear.m_quantiles import CENTRE, ORDERS, fit_m_quantiles
from tests.linear.samples import firms, observed


def heavy_tailed(n=300):
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(n), rng.normal(size=n), np.arange(n) < 3])
    return x, x @ [1, 2, 3] + rng.standard_t(1.5, n), rng.integers(1, 5, n).astype(float)


def test_each_line_solves_its_estimating_equation():
    x, y, weight = heavy_tailed()
    lines = fit_m_quantiles(x, y, weight, 1.345)
    assert lines.converged
    for order, coefficients in zip(ORDERS, lines.coefficients, strict=True):
        residual = (y - x @ coefficients) / lines.scale
        influence = np.where(residual > 0, order, 1 - order) * np.clip(residual, -1.345, 1.345)
        assert_allclose(x.T @ (weight * influence), 0, atol=1e-5 * weight.sum())


def test_the_central_line_is_hubers_regression():
    from statsmodels.robust.robust_linear_model import RLM

    x, y, _ = heavy_tailed()
    lines, oracle = fit_m_quantiles(x, y, np.ones(len(y)), 1.345), RLM(y, x).fit()
    assert_allclose(lines.coefficients[CENTRE], oracle.params, rtol=1e-3)
    assert_allclose(lines.scale, oracle.scale, rtol=2e-3)


def test_a_units_own_line_passes_through_it():
    x, y, weight = heavy_tailed()
    lines = fit_m_quantiles(x[:, :2], y, weight, 1.345)
    inside = (lines.unit_orders > 0.0101) & (lines.unit_orders < 0.9899)
    inside &= (np.diff(lines.coefficients @ x[:, :2].T, axis=0) > 0).all(axis=0)  # where no lines cross
    assert inside.mean() > 0.9
    assert_allclose((lines.at(lines.unit_orders) * x[:, :2]).sum(axis=1)[inside], y[inside], atol=1e-8)


def test_an_outlier_barely_moves_its_domain():
    population, y, rows = firms()
    estimator = MQuantile(formula="0 + x", variance_power=2, calibrate=False)
    before = estimator.fit(observed(population, y, rows), None).prediction
    y[rows[0]] *= 1000
    assert_allclose(estimator.fit(observed(population, y, rows), None).prediction, before, rtol=0.03)


def test_an_unbounded_bias_adjustment_reproduces_each_domains_sample():
    population, y, rows = firms()
    fit = MQuantile(formula="0 + x", shrink=False, bias_adjustment=1e6, calibrate=False).fit(
        observed(population, y, rows), None
    )
    domain = population.domain[rows]
    assert_allclose(np.bincount(domain, fit.prediction[rows]), np.bincount(domain, y[rows]))
