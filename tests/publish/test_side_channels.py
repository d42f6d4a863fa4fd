"""What the figures beside a total, or a total known from elsewhere, would give away."""

import numpy as np

from smallwood.publish.prepare import prepare
from smallwood.survey.linked import INACTIVE
from tests.publish.attack import attack, breaches, equations, hidden
from tests.publish.rounds import published, results_of, units_of

BY_ROW = {"by_row": ["row"]}
SAFE = [100, 90, 80, 70]


def with_errors_of_predicted_part(answer, others, level_cv=0.04):
    """The least RMSE of `final` is one multiple of each cell's predicted part."""
    units = units_of({"one": [answer, *others], "none": SAFE, "many": SAFE * 3})
    units["observed"] = (units.index == 0) | (units.index >= len(units) - 8)
    predicted = units["y"].where(~units["observed"], 0).groupby(units["row"]).transform("sum")
    units["cv"] = level_cv * predicted / units.groupby("row")["y"].transform("sum")
    return published(units, BY_ROW)[0].query("breakdown == 'by_row'").set_index(["row", "indicator"])


def test_the_errors_do_not_tell_a_lone_respondents_answer():
    table = with_errors_of_predicted_part(700, [100, 100, 100])
    other = with_errors_of_predicted_part(400, [200, 200, 200])
    assert table.loc["one"].equals(other.loc["one"])
    assert table.loc[("one", "total"), ["estimate", "rmse", "cv"]].tolist() == [1000, 40, 0.04]
    assert table.loc[("none", "total"), "rmse"] == np.ceil(0.04 * sum(SAFE))


def test_coarse_errors_are_never_smaller_and_are_graded_anew():
    units = units_of({"a": SAFE, "b": SAFE, "c": SAFE}).assign(observed=lambda table: table.index % 4 == 0)
    units["cv"] = units["row"].map({"a": 0.1234, "b": 0.6012, "c": 0})
    table, _ = published(units, BY_ROW, publish={"reliability": {"caution": 0.15}})
    table = table.query("indicator == 'total' and breakdown == 'by_row'")
    assert table["cv"].tolist() == [0.18, 0.86, 0]
    assert table["grade"].tolist() == ["B", "C", "A"]
    assert table["lower"].tolist() == [np.floor(340 * 0.64), 0, 340]


def test_a_lone_respondent_does_not_show_as_the_difference_of_two_errors():
    units = units_of({("a", "x"): [700, *SAFE], ("b", "x"): SAFE * 3, ("c", "y"): SAFE * 3})
    units["observed"] = (units.index == 0) | (units.index > 4) & (units.index % 2 == 0)
    _, record = published(
        units, {"by_row": ["row"], "by_column": ["column"]}, {"y": {"indicators": ["total"]}}
    )
    coarse = record.labels[record.figures["coarse"]].bfill(axis=1).iloc[:, 0]
    assert set(coarse) == {"a", "b"}
    assert (record.figures["status"] == "published").all()
    assert ((record.figures["rmse"] > record.figures["computed_rmse"]) == record.figures["coarse"]).all()


def supplied(units):
    return {"estimators": [{"name": "final", "method": "final", "totals": {"y": units["y"].sum()}}]}


def test_hiding_a_supplied_total_protects_nothing():
    units = units_of({"a": [50, 40], "b": SAFE})
    units["cv"] = np.where(units["row"] == "a", 2, 0.01)
    settings = {"publish": {"reliability": {"withhold": True}}}
    table, _ = published(units, BY_ROW, **settings)
    assert hidden(table) == {"a", "all"}
    assert attack(units, table, BY_ROW) == []
    table, record = published(units, BY_ROW, **settings, **supplied(units))
    sums = np.vstack([equations(units, table, BY_ROW), np.ones(len(units))])
    assert breaches(units, BY_ROW, sums, units["y"].to_numpy()) == []
    assert record.cells["disclosed"][0]
    assert record.findings == []


def test_a_supplied_total_that_is_itself_unsafe_is_reported():
    units = units_of({"a": [1000], "b": [5, 5, 5, 5]})
    table, record = published(units, BY_ROW, **supplied(units))
    assert hidden(table) == {"all", "a", "b"}
    assert [finding.code for finding in record.findings] == ["exposed_by_supplied_total"]


def test_a_gini_that_bounds_the_largest_value_is_hidden():
    cells = {"one large": [1000, *range(20, 29)], "alike": [7] * 12, "spread": range(100, 1300, 100)}
    table, _ = published(units_of(cells), BY_ROW, {"y": {"indicators": ["total", "gini"]}})
    assert hidden(table) == set()
    assert hidden(table, "gini") == {"one large", "alike"}


def test_closed_units_do_not_make_a_share_of_one_safe():
    units = units_of({"a": [0, 90, 95, 99], "b": SAFE, "c": SAFE * 9})
    results = results_of(units, BY_ROW, {"y": {"indicators": [{"kind": "share_above", "threshold": 85}]}})
    assert (prepare(results)[0].figures["status"] == "published").all()
    results.linked.selected.loc[0, "status"] = INACTIVE
    assert (prepare(results)[0].figures["status"] == "confidential").sum() == 2
