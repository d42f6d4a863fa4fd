import numpy as np
import pytest

from smallwood.numerics.sorting import dense_ranks, stable_order

RNG = np.random.default_rng(0)
COLUMNS = {
    "empty": np.zeros(0),
    "one": np.array([3.0]),
    "continuous": RNG.standard_cauchy(5_000),
    "tied": RNG.integers(-3, 4, 5_000).astype(float),
    "extreme": RNG.choice([-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.inf], 500),
    "last bits": RNG.choice([-1, 1], 5_000) * (1 + RNG.integers(0, 900, 5_000) * 2.0**-52),
    "single precision": RNG.normal(size=500).astype(np.float32),
    "small integers": RNG.integers(-9, 9, 500, dtype=np.int32),
    "integers beyond floats": 2**62 + RNG.integers(0, 300, 1_024),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_orders_and_ranks_are_those_of_numpy(name):
    values = COLUMNS[name]
    before = values.copy()
    np.testing.assert_array_equal(stable_order(values), np.argsort(values, kind="stable"))
    np.testing.assert_array_equal(dense_ranks(values), np.unique(values, return_inverse=True)[1])
    np.testing.assert_array_equal(values, before)
