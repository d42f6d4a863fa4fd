"""Grades, and the indicators that follow from a total or tell a unit's value."""

from dataclasses import replace

import numpy as np
import pytest

from smallwood.errors import InputError
from smallwood.publish.prepare import prepare
from smallwood.publish.release import NUMBERS
from tests.publish.attack import hidden
from tests.publish.rounds import published, results_of, units_of

BY_ROW = {"by_row": ["row"]}
SAFE = [100, 90, 80, 70]
MANY = list(np.linspace(1001.37, 2002.91, 30))


def graded(cvs, cells=None, **reliability):
    units = units_of(cells or dict.fromkeys(cvs, SAFE))
    table, _ = published(units.assign(cv=units["row"].map(cvs)), BY_ROW, publish={"reliability": reliability})
    return table.query("indicator == 'total' and breakdown == 'by_row'").set_index("row")


def test_grades_follow_the_thresholds():
    table = graded({"a": 0, "b": 0.125, "c": 0.25, "d": 0.5, "e": np.nan}, caution=0.125, unreliable=0.25)
    assert table["grade"].tolist() == ["A", "A", "B", "C", ""]
    assert table["estimate"].notna().all()


def test_a_figure_that_is_mostly_cut_off_is_not_graded_reliable():
    results = results_of(units_of({"a": SAFE, "b": SAFE}), BY_ROW, {"y": {"indicators": ["total"]}})
    units = results.data["y"].weighted_units
    units.take_none[[0, 1, 4]] = True
    results.data["y"] = replace(results.data["y"], weighted=units)
    publication, _ = prepare(results)
    assert publication.figures["grade"].tolist() == ["A", "B", "A"]
    assert "leaves out 37.5" in repr(publication.quality)


def test_unreliable_figures_can_be_withheld():
    table = graded({"a": 0.1, "b": 0.5}, withhold=True)
    assert table["status"].tolist() == ["published", "withheld"]
    assert table.loc["b", NUMBERS].isna().all()


def test_a_withheld_cell_is_the_first_choice_to_protect_another():
    cells = {"a": [50], "b": SAFE, "c": SAFE * 5}
    table = graded({"a": 0.9, "b": 0.1, "c": 0.5}, cells, withhold=True)
    assert table["status"].tolist() == ["confidential", "published", "confidential"]
    assert table["grade"].tolist() == ["", "A", ""]


def test_thresholds_in_the_wrong_order_are_refused():
    with pytest.raises(InputError, match="must not exceed"):
        graded({"a": 0.1}, caution=0.5)


def test_every_figure_of_a_hidden_total_is_hidden_and_a_ratio_needs_both_totals():
    units = units_of({"a": [1e6, *MANY], "b": MANY * 3, "c": MANY * 9, "d": MANY * 30}).assign(z=1.0)
    indicators = ["total", "mean", "mean_active", "gini", {"kind": "quantile", "p": 0.5}]
    targets = {
        "y": {"indicators": [*indicators, {"kind": "share_above", "threshold": 1500}]},
        "z": {"indicators": ["total", {"kind": "ratio", "denominator": "y"}]},
    }
    table, _ = published(units, BY_ROW, targets)
    of_y = (table["target"] == "y") | (table["indicator"] == "ratio_y")
    assert hidden(table) == {"a", "b"}
    assert (table[NUMBERS].isna().all(axis=1) == (of_y & table["row"].isin(["a", "b"]))).all()


def test_quantiles_are_rounded_and_need_units_on_both_sides():
    indicators = ["gini", {"kind": "quantile", "p": 0.5}, {"kind": "quantile", "p": 0.95}]
    units = units_of({"a": SAFE, "b": MANY, "c": MANY * 2, "d": np.arange(101, 112)})
    table, _ = published(units, BY_ROW, {"y": {"indicators": indicators}})
    assert hidden(table, "gini") == {"a"}
    assert hidden(table, "quantile_0.5") == {"a", "d"}
    assert hidden(table, "quantile_0.95") == {"a", "b", "d"}
    median = table.query("indicator == 'quantile_0.5' and row == 'b'").iloc[0]
    assert median["estimate"] == 1480
    assert median["rmse"] == np.ceil(1480 * 0.0123)


def test_a_share_that_places_every_respondent_is_hidden_with_a_complement():
    shares = [{"kind": "share_above", "threshold": 85}, {"kind": "share_below", "threshold": 85}]
    units = units_of({"a": [90, 95, 99], "b": SAFE, "c": SAFE * 9})
    table, _ = published(units, BY_ROW, {"y": {"indicators": ["total", *shares]}})
    assert hidden(table) == set()
    assert hidden(table, "share_above_85") == hidden(table, "share_below_85") == {"a", "b"}
    table, _ = published(units.assign(observed=units.index > 0), BY_ROW, {"y": {"indicators": shares}})
    assert hidden(table, "share_above_85") == set()


def test_switching_control_off_publishes_everything_with_a_warning():
    table, record = published(
        units_of({"a": [5], "b": SAFE}), BY_ROW, publish={"disclosure": {"enabled": False}}
    )
    assert table["estimate"].notna().all()
    assert [finding.code for finding in record.findings] == ["disclosure_control_off"]


def test_rows_are_in_natural_order():
    table, _ = published(units_of(dict.fromkeys(["10-49", "47.2", "2-9", "47.11", "0"], SAFE)), BY_ROW)
    assert table["row"][1:6].tolist() == ["0", "2-9", "10-49", "47.11", "47.2"]
