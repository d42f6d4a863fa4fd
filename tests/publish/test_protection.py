"""Secondary suppression, under attacks that share no code with it."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.publish.attack import attack, bounds, breaches, equations, hidden, holds
from tests.publish.rounds import TWO_WAY, published, random_units, units_of

SAFE = [100, 90, 80, 70]
SHAPES = {
    "crossed": TWO_WAY,
    "margins_only": {"by_row": ["row"], "by_column": ["column"]},
    "linked": {"first": ["row", "column"], "second": ["column", "layer"]},
    "nested": {"by_section": ["section"], "by_row": ["row"], "inner": ["section", "column"]},
    "cube": {**TWO_WAY, "cube": ["row", "column", "layer"], "face": ["row", "layer"]},
}


def grid(rows, columns, **special):
    return units_of({(r, c): special.get(r + c, SAFE) for r in rows for c in columns})


def assert_protected(seed, shape, size):
    units = random_units(seed, size, row=4, column=3, layer=2)
    units["section"] = (units["row"] < "2").astype("str")
    table, _ = published(units, SHAPES[shape])
    assert attack(units, table, SHAPES[shape]) == []


@pytest.mark.parametrize("shape", SHAPES)
def test_random_tables_withstand_attack(shape):
    assert_protected(1, shape, 60)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(2, 8))
def test_many_random_tables_withstand_attack(seed, shape):
    assert_protected(seed, shape, [12, 40, 120][seed % 3])


def test_the_attack_breaks_a_table_with_only_primary_suppression():
    units = grid("abc", "xyz", ax=[500])
    table, _ = published(units, TWO_WAY, publish={"disclosure": {"enabled": False}})
    table.loc[(table["row"] == "a") & (table["column"] == "x"), "estimate"] = np.nan
    assert attack(units, table, TWO_WAY)


def test_one_unsafe_cell_costs_three_more_and_no_margin():
    table, _ = published(grid("abc", "xyz", ax=[500]), TWO_WAY)
    assert len(hidden(table)) == 4
    assert all("/" in label for label in hidden(table))


def test_no_smaller_pattern_protects_a_small_table():
    units = grid("abc", "xyz", ax=[500, 20], by=[300, 10])
    table, _ = published(units, TWO_WAY, {"y": {"indicators": ["total"]}})
    everything = table.assign(estimate=1.0)
    inner = everything.index[everything["breakdown"] == "inner"]
    unsafe = [row for row in inner if everything.loc[row, ["row", "column"]].sum() in ("ax", "by")]
    assert attack(units, table, TWO_WAY) == []
    for others in itertools.combinations(inner.difference(unsafe), len(hidden(table)) - 3):
        assert attack(units, everything.drop([*unsafe, *others]), TWO_WAY)


def test_two_lone_contributors_do_not_protect_each_other():
    table, _ = published(units_of({"a": [50], "b": [60], "c": SAFE, "d": SAFE * 9}), {"by_row": ["row"]})
    assert hidden(table) == {"a", "b", "c"}


def test_a_group_knows_its_own_value_in_every_cell():
    units = units_of({"a": [50], "b": [60], "c": [70], "d": SAFE, "e": SAFE * 9})
    assert hidden(published(units, {"by_row": ["row"]})[0]) == {"a", "b", "c"}
    units["group"] = units["row"].map({"a": "g", "b": "g"})
    table, _ = published(units, {"by_row": ["row"]}, publish={"disclosure": {"enterprise_group": "group"}})
    assert hidden(table) == {"a", "b", "c", "d"}


def test_a_tiny_cell_is_no_cover_for_a_large_one():
    cells = {"a": [10_000, 5], "b": [1, 1, 1], "c": [900] * 4, "d": [900] * 40}
    assert hidden(published(units_of(cells), {"by_row": ["row"]})[0]) == {"a", "c"}


def test_cells_with_the_same_units_are_hidden_together():
    units = units_of({("a", "x"): [9], ("b", "y"): SAFE, ("c", "z"): SAFE * 9})
    table, _ = published(units, SHAPES["margins_only"])
    assert hidden(table) == {"a", "x", "b", "y"}


def test_safe_cells_that_differ_by_one_unit_are_not_both_published():
    units = units_of({("a", "x"): SAFE, ("a", "y"): [77], ("b", "y"): SAFE, ("c", "z"): SAFE})
    table, record = published(units, SHAPES["margins_only"])
    assert record.summary["primary"].sum() == 0
    assert hidden(table) & {"a", "x"}
    assert attack(units, table, SHAPES["margins_only"]) == []


@pytest.mark.parametrize("values", [[7], [0, 0, 0], [1e9, 1, 1, 1], [-5, 3]])
def test_an_unsafe_population_is_hidden_whole(values):
    table, _ = published(units_of({"a": values}), {"by_row": ["row"]})
    assert table["estimate"].isna().all()


@pytest.mark.parametrize("sign", [1, -1])
def test_zero_cells_do_not_protect_each_other(sign):
    units = units_of({"a": [0], "b": [0, 0, 0], "c": SAFE, "d": SAFE * 9})
    assert hidden(published(units.assign(y=sign * units["y"]), {"by_row": ["row"]})[0]) == {"a", "b", "c"}


@pytest.mark.parametrize("seed", range(3))
def test_with_negative_values_no_unsafe_cell_is_a_combination_of_published_ones(seed):
    units = random_units(seed, 90, row=5, column=4)
    units["y"] *= np.random.default_rng(seed).choice([1, 1, -1, 0], len(units))
    table, record = published(units, TWO_WAY)
    sums = equations(units, table, TWO_WAY)
    primary = record.cells.query("status == 'primary'")["cell"]
    for row in table[table["cell"].isin(primary) & (table["indicator"] == "total")].to_dict("records"):
        assert np.linalg.matrix_rank([*sums, holds(units, row, TWO_WAY)]) > np.linalg.matrix_rank(sums)


@pytest.mark.parametrize("seed", range(2))
def test_an_identity_gives_no_target_away(seed):
    units = random_units(seed, 70, row=3, column=3)
    units["other"] = np.random.default_rng(seed).uniform(2000, 9000, len(units))
    units["sum"] = units["y"] + 2 * units["other"]
    identity = {"total": "sum", "parts": {"y": 1, "other": 2}}
    table, _ = published(units, TWO_WAY, ["y", "other", "sum"], identities=[identity])
    terms = {"y": [1, 0], "other": [0, 1], "sum": [1, 2]}
    sums = np.vstack([np.kron(terms[name], equations(units, table, TWO_WAY, name)) for name in terms])
    assert hidden(table)
    assert breaches(units, TWO_WAY, sums, np.concatenate([units["y"], units["other"]])) == []


def test_the_audits_bounds_lie_within_the_attackers():
    units = random_units(5, 120, row=5, column=4)
    table, record = published(units, TWO_WAY)
    sums = equations(units, table, TWO_WAY)
    primary = pd.concat([record.labels, record.cells], axis=1).query("status == 'primary'")
    assert len(primary)
    for row in primary.to_dict("records"):
        lower, upper = bounds(holds(units, row, TWO_WAY).astype(float), sums, units["y"].to_numpy())
        assert lower - 1e-3 <= row["lower"] <= row["value"] - 0.9999 * row["protection"]
        assert upper + 1e-3 >= row["upper"] >= row["value"] + 0.9999 * row["protection"]


@pytest.mark.parametrize("seed", range(4))
def test_currency_labels_and_other_targets_change_nothing(seed):
    units = random_units(seed, 400, row=9, column=6)
    _, record = published(units, TWO_WAY)
    changed = units.assign(y=units["y"] * 1e-7, row=units["row"].map(lambda code: str(50 - int(code))), z=1.0)
    _, other = published(changed, TWO_WAY, ["y", "z"])
    assert other.cells.query("target == 'y'")["status"].tolist() == record.cells["status"].tolist()


def test_a_real_table_loses_little_beyond_its_unsafe_cells():
    path = Path(__file__).parents[2] / "../shared/populations/estonia-small-firms.parquet"
    if not path.exists():
        pytest.skip("the real populations are not on this machine")
    units = pd.read_parquet(path).rename(columns={"division": "row", "county": "column"})
    totals = published(units, TWO_WAY, ["turnover_2018q1"])[1].summary.set_index("breakdown")
    assert totals.loc["inner", "secondary"] < totals.loc["inner", "primary"] / 4
    assert totals.drop("inner")["secondary"].sum() == 0
