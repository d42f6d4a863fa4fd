import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smallwood.inputs.expectations import PRESENT, UNIQUE, Checker, between, one_of, unlike
from smallwood.inputs.tables import fault
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, RESPONDENT
from tests.inputs.rounds import found, from_files, from_tables, refusal, tables, write_tables


def test_status_codes_decide_the_answers():
    frame, survey, tax = tables()
    survey["s"] = ["Dead", "non-respondent", *["respondent"] * (len(survey) - 2)]
    linked = from_tables(frame, survey, tax, survey={"status": "s"})
    assert list(linked.selected["status"][:4]) == [INACTIVE, NONRESPONDENT, RESPONDENT, RESPONDENT]
    np.testing.assert_array_equal(linked.answers["turnover"][:4], [0, np.nan, survey["turnover"][2], np.nan])
    assert {finding.rows for finding in found(linked, "status_overrules_value")} == {(1,), (2,)}
    survey["s"] = [3.0, np.nan, *[1.0] * (len(survey) - 2)]
    status = {"column": "s", "respondent": 1, "inactive": [2]}
    assert "status, such as '3'. First rows: 1, 2." in refusal(
        from_tables, frame, survey, tax, survey={"status": status}
    )


def test_status_codes_that_are_not_yet_listed_give_one_error():
    frame, survey, tax = tables()
    status = {"column": "s", "respondent": [], "nonrespondent": [], "inactive": []}
    message = refusal(from_tables, frame, survey.assign(s="returned"), tax, survey={"status": status})
    assert "List your own codes" in message
    assert "Known are" not in message and "No respondent" not in message


def test_without_a_status_an_empty_answer_is_nonresponse():
    statuses = from_tables(*tables()).selected["status"]
    assert list(statuses.index[statuses == NONRESPONDENT]) == [3]


def test_supplied_weights_follow_their_units():
    frame, survey, tax = tables()
    survey["w"] = np.arange(len(survey)) + 1.0
    survey["p"] = 1 / survey["w"]
    for settings in [{"weight": "w"}, {"inclusion_probability": "p"}]:
        linked = from_tables(frame, survey[::-1], tax, survey=settings)
        np.testing.assert_allclose(linked.selected["design_weight"], survey["w"])
    assert "not at least 1" in refusal(from_tables, frame, survey, tax, survey={"weight": "p"})
    assert "not in (0, 1]" in refusal(from_tables, frame, survey, tax, survey={"inclusion_probability": "w"})


def test_a_row_that_breaks_an_identity_is_an_error():
    frame, survey, tax = tables()
    survey = survey.assign(home=survey["turnover"] * 0.7, abroad=survey["turnover"] * 0.3)
    survey.loc[0, "home"] = np.nan
    settings = {
        "targets": {"turnover": {}, "home": {}, "abroad": {}},
        "identities": [{"total": "turnover", "parts": {"home": 1, "abroad": 1}}],
    }
    from_tables(frame, survey, tax, **settings)
    survey.loc[5, "home"] += 1
    assert "do not equal home + abroad. First rows: 6." in refusal(
        from_tables, frame, survey, tax, **settings
    )


@pytest.mark.parametrize(
    ("check", "failing"),
    [
        ({"column": "previous", "min": 1000, "max": 9000}, lambda t: ~t["previous"].between(1000, 9000)),
        ({"column": "previous", "min": 0}, lambda t: t["previous"] < 0),
        ({"column": "nace", "values": ["01.1", "47.1"]}, lambda t: t["nace"] == "47.10"),
        ({"column": "twice", "required": True}, lambda t: t["twice"].isna()),
        ({"column": "twice", "equals": {"previous": 2}}, lambda t: t["twice"] == 1),
    ],
)
def test_declared_checks_give_the_same_outcome_on_files_and_dataframes(tmp_path, check, failing):
    frame, survey, tax = tables()
    frame["twice"] = [np.nan, 1, *(2 * frame["previous"][2:])]
    rows = np.flatnonzero(failing(frame))
    warning = {"checks": [{**check, "level": "warning"}]}
    write_tables(tmp_path, given=(frame, survey, tax))
    in_memory, on_disk = from_tables(frame, survey, tax, frame=warning), from_files(tmp_path, frame=warning)
    for linked, first_row in [(in_memory, 1), (on_disk, 2)]:
        expected = [(len(rows), tuple(rows[:5] + first_row))] if len(rows) else []
        assert [(finding.count, finding.rows) for finding in found(linked, "declared_check")] == expected
    pd.testing.assert_frame_equal(
        *(each.tables["checks"].drop(columns="source") for each in (in_memory, on_disk))
    )
    if len(rows):
        assert f"{len(rows)} row(s)" in refusal(from_tables, frame, survey, tax, frame={"checks": [check]})


def test_a_setting_for_a_misspelt_column_is_an_error():
    assert "Did you mean `previous`?" in refusal(from_tables, *tables(), frame={"missing": {"previos": [-9]}})


def test_a_whole_column_in_thousands():
    frame, survey, tax = tables()
    assert not found(from_tables(frame, survey, tax), "unit_error")
    in_thousands = survey.assign(turnover=survey["turnover"] / 1000)
    assert "in thousands" in found(from_tables(frame, in_thousands, tax), "unit_error")[0].message


@pytest.mark.parametrize("seed", range(5))
def test_imbalance_is_reported_only_where_the_design_does_not_explain_it(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 2, 4000)
    frame = pd.DataFrame({"id": np.arange(4000), "x": x, "large": x > 5, "kind": np.where(x > 5, "a", "b")})
    probability = np.where(x > 5, 0.6, 0.1)
    survey = frame[["id"]].assign(y=x, p=probability)[rng.random(4000) < probability]

    def imbalanced(**settings):
        settings = {
            "targets": {"y": {"covariates": ["x", "kind"]}},
            "breakdowns": {},
            **settings,
            "design": settings.get("design", {}) | {"balance_tolerance": 1},
        }
        return [
            each.column
            for each in found(from_tables(frame, survey, frame[["id"]], **settings), "sample_imbalance")
        ]

    assert imbalanced() == ["x", "kind"]
    assert imbalanced(design={"strata": ["large"]}) == []
    assert imbalanced(survey={"inclusion_probability": "p"}) == []


def test_sound_dataframes_do_not_pay_for_great_expectations():
    code = "import sys; from tests.inputs.rounds import *; from_tables(*tables()); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        check=True,
        cwd=Path(__file__).parents[2],
    )
    assert "great_expectations" not in run.stdout.split()


@pytest.mark.parametrize(
    ("expectation", "values", "failing"),
    [
        (PRESENT, ["a", None, "b"], [1]),
        (UNIQUE, ["1", "01", "2", "1"], [0, 3]),
        (between(0, 1, strict_min=True), [0, 0.5, 1, np.nan, 1.01], [0, 4]),
        (between(None, 2), [-1e9, 2, 3], [2]),
        (one_of(["01", "02"]), ["01", "1", None], [1]),
        (unlike("total|sum", "no total"), ["Total", "Totalco", None, "SUM"], [0, 3]),
    ],
)
@pytest.mark.parametrize("screen", [False, True])
def test_the_first_look_and_great_expectations_agree(expectation, values, failing, screen):
    values = pd.Series(values)
    checker = Checker("table", np.arange(len(values)), screen)
    assert checker.expect(expectation, values, fault("code", "fail")) == failing
    assert expectation.surely_holds(values.drop(failing))
