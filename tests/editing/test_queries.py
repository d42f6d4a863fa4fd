"""Planted errors become queries, and clean or harmless values do not."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import smallwood
from smallwood.api import estimate_linked, reviewed
from smallwood.editing.queries import find_queries
from smallwood.editing.query_file import has_decisions, queries_csv
from smallwood.errors import QueryWarning
from smallwood.report import render
from tests.editing.firms import SETTINGS, firms, linked, pick, queries

FINE = {"breakdowns": {"by_division": ["division"], "by_cell": ["division", "county", "size_class"]}}


def named(table):
    return set(zip(table["id"], table["column"], strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_round_has_none(seed):
    assert queries(*firms(seed=seed), **FINE).empty


@pytest.mark.parametrize(
    ("column", "size_class", "sampled", "factor"),
    [
        ("sales", "S", True, 100),
        ("sales", "M", True, 10),
        ("sales", "M", True, -1),
        ("sales", "L", True, 1000),
        ("sales", "L", True, 0.001),
        ("sales", "L", True, 0),
        ("earlier", "M", False, 100),
        ("earlier", "M", True, 1000),
        ("earlier", "L", True, 0.001),
        ("staff", "M", False, 1000),
    ],
)
def test_an_error_is_blamed_on_the_right_value(column, size_class, sampled, factor):
    frame, survey = firms()
    unit = frame["earlier"][pick(frame, survey, size_class, sampled)].idxmax()
    table = survey if column == "sales" else frame
    right = table[column][unit]
    table.loc[unit, column] *= factor
    found = queries(frame, survey)
    assert named(found) == {(frame["id"][unit], column)}
    assert found["value"][0] == right * factor
    assert right / 3 < found["expected"][0] < right * 3


def test_the_effect_is_the_weighted_error_over_the_total():
    frame, survey = firms()
    units = pick(frame, survey, "M")
    weight = 1 + len(pick(frame, survey, "M", sampled=False)) / len(units)
    survey.loc[units[0], "sales"] *= 1000
    query = queries(frame, survey).iloc[0]
    total = frame["truth"][frame["division"] == "01"].sum()
    assert query["domain"] == "01"
    assert query["effect"] == pytest.approx(weight * 999 * frame["truth"][units[0]] / total, rel=0.05)


def test_an_error_that_moves_only_a_small_domain_is_queried_only_where_that_is_published():
    frame, survey = firms()
    unit = frame["earlier"][pick(frame, survey, "S", sampled=False)].idxmin()
    frame.loc[unit, "earlier"] *= 40
    assert queries(frame, survey).empty
    assert named(queries(frame, survey, **FINE)) == {(frame["id"][unit], "earlier")}


@pytest.mark.parametrize(
    "who", ["id.str.endswith('7')", "division == '02'", "size_class == 'L'", "county < 'O'"]
)
def test_many_answers_in_thousands_leave_little_unqueried(who):
    frame, survey = firms()
    wrong = frame.query(who).index.intersection(survey.index)
    survey.loc[wrong, "sales"] /= 1000
    found = queries(frame, survey)
    assert set(found["id"]) <= set(frame["id"][wrong])
    left = frame.loc[wrong][~frame["id"][wrong].isin(found["id"])]
    lost = (
        (left["truth"] / left["size_class"].map({"S": 0.12, "M": 0.3, "L": 1}))
        .groupby(left["division"])
        .sum()
    )
    assert not (lost > 0.06 * frame.groupby("division")["truth"].sum()[lost.index]).any()


def test_a_unit_whose_covariates_are_all_wrong_alike_stands_out_in_its_stratum():
    frame, survey = firms()
    unit = pick(frame, survey, "M", sampled=False)[0]
    frame.loc[unit, ["earlier", "staff"]] *= 1000
    assert set(queries(frame, survey)["unit"]) == {unit}


def test_a_target_without_covariates_is_judged_by_its_strata_and_its_last_answer():
    frame, survey = firms()
    large, small = pick(frame, survey, "M")[0], frame["earlier"][pick(frame, survey, "L")].idxmax()
    survey.loc[large, "sales"] *= 1000
    survey.loc[small, "sales"] /= 8
    data, config = linked(frame, survey, targets={"sales": None})
    assert set(find_queries(data, config)["unit"]) == {large}
    last = frame.loc[survey.index, ["earlier"]].set_axis(["sales"], axis=1)
    assert set(find_queries(data, config, last)["unit"]) == {large, small}


def test_a_register_column():
    frame, survey = firms()
    tax = frame[["id"]].assign(sales=frame["truth"] * np.random.default_rng(0).lognormal(0, 0.3, len(frame)))
    unit = pick(frame, survey, "M", sampled=False)[0]
    tax.loc[unit, "sales"] *= 1000
    targets = {"sales": {"covariates": ["earlier", "tax.sales"]}}
    found = find_queries(*linked(frame, survey, None, {"tax": tax}, targets=targets))
    assert named(found) == {(frame["id"][unit], "tax.sales")}
    assert find_queries(
        *linked(frame, survey, found.assign(action="missing"), {"tax": tax}, targets=targets)
    ).empty


def test_profits_and_rare_items_raise_none():
    frame, survey = firms()
    rng = np.random.default_rng(3)
    survey["profit"] = survey["sales"] * rng.normal(0.05, 0.1, len(survey))
    survey["exports"] = survey["sales"] * rng.beta(2, 4, len(survey)) * (rng.random(len(survey)) < 0.2)
    survey["online"] = (rng.random(len(survey)) < 0.97).astype(float)
    targets = {name: {"covariates": ["earlier", "staff"]} for name in ["profit", "exports", "online"]}
    assert queries(frame, survey, targets=targets).empty


@pytest.mark.parametrize("action", ["confirm", "missing", "unique", "dead"])
def test_an_answered_query_is_closed_until_the_value_changes(action):
    frame, survey = firms()
    unit = pick(frame, survey, "M")[0]
    survey.loc[unit, "sales"] *= 1000
    answered = queries(frame, survey).assign(action=action)
    assert queries(frame, survey, answered).empty
    survey.loc[unit, "sales"] += 1
    assert len(queries(frame, survey, answered)) == (action != "dead")


def test_the_summed_covariate_of_a_merged_unit_can_be_confirmed():
    frame, survey = firms()
    gone, heir = pick(frame, survey, "M", sampled=False)[:2]
    frame.loc[gone, "earlier"] *= 1000
    merger = pd.DataFrame([{"id": frame["id"][gone], "action": "merged", "into": frame["id"][heir]}])
    found = queries(frame, survey, merger)
    assert named(found) == {(frame["id"][heir], "earlier")}
    assert queries(frame, survey, pd.concat([merger, found.assign(action="confirm")])).empty


@pytest.mark.parametrize("saved_as", ["csv", "csv with decimal commas", "xlsx"])
def test_queries_csv_survives_a_spreadsheet(tmp_path, saved_as):
    frame, survey = firms()
    units = [pick(frame, survey, "M", division=f"0{number}")[0] for number in range(1, 7)]
    ids = ["=1+1", "12345678901234567", "3-4", "@a", "12E3", frame["id"][units[5]]]
    frame.loc[units, "id"] = ids
    survey.loc[units, "id"] = ids
    survey.loc[units, "sales"] = [1234567890123, 987654321.123456, 5e8, 600000000.125, 7e9, 8e8]
    text = queries_csv(queries(frame, survey))
    (tmp_path / "queries.csv").write_text(text, encoding="utf-8-sig")
    assert not has_decisions(tmp_path / "queries.csv")
    table = pd.read_csv(io.StringIO(text), dtype=str).assign(action="Confirm", reason="rang them; it's right")
    assert not table["id"].str.match("[=@]").any()
    table["id"] = table["id"].str.lstrip("0")
    path = tmp_path / f"treatments.{saved_as.split()[0]}"
    if saved_as == "xlsx":
        table.astype({"value": float}).to_excel(path, index=False)
        assert all(cell.data_type != "f" for row in openpyxl.load_workbook(path).active for cell in row)
    else:
        # Excel saves what its general format shows.
        values = table["value"].astype(float)
        table["value"] = [f"{value:.5E}" if value >= 1e11 else f"{value:.10g}" for value in values]
        if "commas" in saved_as:
            table["value"] = table["value"].str.replace(".", ",")
        table.to_csv(path, index=False, sep=";" if "commas" in saved_as else ",", encoding="cp1252")
    assert has_decisions(path)
    data, config = linked(frame, survey, treatments={"path": path})
    assert sorted(data.tables["treatments"]["id"]) == sorted(ids)
    assert find_queries(data, config).empty


def test_estimate_warns_and_flags_and_the_report_lists_both():
    frame, survey = firms()
    first, second = pick(frame, survey, "M")[:2]
    survey.loc[first, "sales"] *= 1000
    with pytest.warns(QueryWarning, match=survey["id"][first]) as caught:
        table = smallwood.estimate(frame, survey, SETTINGS)
    assert caught[0].filename == __file__
    flagged = table[["queried" in flags for flags in table["flags"]]]
    assert flagged["division"].fillna("all").tolist() == ["all", "01"]
    treatments = [{"id": survey["id"][second], "action": "dead", "reason": "<b>wound up</b>"}]
    with pytest.warns(QueryWarning):
        page = render(reviewed(estimate_linked(*linked(frame, survey, treatments))), {})
    assert "Open queries: 1" in page
    assert "Treatments applied: 1" in page
    assert "&lt;b&gt;wound up" in page


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "answers", [[5.0], [0.0] * 12, [7.0] * 12, np.arange(-6, 6) * 11.5, [np.nan] * 11 + [2.0]]
)
@pytest.mark.parametrize("covariate", [0.0, np.nan, 1.5])
def test_degenerate_data_raise_no_query_and_no_warning(answers, covariate):
    frame = pd.DataFrame({"id": range(12), "x": covariate})
    survey = pd.DataFrame({"id": range(len(answers)), "y": answers})
    assert queries(frame, survey, targets={"y": {"covariates": ["x"]}}, design={}, breakdowns={}).empty
