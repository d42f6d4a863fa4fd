import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from smallwood.numerics.robust import huber_regression, median_ratio, robust_sd
from smallwood.survey.data import Population
from smallwood.survey.size import filled_covariate, positive_size


def test_the_robust_scale_is_the_standard_deviation_of_normal_errors_among_exact_fits():
    errors = np.random.default_rng(0).normal(0, 3, 20_000)
    assert robust_sd(np.append(errors, np.zeros(50_000))) == pytest.approx(3, rel=0.02)


def test_the_huber_regression_is_that_of_statsmodels():
    rng = np.random.default_rng(1)
    x = sm.add_constant(rng.normal(size=(500, 2)))
    y = x @ [1, 2, -1] + rng.standard_t(2, 500)
    fit = huber_regression(x, y, np.zeros(500), np.ones(500), np.ones(500, bool))
    np.testing.assert_allclose(fit.coefficients, sm.RLM(y, x).fit().params, atol=2e-3)


def test_the_median_ratio_of_a_rare_item_is_not_zero():
    x = np.arange(1.0, 101)
    assert median_ratio(np.where(x % 10 == 0, 3 * x, 0), x, np.ones(100)) == pytest.approx(0.3)


def test_a_gap_follows_the_closest_covariate_and_a_zero_size_its_stratum():
    size = np.array([0.0, 2, 4, 6, 100, 300])
    covariates = pd.DataFrame({"size": size, "wages": [0, 20, np.nan, 60, 1000, np.nan]})
    strata = np.array([0, 0, 0, 0, 1, 1])
    population = Population(covariates, size, "size", strata, strata, pd.DataFrame(index=[0, 1]))
    wages = filled_covariate(population, "wages")
    np.testing.assert_allclose(wages[:], 10 * size)
    np.testing.assert_allclose(wages[3:], 10 * size[3:])
    np.testing.assert_allclose(wages[np.array([5, 2])], [3000, 40])
    assert positive_size(population)[0] == 4
