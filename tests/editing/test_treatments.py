"""Each treatment gives what the equivalent data would, or what follows by hand from the weights."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from smallwood import InputError
from smallwood.api import estimate_linked
from smallwood.config.estimators import METHODS
from smallwood.publish.contributors import microdata_of
from smallwood.survey.domains import Domains
from tests.editing.firms import estimates, firms, linked, pick, queries

BOTH = {"estimators": ["direct", "greg", "robust_ratio"]}
QUICK = ["direct", "greg", "eblup", "final"]
EVERY_METHOD = [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in METHODS]


def row(frame, unit, action, **cells):
    return {"id": frame["id"][unit], "action": action, **cells}


def test_corrections_and_gaps_equal_the_edited_data():
    frame, survey = firms()
    first, second = pick(frame, survey, "M")[:2]
    outside = pick(frame, survey, "M", sampled=False)[:2]
    treatments = [
        row(frame, first, "correct", column="sales", new_value=123_456.5),
        row(frame, second, "missing", column="Sales", value=survey["sales"][second]),
        row(frame, outside[0], "correct", column="earlier", new_value=777_000),
        row(frame, outside[1], "missing", column="earlier"),
    ]
    treated = estimates(frame, survey, treatments, **BOTH)
    survey.loc[[first, second], "sales"] = [123_456.5, np.nan]
    frame.loc[outside, "earlier"] = [777_000, np.nan]
    assert_frame_equal(treated, estimates(frame, survey, **BOTH))


def test_a_selected_dead_unit_is_an_inactive_one():
    frame, survey = firms()
    unit = pick(frame, survey, "M")[0]
    survey = survey.assign(state="respondent")
    settings = BOTH | {"survey": {"status": "state"}}
    treated = estimates(frame, survey, [row(frame, unit, "dead")], **settings)
    survey.loc[unit, ["sales", "state"]] = [np.nan, "dead"]
    assert_frame_equal(treated, estimates(frame, survey, **settings))


@pytest.mark.parametrize("declared", ["in the sample", "all"])
def test_deaths_count_once_whether_or_not_all_are_known(declared):
    frame, survey = firms(3000)
    dead = frame.index[::4]
    frame.loc[dead, "truth"] = 0
    survey["sales"] = survey["sales"].mask(survey.index.isin(dead))
    units = dead if declared == "all" else dead.intersection(survey.index)
    table = estimates(
        frame, survey, [row(frame, unit, "dead") for unit in units], estimators=["direct", "greg"]
    )
    assert table["estimate"][:, "all"].to_numpy() == pytest.approx(frame["truth"].sum(), rel=0.05)


def test_a_unique_outlier_has_weight_one_and_its_stratum_makes_up_for_it():
    frame, survey = firms()
    units = pick(frame, survey, "M")
    survey.loc[units[0], "sales"] *= 1000
    stratum = len(units) + len(pick(frame, survey, "M", sampled=False))
    rest = survey.drop(units[0])
    table = estimates(frame, survey, [row(frame, units[0], "unique", column="sales")])
    without = estimates(frame.drop(units[0]), rest)
    assert stratum > len(units)
    for domain in ["01", "all"]:
        figure, other = table.loc["direct", domain], without.loc["direct", domain]
        assert figure["estimate"] == pytest.approx(other["estimate"] + survey["sales"][units[0]])
        assert figure["rmse"] == pytest.approx(other["rmse"])


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_a_unique_answer_moves_its_own_totals_by_itself_and_no_error(method):
    frame, survey = firms(500)
    unit = pick(frame, survey, "M")[0]
    survey.loc[survey.index[1::9].drop(unit, errors="ignore"), "sales"] = np.nan
    forest = {"learner": {"trees": 10}} if method in ("rfre", "merf", "final") else {}
    settings = {"estimators": [{"name": method, **forest}], "bootstrap": {"replicates": 3}}
    tables = []
    for answer in (2e8, 9e8):
        survey.loc[unit, "sales"] = answer
        tables.append(estimates(frame, survey, [row(frame, unit, "unique")], **settings).loc[method])
    moved = tables[1]["estimate"] - tables[0]["estimate"]
    assert moved.to_numpy() == pytest.approx(7e8 * moved.index.isin(["01", "all"]), abs=1)
    assert tables[1]["rmse"].to_numpy() == pytest.approx(tables[0]["rmse"].to_numpy(), rel=1e-6)
    others = frame["truth"].drop(unit).sum()
    assert tables[0]["estimate"]["all"] - 2e8 == pytest.approx(others, rel=0.1)


def test_a_unique_answer_keeps_identities_a_supplied_total_and_its_place_among_contributors():
    frame, survey = firms(600)
    unit = pick(frame, survey, "M")[0]
    survey.loc[unit, "sales"] = 5e8
    survey = survey.assign(home=survey["sales"] * np.linspace(0.5, 0.9, len(survey)))
    survey = survey.assign(abroad=survey["sales"] - survey["home"])
    survey.loc[unit, ["home", "abroad"]] = np.nan
    total = 5e8 + frame["truth"].sum()
    results = estimate_linked(
        *linked(
            frame,
            survey,
            [row(frame, unit, "unique", column="sales")],
            targets={
                name: {"covariates": ["earlier"], "indicators": ["total"]} for name in survey.columns[1:]
            },
            identities=[{"total": "sales", "parts": ["home", "abroad"]}],
            estimators=["greg", {"name": "final", "totals": {"sales": total}}],
        )
    )
    table = results.combined.estimates.fillna({"division": "all"})
    table = table.pivot(index=["estimator", "division"], columns="target", values="estimate")
    assert table["sales"].to_numpy() == pytest.approx(table["home"] + table["abroad"])
    assert table["sales"]["final", "all"] == pytest.approx(total)
    microdata = microdata_of(results, Domains.of(results.linked.codes, results.config.breakdowns))
    assert microdata.values["sales"][unit] == 5e8
    assert microdata.observed["sales"][unit]


@pytest.mark.parametrize("part", [("L", True), ("M", True), ("M", False)])
@pytest.mark.parametrize("successor", [("L", True), ("S", True), ("S", False)])
def test_a_merger_leaves_the_total_as_it_was(part, successor):
    frame, survey = firms()
    gone = frame["earlier"][pick(frame, survey, *part)].idxmax()
    heir = pick(frame, survey, *successor).drop(gone, errors="ignore")[0]
    # Large enough that counting it twice, or with a weight, or not at all, would show.
    frame.loc[gone, ["staff", "earlier", "truth"]] = [1000, 4e7, 4.2e7]
    survey.loc[survey.index == gone, "sales"] = np.nan
    survey.loc[survey.index == heir, "sales"] += frame["truth"][gone]
    treatments = [row(frame, gone, "merged", into=frame["id"][heir])]
    table = estimates(frame, survey, treatments, **BOTH)
    truth = frame["truth"][frame["division"] == "01"].sum()
    assert table["estimate"][:, "01"].to_numpy() == pytest.approx(truth, rel=0.06)
    assert queries(frame, survey, treatments).empty


def test_a_chain_of_mergers_adds_amounts_but_no_years_and_rescales_supplied_weights():
    frame, survey = firms()
    frame["founded"] = 1950.0 + frame.index % 60
    first, second, third = pick(frame, survey, "M")[:3]
    keys = ["division", "size_class"]
    counts = frame.groupby(keys)["id"].transform("size")
    survey["w"] = counts / frame.loc[survey.index].groupby(keys)["id"].transform("size")
    treatments = [row(frame, first, "merged", into=frame["id"][second])]
    treatments += [row(frame, second, "merged", into=frame["id"][third])]
    targets = {"sales": {"covariates": ["earlier", "founded"], "indicators": ["total"]}}
    merged, _ = linked(frame, survey, treatments, targets=targets)
    heir = merged.covariates[merged.ids["id"] == frame["id"][third]].iloc[0]
    assert heir["earlier"] == frame["earlier"][[first, second, third]].sum()
    assert heir["founded"] == frame["founded"][third]
    supplied = estimates(frame, survey, treatments, survey={"weight": "w"})
    assert supplied["estimate"].to_numpy() == pytest.approx(estimates(frame, survey, treatments)["estimate"])


def test_a_merger_into_a_take_none_stratum_and_with_replicate_weights():
    frame, survey = firms(600)
    gone = pick(frame, survey, "M")[0]
    heir = pick(frame, survey, "S", sampled=False)[0]
    treatments = [row(frame, gone, "merged", into=frame["id"][heir])]
    design = {"strata": ["division", "size_class"], "take_none": [{"size_class": "S"}]}
    cut_off = estimates(frame, survey[frame["size_class"][survey.index] != "S"], treatments, design=design)
    assert cut_off["estimate"]["direct", "all"] == pytest.approx(frame["truth"].sum(), rel=0.1)

    strata = frame["division"] + frame["size_class"]
    survey["w"] = strata.map(strata.value_counts() / strata[survey.index].value_counts())
    source = {"weight": "w", "replicate_weights": {"prefix": "r", "count": 2, "scale": 1}}
    merged, _ = linked(frame, survey.eval("r1 = w\nr2 = 2 * w"), treatments, survey=source)
    weights = merged.selected
    assert weights["replicate_1"].to_numpy() == pytest.approx(weights["design_weight"])
    assert weights["design_weight"].sum() == pytest.approx(len(frame))


def test_a_reclassified_unit_keeps_its_weight_and_takes_coarser_codes_along():
    frame, survey = firms()
    units = pick(frame, survey, "M")
    weight = 1 + len(pick(frame, survey, "M", sampled=False)) / len(units)
    settings = {"breakdowns": {"by_division": ["division"], "by_section": ["section"]}}
    # A spreadsheet has dropped the leading zeros.
    treatments = [{"id": units[0], "action": "reclassify", "column": "division", "new_value": 5}]
    before, after = (estimates(frame, survey, each, **settings) for each in (None, treatments))
    moved = after["estimate"].to_numpy() - before["estimate"].to_numpy()
    assert moved == pytest.approx(
        weight * survey["sales"][units[0]] * np.array([0, -1, 0, 0, 0, 1, 0, -1, 1])
    )
    assert after["rmse"].iloc[0] == pytest.approx(before["rmse"].iloc[0])
    with pytest.raises(InputError, match="Reclassify it in `division`"):
        linked(frame, survey, [row(frame, units[0], "reclassify", new_value="B")], **settings)


def test_a_code_that_others_are_derived_from_can_be_reclassified():
    frame, survey = firms()
    frame["nace"] = frame.pop("division") + np.where(frame.index % 2, "10", "20")
    treatments = [row(frame, 0, "reclassify", column="nace", new_value="0610")]
    moved, _ = linked(frame, survey, treatments, codes={"division": {"column": "nace", "prefix": 2}})
    assert moved.codes["division"][0] == "06"
    assert moved.design_codes["division"][0] == frame["nace"][0][:2] != "06"


def test_one_file_serves_a_series():
    frame, survey = firms()
    first, second = pick(frame, survey, "M")[:2]
    treatments = [
        row(frame, first, "correct", column="sales", value=survey["sales"][first], new_value=5),
        row(frame, second, "dead", **{"from": "2018-Q2"}),
        {"id": "left", "action": "dead", "until": "2017"},
    ]
    record = linked(frame, survey, treatments, period="2018-Q1")[0].tables["treatments"]
    assert record[["action", "outcome"]].to_numpy().tolist() == [["correct", "applied"]]
    later, _ = linked(frame, survey.assign(sales=survey["sales"] + 1), treatments, period="2018-Q2")
    assert later.tables["treatments"]["outcome"].tolist() == ["lapsed", "applied"]
    assert 5 not in later.answers["sales"].to_numpy()
    with pytest.raises(InputError, match="frame lacks: left"):
        linked(frame, survey, treatments, period="2017-Q4")
    with pytest.raises(InputError, match="in every period"):
        linked(frame, survey, [row(frame, first, "correct", column="sales", new_value=5)], period="2018")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "nobody", "action": "dead"}], "frame lacks: nobody"),
        ([{"action": "merged", "into": "nobody"}], "merge into units that the frame lacks: nobody"),
        ([{"action": "merged", "into": "000000"}], "circle"),
        (
            [{"action": "merged", "into": "000001"}, {"id": "000001", "action": "merged", "into": "0"}],
            "circle",
        ),
        ([{"action": "merged", "into": "000001"}, {"action": "dead"}], "different fates"),
        ([{"action": "keep"}], "unknown action"),
        ([{"action": "confirm", "column": "sales"}], "no `value`"),
        ([{"action": "correct", "column": "earlier", "new_value": "lots"}], "no number"),
        ([{"action": "correct", "column": "earlier", "new_value": "1,234"}], "thousands separator"),
        ([{"action": "correct", "column": "erlier", "new_value": 1}], "no target or numeric covariate"),
        (
            [{"action": "correct", "column": "earlier", "new_value": k} for k in (1, 2)],
            "different treatments",
        ),
        ([{"action": "correct", "column": "sales", "new_value": 1}], "not selected"),
        ([{"action": "reclassify", "column": "division", "new_value": "99"}], "no unit of the frame has"),
        ([{"action": "dead", "from": "2018"}], "has no period"),
    ],
)
def test_faulty_treatments_are_refused(rows, message):
    frame, survey = firms(300)
    with pytest.raises(InputError, match=message):
        linked(frame, survey.drop(0, errors="ignore"), [{"id": "000000"} | cells for cells in rows])


@pytest.mark.parametrize(("action", "message"), [("correct", "break an identity"), ("missing", "gives back")])
def test_a_treatment_must_keep_the_identities(action, message):
    frame, survey = firms(300)
    survey = survey.assign(home=survey["sales"] - 10, abroad=10)
    settings = {
        "targets": dict.fromkeys(["sales", "home", "abroad"]),
        "identities": [{"total": "sales", "parts": ["home", "abroad"]}],
    }
    with pytest.raises(InputError, match=message):
        linked(frame, survey, [row(frame, survey.index[0], action, column="home", new_value=7)], **settings)


def test_composite_ids():
    frame, survey = firms(300)
    keys = {"id": ["county", "id"]}
    survey = survey.assign(county=frame["county"])
    treatments = pd.DataFrame({"id": [f"{frame['county'][survey.index[0]]} / {survey['id'].iloc[0]}"]})
    treated, _ = linked(frame, survey, treatments.assign(action="dead"), frame=keys, survey=keys)
    assert (treated.selected["status"] == "inactive").sum() == 1
