import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

from smallwood.estimators.ebp import Ebp
from smallwood.models.linear.back_transformations import normal_expectation, smeared
from smallwood.models.linear.transformations import Transformation, estimate_transformation, regression_score
from tests.linear.samples import observed, population_of

TRANSFORMATIONS = [
    Transformation(),
    Transformation("log", 0.0, nonnegative=True),
    Transformation("log_shift", 0.0, shift=50, nonnegative=True),
    Transformation("log_shift", 0.0, shift=50),
    Transformation("box_cox", 0.3, unit=20, nonnegative=True),
    Transformation("box_cox", 0.5, shift=50),
]


@pytest.mark.parametrize("transformation", TRANSFORMATIONS, ids=repr)
def test_inverse_and_slope(transformation):
    y = np.array([0.3, 7, 1e6] if transformation.nonnegative else [-1e5, -2, 0.3, 7, 1e6])
    assert_allclose(transformation.inverse(transformation.forward(y)), y)
    slope = (transformation.forward(y * (1 + 1e-6)) - transformation.forward(y)) / (1e-6 * y)
    assert_allclose(np.exp(transformation.log_slope(y)), slope, rtol=1e-5)


@pytest.mark.parametrize("transformation", TRANSFORMATIONS, ids=repr)
def test_expectations_match_brute_force(transformation):
    mean, sd = np.array([-0.4, 0.5, 3]), np.array([0.9, 0.6, 0.3])
    normal = ndtri((np.arange(200_000) + 0.5) / 200_000)
    brute = transformation.inverse(mean[:, None] + sd[:, None] * normal).mean(axis=1)
    assert_allclose(normal_expectation(transformation, mean, sd**2), brute, rtol=1e-3)

    residuals = np.random.default_rng(0).standard_t(6, 2000)
    for spread in sd, np.full(3, 0.5):
        brute = transformation.inverse(mean[:, None] + spread[:, None] * residuals).mean(axis=1)
        assert_allclose(smeared(transformation, mean, spread, residuals), brute, rtol=2e-3)


@pytest.mark.parametrize(
    ("truth", "parameter"),
    [
        (Transformation("box_cox", 0.4, unit=1000), "power"),
        (Transformation("log_shift", 0.0, shift=500), "shift"),
    ],
)
def test_ebp_recovers_the_parameter(truth, parameter):
    rng = np.random.default_rng(3)
    domain, x = rng.integers(20, size=3000), rng.uniform(1, 4, 3000)
    y = truth.inverse(x + rng.normal(0, 0.1, 20)[domain] + rng.normal(0, 0.25, 3000))
    data = observed(population_of({"x": x}, domain), y, np.arange(3000))
    fit = Ebp(transformation=truth.kind, formula="x").fit(data, None)
    assert fit.parameters[parameter] == pytest.approx(getattr(truth, parameter), rel=0.15)


@pytest.mark.parametrize("kind", ["log", "log_shift", "box_cox"])
def test_zeros_and_negatives_in_any_currency(kind):
    rng = np.random.default_rng(0)
    size = np.exp(rng.normal(5, 1, 300))
    y = size * rng.choice([-1, 0, 1, 1, 1, 1], 300) * rng.lognormal(0, 0.3, 300)
    one, other = (estimate_transformation(kind, c * y, regression_score(c * y, size)) for c in (1, 1e-7))
    assert_allclose(one.inverse(one.forward(y)), y)
    assert_allclose(other.forward(1e-7 * y), one.forward(y))
