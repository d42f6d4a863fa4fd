import numpy as np
import pandas as pd
import pytest

from smallwood.inputs import limits
from smallwood.storage.artefact import load, save
from smallwood.survey.linked import MISSING
from tests.inputs.rounds import N, found, from_tables, refusal, tables


def covariate(values, **settings):
    frame, survey, tax = tables()
    frame["x"] = values if len(values) == N else values * (N // len(values))
    settings.setdefault("targets", {"turnover": {"covariates": ["x"]}})
    return from_tables(frame, survey, tax, **settings).covariates["x"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "2.5", "NA"], [1, 2.5, np.nan]),
        (["\u22121,5", "1e3", ""], [-1.5, 1000, np.nan]),
        ([True, False, True], [1, 0, 1]),
        ([None, None, None], [np.nan] * 3),
    ],
)
def test_amounts(values, expected):
    column = covariate(values)
    assert column.dtype == float
    np.testing.assert_array_equal(column[:3], expected)


@pytest.mark.parametrize(
    "values", [["01", "02", "47"], ["0", "1-9", "10-49", "50+", "unknown"], ["NA", "EU", "AS"]]
)
def test_categories(values):
    assert list(covariate(values)[: len(values)]) == values


def test_numbers_are_categories_when_declared_or_used_as_codes_but_not_as_the_size():
    assert list(covariate([1.0, 2.0], frame={"categorical": ["x"]}).cat.categories) == ["1", "2"]
    assert list(covariate(pd.Categorical([2, 1] * (N // 2), [2, 1, 3])).cat.categories) == ["1", "2"]
    assert covariate([1, 2], breakdowns={"b": ["x"]}).dtype == "category"
    assert covariate([1, 2], breakdowns={"b": ["x"]}, targets={"turnover": {"size": "x"}}).dtype == float
    assert list(covariate(["001", "020"], frame={"numeric": ["x"]})[:2]) == [1, 20]


@pytest.mark.parametrize(
    "values", [["1", "2", "3", "n.a."], ["€ 10", "€ 20"], ["5 EUR", "7 EUR"], ["5%", "7%"]]
)
def test_a_blemished_amount_never_passes_for_a_category(values):
    assert "no finite number" in refusal(covariate, values)


def test_derived_codes_serve_as_strata_domains_and_covariates(tmp_path):
    (tmp_path / "sections.csv").write_text("division,section\n1,A\n47,G\n")
    codes = {
        "division": {"column": "nace", "prefix": 2},
        "section": {"column": "division", "mapping": {"path": tmp_path / "sections.csv"}},
    }
    frame, survey, tax = tables()
    frame.loc[3, "nace"] = None
    targets = {"turnover": {"covariates": ["section"], "model_domain": ["division"]}}
    settings = {"codes": codes, "design": {"strata": ["section"]}, "targets": targets}
    linked = from_tables(frame, survey, tax, **settings)
    assert list(linked.codes["division"][:4]) == ["01", "47", "47", MISSING]
    assert list(linked.codes["section"][:4]) == ["A", "G", "G", MISSING]
    assert linked.covariates["section"].isna().sum() == 1
    assert {finding.rows for finding in found(linked, "missing_code")} == {(4,)}
    (tmp_path / "sections.csv").write_text("division,section\n01,A\n")
    assert "no translation: 47." in refusal(from_tables, frame, survey, tax, **settings)


def test_a_prefix_of_codes_that_lost_their_zeros_is_refused_until_they_are_padded():
    frame, survey, tax = tables()
    frame["nace"] = [111, 4711] * (N // 2)
    code, breakdowns = {"column": "nace", "prefix": 2}, {"b": ["division"]}
    assert "Set `width`" in refusal(
        from_tables, frame, survey, tax, codes={"division": code}, breakdowns=breakdowns
    )
    linked = from_tables(frame, survey, tax, codes={"division": {**code, "width": 4}}, breakdowns=breakdowns)
    assert list(linked.codes["division"].cat.categories) == ["01", "47"]


def test_reported_codes_are_counted_and_the_frames_hold():
    frame, survey, tax = tables()
    survey = survey.merge(frame[["id", "size_class", "region"]]).rename(columns={"region": "place"})
    survey.loc[:1, "size_class"], survey.loc[0, "place"], survey.loc[1, "place"] = "10+", "Bern", None
    linked = from_tables(frame, survey, tax, survey={"reported": {"region": "place"}})
    assert linked.tables["code_differences"].to_numpy().tolist() == [
        ["size_class", "stratum", len(survey), 2],
        ["region", "domain", len(survey) - 1, 1],
    ]
    assert list(linked.codes["size_class"]) == list(frame["size_class"])


def test_codes_that_look_alike_stop_the_round():
    frame, survey, tax = tables()
    frame.loc[0, "region"] = "BERN"
    assert "'BERN', 'Bern'" in refusal(from_tables, frame, survey, tax)
    assert "BERN" in from_tables(frame, survey, tax, frame={"distinct_codes": "region"}).codes["region"][0]


def test_a_breakdown_by_an_identifier_is_caught_but_groups_may_be_many():
    frame, survey, tax = tables()
    frame["name"] = "firm " + frame["id"]
    assert "like a unit id" in refusal(from_tables, frame, survey, tax, breakdowns={"b": ["name"]})
    assert "too many" in refusal(
        from_tables, frame, survey, tax, targets={"turnover": {"covariates": ["name"]}}
    )
    frame.loc[:9, "name"] = None
    linked = from_tables(frame, survey, tax, publish={"disclosure": {"enterprise_group": "name"}})
    assert (linked.codes["name"] == MISSING).sum() == 10
    assert not found(linked, "missing_code")


def test_the_domain_limit_counts_all_breakdowns(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOMAINS", 7)
    assert "8 groups are more than the limit of 7" in refusal(from_tables, *tables())


def test_intervals_and_periods_are_spelt_as_pandas_shows_them():
    assert list(covariate(pd.cut([1, 20] * (N // 2), [0, 9, 49]))[:2]) == ["(0, 9]", "(9, 49]"]
    assert list(covariate([pd.Period("2018Q1"), pd.Period("2018Q2")])[:2]) == ["2018Q1", "2018Q2"]


def test_a_round_with_a_missing_domain_code_can_be_stored(tmp_path):
    frame, survey, tax = tables()
    frame.loc[3, "region"] = None
    linked = from_tables(frame, survey, tax)
    save(linked, tmp_path / "linked")
    assert linked.codes["region"][3] == MISSING
    pd.testing.assert_frame_equal(load(tmp_path / "linked").codes, linked.codes)
