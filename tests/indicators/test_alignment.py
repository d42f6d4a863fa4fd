import numpy as np
from numpy.testing import assert_allclose

from smallwood.indicators.simulation import aligned
from tests.linear.samples import firms, observed


def test_a_distorted_distribution_is_put_right():
    population, y, rows = firms(n_units=4000, n=1000)
    found = aligned(30 * y**0.6, observed(population, y, rows).sample)
    low, high = np.quantile(y, [0.02, 0.98])
    inside = (y > low) & (y < high)
    assert_allclose(found[inside], y[inside], rtol=5e-3)
    assert (np.diff(found[np.argsort(y)]) >= 0).all() and found.min() > 0


def test_a_right_distribution_with_zeros_stays():
    population, y, rows = firms()
    y[::3] = 0
    assert_allclose(aligned(y, observed(population, y, rows).sample), y)
