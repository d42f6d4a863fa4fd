"""The search must satisfy the audit, whatever the data: a failed audit costs the office its release."""

import numpy as np
import pytest

from tests.publish.rounds import TWO_WAY, published, random_units

BREAKDOWNS = [TWO_WAY, {**TWO_WAY, "by_layer": ["layer"]}, {"a": ["row", "layer"], "b": ["column", "layer"]}]


def awkward_units(seed):
    """Values over ten orders of magnitude, with zeros, losses, groups and a sum that isn't always kept."""
    rng = np.random.default_rng(seed)
    units = random_units(seed, rng.choice([5, 40, 300]), row=6, column=4, layer=3)
    size = len(units)
    for name in ["y", "other"]:
        signs = rng.choice([1, 1, 1, 0, -1][: rng.integers(3, 6)], size)
        units[name] = signs * rng.lognormal(rng.normal(5, 4), rng.choice([0.5, 2, 4]), size)
    units["sum"] = (units["y"] + units["other"]) * rng.choice([1] * 30 + [0, 2], size)
    units["group"] = np.where(rng.random(size) < 0.3, rng.integers(8, size=size).astype(str), None)
    return units.assign(id=units.index, observed=rng.random(size) < 0.8, cv=rng.exponential(0.25, size))


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 24))]
)
def test_a_round_and_its_revision_pass_the_audit(seed):
    units = awkward_units(seed)
    share = {"kind": "share_above", "threshold": units["y"].median()}
    targets = {"y": {"indicators": ["total", share]}, "other": {}, "sum": {}}
    settings = {
        "identities": [{"total": "sum", "parts": ["y", "other"]}] * (seed % 2),
        "publish": {"disclosure": {"enterprise_group": "group"}, "reliability": {"withhold": seed % 4 == 0}},
    }
    _, first = published(units, BREAKDOWNS[seed % 3], targets, **settings)
    revised = units.iloc[1:].assign(y=units["y"] * np.where(units.index % 9 == 0, 1.3, 1))
    table, second = published(revised, BREAKDOWNS[seed % 5 % 3], targets, [first], **settings)
    unsafe = second.cells.query("status == 'primary'")[["target", "indicator", "cell"]]
    assert table.merge(unsafe)["estimate"].isna().all()
