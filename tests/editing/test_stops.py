"""Inputs that would be read without complaint and give wrong totals stop the round, and name a setting."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smallwood import InputError
from smallwood.inputs.missing_codes import codes_among
from tests.editing.firms import estimates, firms, linked

POPULATIONS = Path(__file__).parents[3] / "shared" / "populations"
real_data = pytest.mark.skipif(not POPULATIONS.is_dir(), reason="the real populations are not at hand")


@pytest.mark.parametrize("codes", [[-8], [-1, -2], [999999999], [99999], [-7, 9999998], [-999], [9999999.99]])
@pytest.mark.parametrize("key", ["survey", "frame"])
def test_a_repeated_code_stops_until_it_is_declared(codes, key):
    frame, survey = firms(400)
    table, column = (survey, "sales") if key == "survey" else (frame, "earlier")
    rows = table.index[::7]
    table.loc[rows, column] = np.resize(codes, len(rows))
    with pytest.raises(InputError, match=f"hold {codes[0]},.*`{key}.missing`"):
        linked(frame, survey)
    declared, _ = linked(frame, survey, **{key: {"missing": codes}})
    assert declared.answers.isna().sum().sum() + declared.covariates.isna().sum().sum() == len(rows)


def test_codes_are_told_from_amounts():
    rng = np.random.default_rng(0)
    profit = np.round(rng.normal(0, 5000, 500))
    assert codes_among(np.append(profit, [-9] * 20), []) == [-9]
    assert codes_among(np.append(profit, [-9] * 20), [-9]) == []
    assert codes_among(np.append(rng.integers(0, 2, 100), [9, 9.0]), []) == [9]
    assert codes_among(np.append(rng.poisson(2, 100), [-1, -1.0]), []) == [-1]
    for amounts in [(-3, 4), (-20, 20), (-1, 2), (0, 10), (1, 10), (0, 100)]:
        assert codes_among(rng.integers(*amounts, 500).astype(float), []) == []


@real_data
def test_no_real_column_holds_a_code():
    for path in sorted(POPULATIONS.glob("*.parquet")):
        for name, column in pd.read_parquet(path).select_dtypes("number").items():
            for values in (column, column[::30]):
                repeated = [c for c in codes_among(values.to_numpy(float), []) if (values == c).sum() > 1]
                assert not repeated, (path.name, name)


@pytest.mark.parametrize("codes", [("respondent", "dead"), (1, 4), (None, "X"), ("ok", "gone")])
def test_a_status_under_any_name_stops(codes):
    frame, survey = firms(400)
    dead = np.arange(len(survey)) % 7 == 0
    survey = survey.assign(sales=survey["sales"].mask(dead), q17=np.where(dead, codes[1], codes[0]))
    with pytest.raises(InputError, match=r"q17: It looks like the response status.*`survey.status`"):
        linked(frame, survey)
    linked(frame, survey, survey={"ignore": "q17"})


def test_non_respondents_that_were_filled_with_zeros_stop():
    frame, survey = firms(400)
    silent = np.arange(len(survey)) % 7 == 0
    survey = survey.assign(sales=survey["sales"].mask(silent, 0), outcome=np.where(silent, 2, 1))
    with pytest.raises(InputError, match=r"outcome: It looks like the response status"):
        linked(frame, survey)


def test_other_questions_and_a_status_that_changes_nothing_pass():
    frame, survey = firms()
    rng = np.random.default_rng(1)
    silent = rng.random(len(survey)) < 0.3
    questions = {f"q{number}": rng.integers(0, 2 + number, len(survey)) for number in range(18)}
    linked(
        frame,
        survey.assign(
            **questions,
            sales=survey["sales"].mask(silent),
            exports=np.where(silent, None, rng.choice(["yes", "no"], len(survey))),
            status=np.where(silent, "nonrespondent", "respondent"),
        ),
    )


def test_a_forgotten_weight_stops_where_it_matters():
    frame, survey = firms()
    keys = ["division", "size_class"]
    selected = frame.loc[survey.index].groupby(keys)["id"].transform("size")
    survey["weight"] = (frame.groupby(keys)["id"].transform("size") / selected).round(1)
    linked(frame, survey)
    with pytest.raises(InputError, match=r"weight: .* another weight .*`survey.weight`"):
        linked(frame, survey, design={"strata": ["division"]})


def monthly(frame):
    """Twelve rows for each firm, of which every third pays the same each month."""
    rng = np.random.default_rng(2)
    rows = frame[["id", "earlier"]].merge(pd.DataFrame({"month": range(1, 13)}), how="cross")
    noise = np.where(rows.index // 12 % 3, rng.lognormal(0, 0.2, len(rows)), 1)
    return rows.assign(wages=np.round(rows.pop("earlier") * noise / 40, 2))


def summed(frame, survey, register, column="wages", **settings):
    targets = {"sales": {"covariates": [column]}}
    registers = {"tax": {"aggregate": "sum", **settings}}
    return linked(frame, survey, None, {"tax": register}, targets=targets, registers=registers)[0]


@pytest.mark.parametrize("again", ["month > 0", "month == 3", "id < '000005'"])
@pytest.mark.parametrize("columns", [["id", "month", "wages"], ["id", "wages"]])
def test_register_rows_that_were_loaded_twice_stop(again, columns):
    frame, survey = firms(300)
    rows = monthly(frame).query("id != '000007' or month > 5")
    if columns == ["id", "wages"] and again == "month == 3":
        rows = rows.query("id != '000007'")
    once = summed(frame, survey, rows[columns])
    assert once.covariates["wages"].sum() == pytest.approx(rows["wages"].sum())
    twice = pd.concat([rows, rows.query(again)])[columns].sample(frac=1, random_state=0)
    with pytest.raises(InputError, match=r"repeat another row.*`registers.tax.row_id`"):
        summed(frame, survey, twice)
    summed(frame, survey, twice, keep_repeats=True)


def test_a_second_load_with_its_own_stamp_stops():
    frame, survey = firms(300)
    with pytest.raises(InputError, match=r"repeat another row"):
        summed(frame, survey, pd.concat([monthly(frame).assign(loaded=day) for day in (1, 2)]))


@real_data
@pytest.mark.parametrize("columns", [["id", "quarter", "wages"], ["id", "wages"]])
def test_real_quarterly_returns_are_no_repeats(columns):
    panel = pd.read_parquet(POPULATIONS / "estonia-panel.parquet")[:6000]
    taxes = [name for name in panel if name.startswith("labour")]
    rows = panel.melt("id", taxes, "quarter", "wages").dropna()
    assert rows.duplicated(["id", "wages"]).sum() > 100
    frame = panel[["id"]].assign(division="1", size_class="1")
    summed(frame, frame[["id"]][::10].assign(sales=1.0), rows[columns], min_link_rate=0)


@pytest.mark.parametrize("blank", [["b"], ["b", "c"], ["a", "a2", "b"]])
def test_a_part_above_its_total_stops_until_it_is_treated(blank):
    frame, survey = firms(300)
    survey = survey.eval("a1 = sales / 4\na2 = sales / 4\na = sales / 2\nb = sales / 4\nc = sales / 4")
    settings = {
        "targets": dict.fromkeys(survey.columns[1:]),
        "identities": [{"total": "sales", "parts": ["a", "b", "c"]}, {"total": "a", "parts": ["a1", "a2"]}],
    }
    unit = survey.index[0]
    survey.loc[unit, blank] = np.nan
    linked(frame, survey, **settings)
    right = survey["sales"][unit]
    survey.loc[unit, "sales"] /= 1000
    with pytest.raises(InputError, match=f"parts exceed this total.*{survey['id'][unit]}"):
        linked(frame, survey, **settings)
    correction = {"id": survey["id"][unit], "action": "correct", "column": "sales", "new_value": right}
    linked(frame, survey, [correction], **settings)


def test_a_supplied_total_far_from_the_samples_stops():
    frame, survey = firms(500)

    def final(factor, **options):
        totals = {"sales": factor * frame["truth"].sum()}
        entry = {"name": "final", "totals": totals, "learner": {"trees": 10}, **options}
        return estimates(frame, survey, estimators=[entry])["estimate"]["final", "all"] / frame["truth"].sum()

    for factor in (1000, 1.3, 0.75):
        with pytest.raises(InputError, match=r"supplied total of sales .*`total_tolerance`"):
            final(factor)
    assert final(1.05) == pytest.approx(1.05)
    assert final(1.3, total_tolerance=0.5) == pytest.approx(1.3)


def test_strata_that_the_config_forgets_stop():
    frame, survey = firms()
    with pytest.raises(InputError, match=r"more large values than its design explains.*`design.strata`"):
        linked(frame, survey, design={"strata": ["division"]})
    linked(frame, survey, design={"strata": ["division"], "balance_tolerance": 0.5})


def test_respondents_with_the_code_of_inactive_units_stop():
    frame, survey = firms(400)
    survey["state"] = np.resize([1, 1, 2], len(survey))
    status = {"column": "state", "respondent": 1, "inactive": 2}
    with pytest.raises(InputError, match=r"Inactive units hold .*`inactive_answers`"):
        linked(frame, survey, survey={"status": status})
    linked(frame, survey, survey={"status": status | {"inactive_answers": True}})
