import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from smallwood.config.estimators import EstimatorEntry
from smallwood.config.targets import Identity
from smallwood.estimators.eblup import Eblup
from smallwood.stages.bootstrap import COLUMNS, bootstrap
from smallwood.stages.fit import fit
from smallwood.uncertainty.populations import Populations
from tests.linear.samples import block_of, firms, observed

EBP = EstimatorEntry.model_validate("ebp")


def replicates_of(block, replicates, entry=EBP):
    return bootstrap(block, entry, fit(block, entry, 1), 1, replicates)


def ratio_to(target):
    return {"kind": "ratio", "denominator": target}


def tied(seed, n_units=1200):
    """Two targets that share most of their unit errors and domain effects."""
    population, y, rows = firms(n_units=n_units)
    rng = np.random.default_rng(seed)
    shared = rng.normal(0, 0.2, 12)[population.domain] + rng.normal(0, 0.3, len(y))
    values = {name: population.size * np.exp(shared + rng.normal(0, 0.08, len(y))) for name in "ab"}
    return [observed(population, y, rows, name) for name, y in values.items()], values


def test_shards_change_nothing():
    block = block_of(*tied(0)[0], indicators={"a": ["total", "gini", ratio_to("b")], "b": ["mean"]})
    shards = pd.concat([replicates_of(block, range(1)), replicates_of(block, range(1, 3))], ignore_index=True)
    pd.testing.assert_frame_equal(shards, replicates_of(block, range(3)), check_exact=True)
    assert list(shards) == COLUMNS


@pytest.mark.parametrize("added", [{"a": [], "b": [ratio_to("a")]}, {"a": [ratio_to("b")], "b": ["total"]}])
def test_a_target_added_with_a_ratio_changes_no_other_result(added):
    (a, b), _ = tied(0)
    alone = replicates_of(block_of(a, indicators=["total", "gini"]), range(2))
    both = replicates_of(block_of(a, b, indicators=added | {"a": ["total", "gini", *added["a"]]}), range(2))
    both = both.query("target == 'a' and indicator != 'ratio_b'")
    assert (both[["estimate", "truth"]].to_numpy() == alone[["estimate", "truth"]].to_numpy()).all()


@pytest.mark.parametrize("world", ["size_aware", "parametric"])
def test_the_error_of_a_ratio_reflects_the_targets_dependence(world):
    """Independent draws would give several times the true error."""
    entry = EstimatorEntry.model_validate({"method": "ebp", "bootstrap": world})
    empirical, estimated = [], []
    for seed in range(20):
        targets, values = tied(seed)
        block = block_of(*targets, indicators={"a": [ratio_to("b")], "b": []})
        fitted = fit(block, entry, seed)
        truth = block.domains.sum(values["a"]) / block.domains.sum(values["b"])
        empirical.append((fitted.estimates["a", "ratio_b"].estimate - truth) ** 2)
        table = bootstrap(block, entry, fitted, seed, range(5))
        estimated.append((table["estimate"] - table["truth"]) ** 2)
    assert np.sqrt(np.mean(estimated) / np.mean(empirical)) == pytest.approx(1, abs=0.25)


def test_populations_keep_chained_and_repeated_identities():
    (a, b), values = tied(0)
    values |= {"sum": values["a"] + values["b"]}
    values |= {"net": 0.5 * values["sum"] - 0.4 * values["b"] + 10}
    identities = [
        Identity(total="net", parts={"sum": 0.5, "b": -0.4}, constant=10),
        Identity(total="sum", parts={"a": 1, "b": 1}),
        Identity(total="a", parts={"sum": 1, "b": -1}),
    ]
    data = {name: observed(a.population, y, b.sample.rows, name) for name, y in values.items()}
    units = {name: Eblup().active_units(one, Eblup().fit(one, None)) for name, one in data.items()}
    drawn = Populations(units, identities, 0.5).draw(1, 0).values
    assert_allclose(drawn["sum"], drawn["a"] + drawn["b"], atol=1e-9)
    assert_allclose(drawn["net"], 0.5 * drawn["sum"] - 0.4 * drawn["b"] + 10, atol=1e-9)
    assert all(y.mean() == pytest.approx(values[name].mean(), rel=0.3) for name, y in drawn.items())


def test_only_indicators_without_an_analytic_error_are_bootstrapped():
    entry = EstimatorEntry.model_validate({"method": "eblup", "mse": "analytic"})
    block = block_of(observed(*firms()), indicators=["total", "mean", "gini"])
    assert set(replicates_of(block, range(1), entry)["indicator"]) == {"gini"}
