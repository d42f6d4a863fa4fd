import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from smallwood.config.indicators import Indicator
from smallwood.indicators.definitions import Distribution
from smallwood.survey.domains import Domains


def domains_of(labels):
    return Domains.of(pd.DataFrame({"d": pd.Categorical(labels)}), {"by_d": ["d"]})


@pytest.mark.parametrize("seed", range(5))
def test_weighted_indicators_equal_those_of_repeated_units(seed):
    rng = np.random.default_rng(seed)
    domains = domains_of(rng.choice(list("abc"), 90))
    rows = np.sort(rng.choice(90, 50, replace=False))
    y, weight = rng.integers(-2, 15, 50).astype(float), rng.integers(1, 5, 50)
    distribution = Distribution(domains, y, rows, weight / 3)
    code = domains.breakdowns[1].code[rows]
    cells = [np.repeat(y[own], weight[own]) for own in [code >= 0, code == 0, code == 1, code == 2]]
    for p in 0.1, 0.25, 0.5, 0.99:
        assert_allclose(
            distribution.quantile(p), [np.quantile(cell, p, method="inverted_cdf") for cell in cells]
        )
    assert_allclose(
        distribution.gini(), [np.abs(cell[:, None] - cell).mean() / 2 / cell.mean() for cell in cells]
    )
    for kind, compare in {"share_above": np.greater, "share_below": np.less}.items():
        found = distribution.indicator(Indicator(kind=kind, threshold=4))
        assert_allclose(found, [compare(cell, 4).mean() for cell in cells])


def test_undefined_cells():
    """Domain a has one unit, b only zeros, and c no active unit."""
    active = np.array([True, True, True, False])
    distribution = Distribution.of_population(domains_of(list("abbc")), np.array([5.0, 0, 0, 0]), active)
    assert_allclose(distribution.quantile(0.5), [0, 5, 0, np.nan])
    assert_allclose(distribution.gini(), [2 / 3, 0, np.nan, np.nan])
