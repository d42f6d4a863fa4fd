import numpy as np
import pytest

from smallwood import InputError
from smallwood.config import parse_config
from smallwood.stages.validate import check_estimators
from tests.final.rounds import draw, firms, relative_errors, rms, run, table

POPULATION = firms()
ROWS = draw(POPULATION)
PARTS = POPULATION.assign(
    wages=lambda firm: firm["y"] * np.random.default_rng(1).beta(2, 5, len(firm)),
    other=lambda firm: firm["y"] - firm["wages"],
)
TIED = {
    "targets": {name: {"covariates": ["x", "online"]} for name in ["y", "wages", "other"]},
    "identities": [{"total": "y", "parts": {"wages": 1, "other": 1}}],
}


def overall(results, **which):
    return table(results, "overall", **which).iloc[0]


def test_all_breakdowns_add_up():
    results = run(POPULATION, ROWS)
    fine = table(results, "fine")["estimate"]
    for variable in ["industry", "region"]:
        margin = table(results, f"by_{variable}")["estimate"]
        np.testing.assert_allclose(fine.groupby(variable).sum(), margin, rtol=1e-12)
    assert fine.sum() == pytest.approx(overall(results)["estimate"], rel=1e-12)


def test_an_exactly_proportional_target_is_recovered():
    population = POPULATION.assign(y=1.7 * POPULATION["x"])
    assert relative_errors(run(population, ROWS), population).abs().max() < 1e-8


def test_the_overall_total_keeps_the_mass_that_the_robust_model_clips():
    """One firm in twenty grows tenfold: nearly a third of the total, and none of it in a robust fit."""
    population = POPULATION.assign(y=POPULATION["y"] * np.where(POPULATION.index % 20 == 0, 10, 1))
    totals = [overall(run(population, draw(population, seed, 100)))["estimate"] for seed in range(8)]
    assert np.mean(totals) == pytest.approx(population["y"].sum(), rel=0.03)


def test_one_windfall_does_not_wreck_its_domain():
    unit = ROWS[POPULATION["band"][ROWS] == "small"][0]
    answers = POPULATION.loc[ROWS, ["y"]]
    answers.loc[unit] *= 300
    results = run(POPULATION, ROWS, answers, estimators=["direct", "final"])
    industry = POPULATION["industry"][unit]
    direct, final = (relative_errors(results, POPULATION, name)[industry] for name in ["direct", "final"])
    assert direct > 1
    assert abs(final) < direct / 5


def test_a_supplied_total_is_met_and_has_no_error():
    known = POPULATION["y"].sum()
    results = run(
        POPULATION, ROWS, estimators=[{"name": "final", "totals": {"y": known}}], bootstrap={"replicates": 5}
    )
    assert overall(results)["estimate"] == pytest.approx(known, rel=1e-12)
    assert overall(results)["rmse"] < 1e-9 * known
    assert (table(results, "by_industry")["cv"] > 0.005).all()


def test_a_supplied_total_below_the_respondents_sum_is_refused():
    with pytest.raises(InputError, match="less than its respondents' sum"):
        run(POPULATION, ROWS, estimators=[{"name": "final", "totals": {"y": 1000}}])


@pytest.mark.parametrize(
    "option", [{"totals": {"z": 1e9}}, {"specification": {"z": {"baselines": ["ratio"], "forest": False}}}]
)
def test_an_option_for_an_unknown_target_is_refused(option):
    with pytest.raises(InputError, match="`z`"):
        check_estimators(parse_config({"targets": {"y": {}}, "estimators": [{"name": "final", **option}]}))


@pytest.mark.parametrize("totals", [{}, {"y": PARTS["y"].sum(), "wages": PARTS["wages"].sum()}])
def test_identities_hold_through_item_nonresponse_and_benchmarking(totals):
    answers = PARTS.loc[ROWS, ["y", "wages", "other"]]
    answers.iloc[::7, 1:] = np.nan
    answers.iloc[1::9, [0, 2]] = np.nan
    results = run(PARTS, ROWS, answers, estimators=[{"name": "final", "totals": totals}], **TIED)
    y, wages, other = (table(results, "fine", target=name)["estimate"] for name in TIED["targets"])
    np.testing.assert_allclose(y, wages + other, rtol=1e-11)
    assert min(wages.min(), other.min()) > 0
    for name, total in totals.items():
        assert overall(results, target=name)["estimate"] == pytest.approx(total, rel=1e-10)


def test_a_forest_is_chosen_only_where_it_pays():
    assert not run(POPULATION, ROWS).fits["y", "final"].parameters["specification"]["forest"]
    bent = firms(effect_sd=0).assign(y=lambda firm: firm["y"] * np.exp(np.cos(12 * firm["online"])))
    linear = {
        "name": "linear",
        "method": "final",
        "specification": {"y": {"baselines": ["log_linear"], "forest": False}},
    }
    results = run(bent, ROWS, estimators=["final", linear])
    assert "A forest corrects it" in " ".join(results.fits["y", "final"].parameters["explanation"])
    assert rms(relative_errors(results, bent)) < 0.6 * rms(relative_errors(results, bent, "linear"))


def test_pinning_what_was_chosen_changes_nothing():
    free = run(POPULATION, ROWS)
    pin = {"y": free.fits["y", "final"].parameters["specification"]}
    pinned = run(POPULATION, ROWS, estimators=[{"name": "final", "specification": pin}])
    assert pinned.combined.estimates.equals(free.combined.estimates)
    assert "as pinned" in pinned.fits["y", "final"].parameters["explanation"][0]


def test_a_target_of_both_signs_beats_the_direct_estimate():
    profit = POPULATION.assign(y=POPULATION["y"] - 1.05 * POPULATION["x"])
    results = run(profit, ROWS, estimators=["direct", "final"])
    truth = profit.groupby("industry")["y"].sum()
    direct, final = (
        table(results, "by_industry", estimator=name)["estimate"] for name in ["direct", "final"]
    )
    assert (final < 0).any()
    assert rms(final - truth) < rms(direct - truth)


def test_a_target_that_is_mostly_zero_keeps_its_level():
    rare = POPULATION.assign(y=POPULATION["y"] * (np.random.default_rng(2).random(len(POPULATION)) < 0.1))
    results = run(rare, draw(rare, per_stratum=60))
    assert abs(relative_errors(results, rare).median()) < 0.15


def test_a_target_that_is_always_zero_is_zero_with_no_false_error():
    results = run(POPULATION.assign(y=0.0), ROWS, bootstrap={"replicates": 3})
    row = overall(results)
    assert row["estimate"] == 0
    assert np.isnan(row["rmse"])
    assert "no_variation" in row["flags"]


def test_a_fine_model_domain_still_shares_its_industry_effect():
    targets = {"y": {"covariates": ["x"], "model_domain": ["industry", "region"]}}
    coarse, fine = (
        rms(relative_errors(run(POPULATION, ROWS, **s), POPULATION)) for s in [{}, {"targets": targets}]
    )
    assert fine < 1.15 * coarse


def test_strata_that_the_config_leaves_out_of_the_model_are_allowed_for():
    """Large firms are half the sample and a tenth of the frame, and only the strata say which they are."""
    results = run(POPULATION, ROWS, targets={"y": {}}, estimators=["direct", "final"])
    direct, final = (rms(relative_errors(results, POPULATION, name)) for name in ["direct", "final"])
    assert final < 1.05 * direct


def test_industries_keep_their_effects_when_the_model_domain_is_the_region():
    population = firms(industries=40, units=12_000)
    rows, targets = draw(population), {"y": {"covariates": ["x"], "model_domain": ["region"]}}
    results = run(population, rows, targets=targets, bootstrap={"replicates": 20})
    errors = relative_errors(results, population)
    assert rms(errors) < 1.15 * rms(relative_errors(run(population, rows), population))
    assert rms(table(results, "by_industry")["cv"]) == pytest.approx(rms(errors), rel=0.3)


@pytest.mark.parametrize("prevalence", [0.1, 0.95])
def test_a_yes_or_no_target_is_estimated_as_a_share(prevalence):
    population = POPULATION.assign(y=1.0 * (np.random.default_rng(5).random(len(POPULATION)) < prevalence))
    results = run(population, ROWS, bootstrap={"replicates": 8})
    rows = table(results, "by_industry", indicator="mean")
    assert rms(rows["estimate"] - population.groupby("industry")["y"].mean()) < 0.04
    assert rows["upper"].max() <= 1
    assert rows["rmse"].max() < 0.1


@pytest.mark.parametrize("level", [0, 20])
def test_one_domain_far_from_the_rest_leaves_the_errors_true(level):
    odd = POPULATION["industry"] == "i03"
    population = POPULATION.assign(y=POPULATION["y"] * np.where(odd, level, 1))
    results = run(population, ROWS, bootstrap={"replicates": 30})
    rows = table(results, "by_industry")
    others = relative_errors(results, population).drop("i03")
    assert rms(rows["cv"].drop("i03")) == pytest.approx(rms(others), rel=0.5)
    if level:
        assert rows["cv"]["i03"] == pytest.approx(rms(others), rel=0.6)
    else:
        assert rows["estimate"]["i03"] == 0
        assert "no_variation" in rows["flags"]["i03"]


def test_an_absurd_covariate_is_bounded_and_an_absurd_size_is_flagged():
    unit = POPULATION.index.difference(ROWS)[0]
    industry = POPULATION["industry"][unit]
    population = POPULATION.assign(y=POPULATION["y"] + 2e4 * POPULATION["online"])
    coded = population.assign(online=population["online"].mask(population.index == unit, 999_999))
    assert abs(relative_errors(run(coded, ROWS), population)[industry]) < 0.25
    thousandfold = population.assign(x=population["x"].mask(population.index == unit, 1e9))
    flags = table(run(thousandfold, ROWS), "by_industry")["flags"]
    assert [name for name, codes in flags.items() if "extrapolated" in codes] == [industry]


def test_one_respondent_in_each_domain_does_not_pass_for_certainty():
    population = firms(industries=400).assign(band="all")
    results = run(population, draw(population, per_stratum=1), bootstrap={"replicates": 20})
    rows, truth = table(results, "by_industry"), population.groupby("industry")["y"].sum()
    assert truth.between(rows["lower"], rows["upper"]).mean() > 0.75
