"""What the design-based estimators report where the sample is thin, and their options."""

import numpy as np
import pytest

from smallwood import InputError
from tests.design.rounds import (
    ESTIMATORS,
    QUICK_FOREST,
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

RIDGE = {"regressor": "sklearn.linear_model.Ridge"}


def test_a_take_all_domain_is_exact(population, sample, estimator):
    row = results(population, sample, settings(estimator)).loc["large"]
    assert row["estimate"] == sum(population.query("band == 'large'")["y"].to_numpy())
    assert (row["rmse"], row["flags"]) == (0, {"census"})


def test_thin_domains_have_null_flagged_errors(population, sample, estimator):
    unsampled = population.index.difference(sample.index)
    population.loc[unsampled[:9], "region"] = "empty"
    population.loc[[*unsampled[9:20], in_stratum(sample, "a", "small")[0]], "region"] = "lone"
    population.loc[[*unsampled[20:30], *in_stratum(sample, "a", "large")[:2]], "region"] = "certain"
    table = results(population, sample, settings(estimator)).loc[["empty", "lone", "certain"]]
    assert table["rmse"].isna().all()
    assert [flags - {"negative_variance"} for flags in table["flags"]] == [
        {"no_sample"},
        {"one_respondent"},
        {"no_variation"},
    ]
    assert table["estimate"].isna().tolist() == [estimator == "direct", False, False]


def test_an_imputed_unit_lends_no_error_to_units_that_nobody_stands_for(population, sample, estimator):
    take_all = in_stratum(sample, "a", "large")[:3]
    population.loc[[*population.index.difference(sample.index)[:30], *take_all], "region"] = "certain"
    row = results(population, without_answers(sample, take_all[:1]), settings(estimator)).loc["certain"]
    assert np.isnan(row["rmse"])
    assert "no_variation" in row["flags"]


def test_a_perfect_fit_gives_no_false_zero_error(population, estimator):
    population["y"] = 0.1 if estimator == "direct" else 0.1 * population["x"]
    row = results(population, sample_of(population), settings(estimator)).loc["overall"]
    assert row["estimate"] == pytest.approx(population["y"].sum())
    assert np.isnan(row["rmse"])
    assert "no_variation" in row["flags"]


def test_domain_totals_add_up(population, sample, estimator):
    estimate = results(population, without_answers(sample, sample.index[::6]), settings(estimator))[
        "estimate"
    ]
    for column in ("industry", "band", "region"):
        assert estimate[population[column].unique()].sum() == pytest.approx(estimate["overall"], rel=1e-12)


@pytest.mark.parametrize(
    "learner",
    [{"trees": 40}, {"regressor": "sklearn.tree.DecisionTreeRegressor", "parameters": {"max_depth": 4}}],
)
@pytest.mark.parametrize("method", ["rfre", "rfre_unbiased"])
def test_a_learner_finds_what_a_linear_model_misses(method, learner):
    population = firms(4000)
    population["y"] *= np.where((population["region"] == "north") == (population["industry"] == "a"), 4, 1)
    sample, target = sample_of(population, per_stratum=150), {"covariates": ["x", "region", "industry"]}
    linear = results(population, sample, settings("greg", target=target)).loc["overall"]
    learnt = results(population, sample, settings({"name": method, "learner": learner}, target=target)).loc[
        "overall"
    ]
    assert learnt["rmse"] < 0.75 * linear["rmse"]
    assert abs(learnt["estimate"] - population["y"].sum()) < 3 * learnt["rmse"]


@pytest.mark.parametrize("constant", [0, 7])
@pytest.mark.parametrize(
    "entry",
    [
        *list(ESTIMATORS.values())[1:],
        {"name": "rfre", "learner": QUICK_FOREST, "winsorise": True},
        {"name": "rfre", "learner": QUICK_FOREST, "baseline": "none"},
        {"name": "rfre", "learner": RIDGE},
        {"name": "rfre_unbiased", "splits": 4, "learner": RIDGE},
    ],
)
def test_an_identity_holds_through_imputation_and_take_none(population, entry, constant):
    population["y"] += constant
    sample = sample_of(population).query("band != 'small' or industry != 'a'")
    for start, columns in enumerate(
        [["y"], ["wages"], ["y", "other"], ["wages", "other"], ["y", "wages", "other"]]
    ):
        sample = without_answers(sample, sample.index[start::15], columns)
    options = settings(
        entry,
        {"take_none": [{"band": "small", "industry": "a"}]},
        targets={"y": {"covariates": ["x"]}, "wages": {"covariates": ["staff", "x"]}, "other": {"size": "x"}},
        identities=[{"total": "y", "parts": ["wages", "other"], "constant": constant}],
    )
    block, fitted = fitted_round(population, sample, options)
    y, wages, other = (fitted.estimates[name, "total"].estimate for name in options["targets"])
    np.testing.assert_allclose(y, wages + other + constant * block.domains.counts, rtol=1e-12)
    assert y[0] == pytest.approx(population["y"].sum(), rel=0.15)
    units = block.data["wages"].weighted
    deducible = np.isin(units.rows, sample.index[1::15])
    np.testing.assert_allclose(units.y[deducible], population["wages"][units.rows[deducible]])
    assert all(data.weighted.y.min() > 0 for data in block.data.values())


@pytest.mark.parametrize("method", ["direct", "ratio", "greg", "rfre"])
def test_winsorisation_cuts_an_outlier_and_reports_its_effect(population, sample, method):
    sample.loc[[in_stratum(sample, "a", "small")[0], in_stratum(sample, "b", "large")[0]], "y"] = [3e4, 1e4]
    entry = {"name": method} | ({"learner": QUICK_FOREST} if method == "rfre" else {})
    plain = results(population, sample, settings(entry))
    block, fitted = fitted_round(population, sample, settings(entry | {"winsorise": True}))
    table = table_of(block, fitted.estimates["y", "total"])
    effect = (table["estimate"] - plain["estimate"]).loc[lambda change: change != 0]
    reported = fitted.fits["y"].tables["winsorisation"].set_index("domain")["effect"]
    assert reported.to_dict() == pytest.approx(effect.to_dict())
    assert [name for name, flags in table["flags"].items() if "winsorised" in flags] == effect.index.tolist()
    # A lone outlier loses half of what it adds for others, and a take-all unit nothing.
    others = len(in_stratum(population, "a", "small")) / 20 - 1
    assert effect["overall"] == pytest.approx(-others * 3e4 * 0.95 / 2, rel=0.03)
    assert "large" not in effect


def test_bounds_end_the_warning_about_calibration_factors(population, sample):
    population["rare"] = 0.0
    population.loc[population.index.difference(sample.index)[:45], "rare"] = 1.0
    population.loc[sample.query("band == 'medium'").index[:3], "rare"] = [0.1, 0.3, 1]
    target = {"covariates": ["x", "rare"]}

    def fit(**options):
        return fitted_round(population, sample, settings({"name": "greg", **options}, target=target))[1].fits[
            "y"
        ]

    assert codes_of(fit().findings) == {"calibration_factors"}
    assert fit().parameters["greatest_factor"] > 3
    assert not fit(bounds=[0.3, 2.9]).findings
    with pytest.raises(InputError, match="Widen the `bounds`"):
        fit(bounds=[0.9, 1.1])


def test_greg_calibrates_on_a_formula(population):
    population["y"] = population["x"] * population["staff"]
    options = settings({"name": "greg", "formula": "x:staff"})
    assert results(population, sample_of(population), options)["estimate"]["overall"] == pytest.approx(
        population["y"].sum()
    )
