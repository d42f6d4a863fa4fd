import numpy as np
import pytest

from smallwood.uncertainty.errors import ReplicateErrors
from smallwood.uncertainty.size_aware import SizeAwareModel
from tests.final.rounds import draw, firms, relative_errors, rms, run, table

POPULATION = firms()
ROWS = draw(POPULATION)
RATIO = {"estimators": [{"name": "final", "method": "robust_ratio"}], "bootstrap": {"replicates": 30}}


def codes(results):
    return [finding.code for finding in results.combined.findings]


def test_moments_do_not_depend_on_the_shards_and_skip_undefined_replicates():
    errors = np.random.default_rng(0).normal(1, 2, (4000, 3))
    errors[::5, 1] = np.nan
    whole, parts = ReplicateErrors(3), ReplicateErrors(3)
    whole.add(errors)
    for shard in np.array_split(errors, 7):
        parts.add(shard)
    assert np.array_equal(whole.mse, parts.mse)
    np.testing.assert_allclose(whole.mse, np.nanmean(errors**2, axis=0))
    np.testing.assert_allclose(whole.bias, np.nanmean(errors, axis=0))
    # For N(1, 4), var(e^2) = 48 and the MSE is 5.
    np.testing.assert_allclose(whole.monte_carlo_error, np.sqrt(48 / whole.count) / 10, rtol=0.1)


def test_the_world_gives_each_size_its_own_residuals_and_zeros():
    rng, small = np.random.default_rng(1), POPULATION["x"] < POPULATION["x"].median()
    noise = np.where(small, rng.integers(2, size=len(small)) * 2.0, rng.normal(1, 0.05, len(small)))
    data = run(
        POPULATION.assign(y=POPULATION["x"] * noise), draw(POPULATION, 0, 60), estimators=["direct"]
    ).data["y"]
    x = POPULATION["x"].to_numpy()
    ratios = SizeAwareModel(data, x).draw(rng.random(len(x))) / x
    assert np.mean(ratios[x < np.quantile(x, 0.4)] == 0) == pytest.approx(0.5, abs=0.07)
    assert ratios[x > np.quantile(x, 0.7)].std() == pytest.approx(0.05, rel=0.5)


def test_the_rmse_and_the_intervals_of_final_match_the_real_errors():
    errors, cvs, covered = [], [], []
    for seed in range(6):
        population = firms(seed)
        results = run(population, draw(population, seed), bootstrap={"replicates": 20})
        rows, truth = table(results, "by_industry"), population.groupby("industry")["y"].sum()
        errors.append(relative_errors(results, population))
        cvs.append(rows["cv"])
        covered.append(truth.between(rows["lower"], rows["upper"]))
    assert rms(cvs) == pytest.approx(rms(errors), rel=0.2)
    assert np.mean(covered) >= 0.92


def test_effects_that_the_model_leaves_out_are_in_the_error_and_reported():
    shift = POPULATION["region"].map({"n": 0.75, "e": 0.9, "s": 1.1, "w": 1.25})
    population = POPULATION.assign(y=POPULATION["y"] * shift)
    results = run(population, ROWS, **RATIO)
    rows = table(results, "by_region")
    assert population.groupby("region")["y"].sum().between(rows["lower"], rows["upper"]).all()
    assert "unmodelled_effects" in codes(results)
    assert "unmodelled_effects" not in codes(run(POPULATION, ROWS, **RATIO))


def test_a_model_that_misses_the_domains_is_flagged_and_a_sound_one_is_not():
    one_ratio = {"name": "one_ratio", "method": "robust_ratio", "domain_slopes": False}
    population = firms(effect_sd=0.3)
    results = run(population, draw(population, 0, 40), estimators=["final", one_ratio])
    for name, expected in {"final": False, "one_ratio": True}.items():
        flags = table(results, "by_industry", estimator=name)["flags"]
        assert ["disagrees_with_direct" in each for each in flags] == [expected] * len(flags)
    assert codes(results) == ["disagrees_with_direct"]


def test_intervals_stay_above_zero_and_never_end_at_the_observed_sum():
    wild = POPULATION.assign(y=POPULATION["y"] * np.random.default_rng(4).lognormal(0, 1.5, len(POPULATION)))
    rows = table(run(wild, ROWS, **RATIO), "fine")
    observed = wild.loc[ROWS].groupby(["industry", "region"])["y"].sum().reindex(rows.index)
    assert rows["lower"].min() == 0
    assert not np.isclose(rows["lower"], observed).any()


def test_a_small_effect_of_a_categorical_covariate_is_kept_whole():
    shift = POPULATION["region"].map({"n": 0.93, "e": 0.98, "s": 1.02, "w": 1.07})
    population = POPULATION.assign(y=POPULATION["y"] * shift)
    targets = {"y": {"covariates": ["x", "region"]}}
    results = run(population, draw(population, 0, 150), targets=targets, bootstrap={"replicates": 10})
    errors = table(results, "by_region")["estimate"] / population.groupby("region")["y"].sum() - 1
    assert errors.abs().max() < 0.015
    assert "unmodelled_effects" not in codes(results)


def test_the_shortcuts_of_a_refit_leave_the_rmse_close_to_that_of_a_whole_fit():
    def rmse(**options):
        estimators = [{"name": "final", "learner": {"trees": 50}, **options}]
        results = run(POPULATION, ROWS, estimators=estimators, bootstrap={"replicates": 20})
        return table(results, "by_industry")["rmse"].to_numpy()

    ratios = rmse() / rmse(refit_trees=None)
    assert (ratios != 1).any()
    assert np.median(ratios) == pytest.approx(1, abs=0.05)


def test_a_median_of_final_gets_a_bootstrap_error():
    targets = {"y": {"covariates": ["x", "online"], "indicators": [{"kind": "quantile", "p": 0.5}]}}
    results = run(POPULATION, ROWS, targets=targets, bootstrap={"replicates": 5})
    median = table(results, "overall", indicator="quantile_0.5").iloc[0]
    assert 0 < median["cv"] < 0.05
    assert median["estimate"] == pytest.approx(POPULATION["y"].median(), rel=0.05)
