"""A reader may keep every released revision of a round."""

import numpy as np
import pandas as pd
import pytest

from tests.publish.attack import breaches, equations, hidden
from tests.publish.rounds import TWO_WAY, published, random_units, units_of

BY_ROW = {"by_row": ["row"]}
SAFE = [100, 90, 80, 70]


def test_an_unchanged_revision_hides_the_same_cells():
    units = random_units(3, 200, row=6, column=5)
    first, record = published(units, TWO_WAY)
    second, revised = published(units, TWO_WAY, released=[record])
    pd.testing.assert_frame_equal(first, second)
    assert revised.findings == []


def test_a_hidden_cell_stays_hidden_when_another_would_now_be_cheaper():
    units = units_of({"a": [50], "b": SAFE, "c": SAFE * 2, "d": SAFE * 9})
    first, record = published(units, BY_ROW)
    units.loc[units["row"] == "b", "y"] *= 3
    assert hidden(published(units, BY_ROW)[0]) == {"a", "c"}
    assert hidden(published(units, BY_ROW, released=[record])[0]) >= hidden(first) == {"a", "b"}


@pytest.mark.parametrize("seed", range(3))
def test_other_breakdowns_in_a_revision_give_nothing_away(seed):
    units = random_units(seed, 70, row=4, column=3, layer=2)
    later = {"by_layer": ["layer"], "face": ["row", "layer"]}
    first, record = published(units, TWO_WAY)
    second, _ = published(units, later, released=[record])
    sums = np.vstack([equations(units, first, TWO_WAY), equations(units, second, later)])
    for breakdowns in (TWO_WAY, later):
        assert breaches(units, breakdowns, sums, units["y"].to_numpy()) == []


@pytest.mark.parametrize("change", ["added", "removed", "moved"])
def test_one_units_change_of_cell_does_not_show_as_a_difference(change):
    units = units_of({"a": [*SAFE, 77], "b": SAFE, "c": SAFE * 9}).rename_axis("id").reset_index()
    moved = units.assign(row=units["row"].mask(units["y"] == 77, "b"))
    without = units[units["y"] != 77]
    before, after = {"added": (without, units), "removed": (units, without), "moved": (units, moved)}[change]
    first, record = published(before, BY_ROW)
    second, _ = published(after, BY_ROW, released=[record])
    assert "a" in hidden(second)
    assert not np.isclose((second["estimate"] - first["estimate"]).abs(), 77).any()


def test_a_correction_that_makes_a_cell_unsafe_is_not_given_away_by_unchanged_cells():
    units = units_of({"a": SAFE, "b": SAFE * 9, "c": SAFE * 9})
    _, record = published(units, BY_ROW)
    units.loc[0, "y"] = 3000
    assert "all" not in hidden(published(units, BY_ROW)[0])
    assert hidden(published(units, BY_ROW, released=[record])[0]) >= {"a", "all"}


def test_a_released_cell_that_turns_out_unsafe_is_hidden_and_reported():
    units = units_of({"a": [100, 50, 10], "b": SAFE, "c": SAFE * 9})
    _, record = published(units, BY_ROW)
    units.loc[2, "y"] = 9
    table, revised = published(units, BY_ROW, released=[record])
    assert hidden(table) == {"a", "b"}
    assert [finding.code for finding in revised.findings] == ["exposed_by_release"]


def test_targets_may_come_and_go_over_several_revisions():
    units = random_units(2, 100, row=4, column=3).assign(z=lambda units: units["y"] ** 0.5)
    records = []
    for targets in (["y"], ["z"], ["y", "z"]):
        table, record = published(units, TWO_WAY, targets, released=records)
        records.append(record)
    assert hidden(table) == hidden(published(units, TWO_WAY)[0])


@pytest.mark.parametrize(("old", "new"), [(0, 90), (90, 0), (0.09, 90), (90, 8)])
def test_no_difference_of_two_releases_is_an_answer(old, new):
    units = units_of({"a": [old, *SAFE], "b": SAFE, "c": SAFE * 9})
    _, record = published(units, BY_ROW)
    units.loc[0, "y"] = new
    table, revised = published(units, BY_ROW, released=[record])
    assert hidden(table) == {"a", "all"}
    assert set(revised.cells.query("status == 'primary'")["reason"]) == {"release_difference"}
    assert "exposed_by_release" not in [finding.code for finding in revised.findings]


def test_an_ordinary_correction_hides_nothing():
    units = units_of({"a": [90, *SAFE], "b": SAFE, "c": SAFE * 9})
    _, record = published(units, BY_ROW)
    units.loc[0, "y"] = 120
    assert hidden(published(units, BY_ROW, released=[record])[0]) == set()


def test_a_unit_that_corrects_its_own_answer_learns_no_other():
    units = units_of({"a": [0, *SAFE], "b": SAFE, "c": SAFE * 2, "d": SAFE * 9})
    _, record = published(units, BY_ROW)
    units.loc[[0, 5, 9], "y"] = [90, 140, 130]
    assert hidden(published(units, BY_ROW, released=[record])[0]) in ({"a", "b", "c"}, {"a", "all"})


def test_an_answer_that_moves_to_the_unit_that_took_it_over_does_not_show():
    units = units_of({"a": [77, *SAFE], "b": SAFE, "c": SAFE * 9}).rename_axis("id").reset_index()
    _, record = published(units, BY_ROW)
    units.loc[5, "y"] += 77
    assert hidden(published(units[1:], BY_ROW, released=[record])[0]) >= {"a", "b"}


@pytest.mark.parametrize("factor", [1, 0.001])
def test_another_round_is_recognised_by_its_answers(factor):
    units = units_of({("a", "x"): SAFE, ("a", "y"): [77], ("b", "y"): SAFE, ("c", "z"): SAFE})
    _, record = published(units, BY_ROW)
    by_column = {"by_column": ["column"]}
    same = units.assign(sales=units["y"] * factor)
    assert "x" in hidden(published(same, by_column, ["sales"], related=[record])[0], target="sales")
    other = units.assign(y=units["y"] * (1.01 + units.index / 100))
    assert hidden(published(other, by_column, related=[record])[0]) == set()
