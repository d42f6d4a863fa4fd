"""On a large frame, the bootstrap's refits of a weak forest share their trees."""

import numpy as np
import pandas as pd
import pytest

from smallwood.config.estimators import EstimatorEntry
from smallwood.forest.routing import BLOCK
from smallwood.forest.trees import Plan
from smallwood.models.learners import Learner, Training, interface
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit
from tests.forest.cases import population_of
from tests.linear.samples import block_of, observed

UNITS = BLOCK + 2_000
ROWS = np.arange(0, UNITS, 8)


@pytest.fixture
def large(monkeypatch):
    return lambda: monkeypatch.setattr(interface, "LARGE_FRAME", UNITS)


def firms(step):
    """Those that sell online grow by `step`, against noise of 0.2."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"x": rng.lognormal(5, 0.5, UNITS), "online": rng.random(UNITS)})
    x["kind"] = pd.Categorical(rng.choice(["a", "b", "c"], UNITS))
    growth = step * (np.abs(x["online"] - 0.5) < 0.2) + rng.normal(0, 0.2, UNITS)
    return population_of(x, np.arange(UNITS) % 12), (x["x"] * (2 + growth)).to_numpy()


def refit(population, y, rows=ROWS, kept=None, trees=12):
    training = Training(population, rows, (y / population.size)[rows], np.ones(len(rows)))
    return Learner().for_refit(trees, 40, kept).fit(training, np.random.default_rng(1))


def test_kept_trees_predict_as_routed_ones_do(large):
    population, y = firms(0.1)
    routed = refit(population, y)
    assert routed.kept is None
    other = y[::-1] / population.size[::-1] * population.size
    expected = routed.predict(), routed.refit((other / population.size)[ROWS]).predict()
    large()
    leader = refit(population, y)
    follower = refit(population, other, kept=leader.kept)
    assert follower.plan is None
    np.testing.assert_array_equal((leader.predict(), follower.predict()), expected)


def test_strong_forests_many_trees_and_new_samples_are_grown(large):
    large()
    assert refit(*firms(1.0)).kept is None
    population, y = firms(0.1)
    assert refit(population, y, trees=65).kept is None
    moved = refit(population, y, ROWS + 1, refit(population, y).kept)
    np.testing.assert_array_equal(moved.predict(), refit(population, y, ROWS + 1).predict())


@pytest.mark.parametrize(("method", "passes"), [("final", 1), ("merf", 2)])
def test_a_group_grows_once_for_any_shards_and_keeps_the_error(method, passes, large, monkeypatch):
    population, y = firms(0.1)
    block = block_of(observed(population, y, ROWS), indicators=["total"])
    entry = EstimatorEntry(name=method, method=method, learner={"trees": 24})
    fitted = fit(block, entry, 1)
    grown = bootstrap(block, entry, fitted, 1, range(22))

    large()
    calls = []
    grow = Plan.grow
    monkeypatch.setattr(Plan, "grow", lambda *arguments: calls.append(1) or grow(*arguments))
    shared = bootstrap(block, entry, fitted, 1, range(22))
    assert 2 <= len(calls) <= 2 * passes
    shards = [bootstrap(block, entry, fitted, 1, part) for part in (range(3), range(3, 21), range(21, 22))]
    pd.testing.assert_frame_equal(pd.concat(shards, ignore_index=True), shared, check_exact=True)

    rmse = [
        np.sqrt(((each.estimate - each.truth) ** 2).groupby(each.cell).mean()) for each in (shared, grown)
    ]
    assert np.median(rmse[0] / rmse[1]) == pytest.approx(1, abs=0.03)
