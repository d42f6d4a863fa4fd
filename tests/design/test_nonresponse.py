"""Reweighting, imputation, inactive units and collapsing."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from smallwood import InputError
from smallwood.stages.combining.rows import data_flags
from smallwood.survey.propensity import PRIOR_PRECISION, Propensity
from tests.design.rounds import (
    block_for,
    codes_of,
    firms,
    fitted_round,
    in_stratum,
    results,
    sample_of,
    settings,
    table_of,
    without_answers,
)

STATUS = {"survey": {"status": "status"}}


def test_the_propensity_model_is_a_ridge_logistic_regression():
    rng = np.random.default_rng(1)
    x, stratum = rng.normal(size=(800, 2)), rng.integers(12, size=800)
    responded = rng.random(800) < 1 / (1 + np.exp(-1 - x[:, 0] - stratum / 10))
    # An intercept column of 20 has the prior precision 4 / 400.
    columns = np.column_stack([np.full(800, 20), x, np.eye(12)[stratum]])
    peer = LogisticRegression(C=1 / PRIOR_PRECISION, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    expected = np.exp(peer.fit(columns, ~responded).decision_function(columns))
    np.testing.assert_allclose(Propensity.fit(x, stratum, responded).odds, expected, rtol=1e-7)


def test_reweighting_within_strata_is_the_estimator_on_the_respondents(population, sample):
    lost = sample.query("band != 'large'").index[::4]
    options = settings(design={"nonresponse": "strata"})
    adjusted, dropped = (
        results(population, each, options) for each in (without_answers(sample, lost), sample.drop(lost))
    )
    np.testing.assert_allclose(adjusted[["estimate", "rmse"]], dropped[["estimate", "rmse"]], rtol=1e-12)


def test_the_propensity_removes_the_bias_that_strata_leave():
    population = firms(20_000)
    sample, rng = sample_of(population, per_stratum=2000), np.random.default_rng(1)
    chance = 0.3 + 0.65 * population["x"].rank(pct=True)[sample.index]
    incomplete = without_answers(sample, sample.index[rng.random(len(sample)) > chance])
    full = results(population, sample, settings())["estimate"]["overall"]
    by_strata, by_propensity = (
        results(population, incomplete, settings(design={"nonresponse": method}))["estimate"]["overall"]
        / full
        for method in ("strata", "propensity")
    )
    assert by_strata > 1.035
    assert by_propensity == pytest.approx(1, abs=0.012)


def test_inactive_units_are_zeros_that_keep_their_weight(population, sample):
    dead, lost = np.split(in_stratum(sample, "a", "small")[:8], 2)
    sample = without_answers(sample.assign(status="respondent"), [*dead, *lost])
    sample.loc[dead, "status"], sample.loc[lost, "status"] = "inactive", "nonrespondent"
    observed = block_for(population, sample, settings(**STATUS)).data["y"].sample
    count = len(in_stratum(population, "a", "small"))
    assert observed.rows[~observed.active].tolist() == dead.tolist()
    assert not observed.y[~observed.active].any()
    np.testing.assert_allclose(observed.weight[~observed.active], count / 20)
    assert observed.weight.sum() == pytest.approx(len(population))


@pytest.mark.parametrize("method", ["ratio", "forest"])
def test_a_take_all_nonrespondent_is_imputed_and_its_stratum_is_not_exact(
    population, sample, estimator, method
):
    lost = in_stratum(sample, "a", "large")[0]
    options = settings(estimator, {"imputation": method}, breakdowns={"cell": ["industry", "band"]})
    block, fitted = fitted_round(population, without_answers(sample, [lost]), options)
    data, table = block.data["y"], table_of(block, fitted.estimates["y", "total"])
    truth = population["y"][in_stratum(population, "a", "large")].sum()
    assert (
        abs(table["estimate"]["a large"] - truth) < 3 * table["rmse"]["a large"] < 2 * population["y"][lost]
    )
    assert set(table.index[data_flags(data, block.domains)["imputed"]]) == {"overall", "a large"}
    assert table["rmse"]["b large"] == 0
    assert lost not in data.sample.rows


def test_the_forest_imputes_what_the_ratio_cannot_see():
    population = firms(4000)
    population["y"] *= np.where(population["region"] == "north", 3, 1)
    sample = sample_of(population, per_stratum=200).assign(status="respondent")
    incomplete, errors = without_answers(sample, sample.index[::5]), {}
    for method in ("ratio", "forest"):
        options = settings("direct", {"imputation": method}, {"covariates": ["x", "region"]}, **STATUS)
        units = block_for(population, incomplete, options).data["y"].weighted
        errors[method] = np.abs(units.y - population["y"][units.rows]).sum()
    assert errors["forest"] < 0.6 * errors["ratio"]


def test_the_samples_weights_carry_the_imputed_units(population, sample):
    sample = without_answers(sample.assign(status="respondent"), sample.index[::4])
    sample.loc[sample.index[::8], "status"] = "nonrespondent"
    block, fitted = fitted_round(population, sample, settings(**STATUS))
    observed = block.data["y"].sample
    assert observed.rows.tolist() == sample.dropna().index.tolist()
    assert observed.weight @ observed.y == pytest.approx(
        fitted.estimates["y", "total"].estimate[0], rel=1e-12
    )
    assert set(block.data["y"].tables["imputation"]["reason"]) == {"item_nonresponse", "take_all_nonresponse"}


def test_another_targets_answers_change_nothing(population, sample):
    sample = without_answers(without_answers(sample, sample.index[::5]), sample.index[::3], ["wages"])
    alone = settings()
    both = settings(
        targets=alone["targets"] | {"wages": {"indicators": [{"kind": "ratio", "denominator": "y"}]}}
    )
    assert results(population, sample, alone).equals(results(population, sample, both))


@pytest.mark.parametrize("respondents", [0, 1])
def test_a_short_stratum_is_collapsed_within_its_industry(population, sample, estimator, respondents):
    sample = without_answers(sample, in_stratum(sample, "b", "small")[respondents:])
    block, fitted = fitted_round(population, sample, settings(estimator))
    data, table = block.data["y"], table_of(block, fitted.estimates["y", "total"])
    collapsed = data.tables["strata"].set_index("stratum")["collapsed_with"].dropna()
    assert collapsed.to_dict() == {"b / small": "b / medium"}
    assert "collapsed_strata" in codes_of(data.findings)
    assert ["collapsed" in table["flags"][industry] for industry in "abc"] == [False, True, False]
    truth = population.query("band == 'small'")["y"].sum()
    assert abs(table["estimate"]["small"] - truth) < 3 * table["rmse"]["small"]


def test_strata_of_one_selected_unit_give_the_collapsed_stratum_variance(population):
    sample = sample_of(population, per_stratum=1)
    table = results(population, sample, settings(target={"covariates": []}))
    rows = [in_stratum(sample, "a", band)[0] for band in ("small", "medium")]
    weight = np.array([len(in_stratum(population, "a", band)) for band in ("small", "medium")])
    y = population["y"][rows].to_numpy()
    expected = (weight * (weight - 1)).sum() * y.var(ddof=1)
    assert table["rmse"]["a"] ** 2 == pytest.approx(expected)


def test_a_one_unit_take_all_stratum_is_not_collapsed(population):
    population.loc[population["x"].idxmax(), "industry"] = "giant"
    table = results(population, sample_of(population), settings())
    assert table.loc["giant"].tolist() == [population["y"][population["x"].idxmax()], 0, {"census"}]
    assert "collapsed" not in table["flags"]["overall"]


def test_large_nonresponse_factors_get_a_warning(population, sample):
    sample = without_answers(sample, in_stratum(sample, "a", "small")[3:])
    assert "nonresponse_factors" in codes_of(block_for(population, sample, settings()).data["y"].findings)


def test_a_target_that_nobody_reported_is_an_error(population, sample):
    with pytest.raises(InputError, match="No active unit reported"):
        block_for(population, without_answers(sample, sample.index), settings())


def test_item_nonresponse_is_imputed_once_a_status_declares_it(population, sample):
    gaps = in_stratum(sample, "a", "small")[:3]
    sample = without_answers(sample.assign(status="respondent"), gaps)
    declared, inferred = (block_for(population, sample, settings(**more)).data["y"] for more in (STATUS, {}))
    assert declared.weighted.rows[declared.weighted.imputed].tolist() == gaps.tolist()
    assert not inferred.weighted.imputed.any()
    assert "undeclared_items" in codes_of(inferred.findings)


def test_a_stratum_alone_in_its_industry_joins_the_nearest_in_size(population):
    alone = population.index[population["x"].between(150, 190)]
    population.loc[alone, ["industry", "band"]] = ["d", "any"]
    sample = sample_of(population)
    sample = sample.drop(in_stratum(sample, "d", "any")[1:])
    strata = block_for(population, sample, settings()).data["y"].tables["strata"].set_index("stratum")
    means = population.query("band == 'medium'").groupby("industry")["x"].mean()
    assert strata["collapsed_with"]["d / any"] == f"{means.idxmin()} / medium"
