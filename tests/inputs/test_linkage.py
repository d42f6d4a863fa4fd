import numpy as np
import pandas as pd
import pytest

from tests.inputs.rounds import N, assert_same, found, from_tables, refusal, tables


@pytest.fixture(scope="module")
def clean():
    return from_tables(*tables())


@pytest.mark.parametrize(
    "spell", [int, float, lambda text: f"{int(text)}.0", lambda text: f" {int(text):,} "]
)
@pytest.mark.parametrize("which", [0, 1, 2])
def test_ids_link_however_a_spreadsheet_spelt_them(clean, spell, which):
    given = list(tables())
    given[which]["id"] = given[which]["id"].map(spell)
    linked = from_tables(*given)
    assert_same(linked, clean)
    assert found(linked, "normalised_id")


def test_twin_ids_link_exactly_and_are_refused_once_zeros_are_lost():
    frame, survey, tax = tables()
    frame.loc[N - 1, "id"] = survey.loc[len(survey) - 1, "id"] = "1"
    linked = from_tables(frame, survey, tax)
    assert set(linked.ids["id"][linked.selected["unit"]]) == set(survey["id"])
    survey = survey.iloc[:-1].astype({"id": int})
    assert "is ambiguous: 1. First rows: 1." in refusal(from_tables, frame, survey, tax)


def test_composite_keys(clean):
    split = [
        table.assign(a=table["id"].str[:4], b=table["id"].str[4:]).drop(columns="id") for table in tables()
    ]
    key = {"id": ["a", "b"]}
    assert_same(from_tables(split[0], split[1].astype({"b": int}), split[2], frame=key, survey=key), clean)


def test_a_crosswalk(tmp_path, clean):
    frame, survey, tax = tables()
    walk = pd.DataFrame({"vat": "V" + frame["id"].str[::-1], "id": frame["id"]})
    tax = tax.merge(walk).drop(columns="id")
    registers = {"tax": {"id": "vat", "crosswalk": {"path": tmp_path / "walk.csv"}}}
    pd.concat([walk, walk[:3]]).to_csv(tmp_path / "walk.csv", index=False)
    assert_same(from_tables(frame, survey, tax, registers=registers), clean)
    pd.concat([walk, walk[:1].assign(id="000014")]).to_csv(tmp_path / "walk.csv", index=False)
    assert "more than one translation: V100000" in refusal(
        from_tables, frame, survey, tax, registers=registers
    )


def monthly(tax):
    months = [
        tax.assign(month=month, wages=tax["wages"] * 1.1**month, form=f"f{month}") for month in range(4)
    ]
    return pd.concat(months, ignore_index=True)


@pytest.mark.parametrize("rule", ["sum", "mean", "min", "max", "top"])
def test_aggregation_matches_pandas_for_any_row_order(rule):
    frame, survey, tax = tables()
    rows = monthly(tax)
    registers = {"tax": {"aggregate": rule, "rank_by": "month" if rule == "top" else None}}
    linked = from_tables(frame, survey, rows, registers=registers)
    expected = rows.groupby("id")["wages"].agg("last" if rule == "top" else rule).reindex(frame["id"])
    np.testing.assert_allclose(linked.covariates["wages"], expected, rtol=1e-14)
    assert_same(from_tables(frame, survey, rows.sample(frac=1, random_state=1), registers=registers), linked)


def test_several_rows_need_a_rule_for_each_column_that_varies():
    frame, survey, tax = tables()
    given, targets = (frame, survey, monthly(tax)), {"turnover": {"covariates": ["wages", "form"]}}
    assert "set `aggregate`" in refusal(from_tables, *given)
    summed = {"tax": {"aggregate": "sum"}}
    assert "column form" in refusal(from_tables, *given, registers=summed, targets=targets)
    by_column = {"tax": {"aggregate": {"wages": "sum", "form": "top"}, "rank_by": "month"}}
    assert list(
        from_tables(*given, registers=by_column, targets=targets).covariates["form"].cat.categories
    ) == ["f3"]
    given[2].loc[0, "wages"] = np.nan
    assert found(from_tables(*given, registers=summed), "partial_sum")[0].rows == (1,)


def test_a_shared_column_name_is_refused_until_it_is_qualified():
    frame, survey, tax = tables()
    frame["Wages"] = frame["turnover"] = np.arange(N)
    assert "write `frame.wages` or `tax.wages`" in refusal(from_tables, frame, survey, tax)
    names = ["tax.wages", "frame.wages", "frame.turnover"]
    linked = from_tables(frame, survey, tax, targets={"turnover": {"covariates": names}})
    assert list(linked.covariates.loc[1]) == [tax["wages"][1], 1, 1]
    assert linked.answers["turnover"][0] == survey["turnover"][0]


def test_link_rates_and_unlinked_rows():
    frame, survey, tax = tables()
    tax.loc[len(tax)] = ["999999", 5.0]
    linked = from_tables(frame, survey, tax)
    rates = linked.tables["link_rates"]
    assert rates.query("by == 'stratum'")[["group", "units", "linked"]].to_numpy().tolist() == [
        ["1-9", 80, 72],
        ["10+", 40, 36],
    ]
    assert rates.groupby("by")[["units", "linked"]].sum().to_numpy().tolist() == [[N, 108]] * 3
    unlinked = linked.tables["unlinked"].groupby("side")["id"].agg(list).to_dict()
    assert unlinked == {"not_in_frame": ["999999"], "not_in_register": list(frame["id"][7::10])}
    assert "90.0%" in refusal(from_tables, frame, survey, tax, registers={"tax": {"min_link_rate": 0.95}})
    assert "0.0%" in refusal(from_tables, frame, survey, tax.assign(id="V" + tax["id"]))


def test_sampled_units_absent_from_the_frame_are_named():
    frame, survey, tax = tables()
    assert "the frame lacks: 000001, 000053. First rows: 1, 2." in refusal(
        from_tables, frame[5:], survey, tax
    )


def test_a_unit_listed_twice_under_two_spellings_is_refused():
    frame, survey, tax = tables()
    survey.loc[1, "id"] = "1"
    assert "same unit as another row" in refusal(from_tables, frame, survey, tax)


def test_the_callers_tables_stay_as_they_are_and_win_over_paths(clean):
    given = [table.set_index("id") for table in tables()]
    copies = [table.copy(deep=True) for table in given]
    assert_same(from_tables(*given, frame={"path": "absent.csv"}), clean)
    for table, copy in zip(given, copies, strict=True):
        pd.testing.assert_frame_equal(table, copy)


def test_a_repeated_month_is_caught_by_the_row_id():
    frame, survey, tax = tables()
    rows = pd.concat([monthly(tax), monthly(tax)[:1]])
    linked = from_tables(frame, survey, rows, registers={"tax": {"aggregate": "sum", "keep_repeats": True}})
    assert "most often 4 row(s); 0 have fewer and 1 have more" in found(linked, "rows_per_unit")[0].message
    registers = {"tax": {"aggregate": "sum", "row_id": "month"}}
    assert "repeat a unit's month. First rows: 1, 433." in refusal(
        from_tables, frame, survey, rows, registers=registers
    )


@pytest.mark.parametrize(("start", "dtype"), [(10**8, "float32"), (10**17, "float64")])
def test_ids_rounded_to_a_float_are_refused(start, dtype):
    frame, survey, tax = (table.assign(id=table["id"].astype(int) + start) for table in tables())
    assert "last digits are lost" in refusal(from_tables, frame, survey.astype({"id": dtype}), tax)
