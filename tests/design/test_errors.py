"""Situations in which standard errors and intervals easily go wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import smallwood
from tests.design.rounds import block_for, results, settings, without_answers

pytestmark = pytest.mark.filterwarnings("ignore::smallwood.errors.QueryWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def industries(count, size, **columns):
    industry = np.repeat([f"i{code:03}" for code in range(count)], size)
    return pd.DataFrame({"id": range(count * size), "industry": industry, **columns})


def table_of(frame, sample, indicators=("total",), estimators=("direct",), **more):
    config = {
        "design": {"strata": ["industry"]},
        "targets": {"y": {"indicators": list(indicators)}},
        "breakdowns": {"by_industry": ["industry"]},
        "estimators": list(estimators),
        "bootstrap": {"replicates": 0},
    } | more
    return smallwood.estimate(frame, sample[["id", *config["targets"]]], config)


@pytest.mark.parametrize("selected", [1, 10])
def test_a_lone_respondent_leaves_its_neighbours_error_alone(rng, selected):
    frame = industries(2, 300, y=rng.normal(100, 10, 600))
    sample = without_answers(frame.iloc[[*range(selected), *range(300, 330)]], range(1, selected))
    overall, lone, sound = table_of(frame, sample).itertuples()
    assert sound.rmse == pytest.approx(300 * np.sqrt(0.9 * sample["y"][-30:].var() / 30))
    assert (sound.flags, "collapsed" in lone.flags) == ([], True)
    assert sound.rmse < overall.rmse < 300 * 30


def test_strata_of_one_unit_give_a_crossing_domain_its_variance(rng):
    population = industries(40, 25, y=rng.normal(100, 30, 1000), region=rng.choice(["north", "south"], 1000))
    options = settings(
        design={"strata": ["industry"]}, target={"covariates": []}, breakdowns={"region": ["region"]}
    )
    stated = [
        results(population, population.groupby("industry").sample(1, random_state=k), options)
        for k in range(25)
    ]
    for name, inside in {"overall": 1, "north": population["region"] == "north"}.items():
        true = 25**2 * (population["y"] * inside).groupby(population["industry"]).var(ddof=0).sum()
        assert np.mean([table["rmse"][name] ** 2 for table in stated]) == pytest.approx(true, rel=0.15)


def test_the_interval_is_students_within_a_stratum_and_welchs_across(rng):
    frame = industries(2, 10_000, y=rng.normal(100, np.repeat([10, 1], 10_000)))
    sample = frame.iloc[[0, 1, 2, *range(10_000, 10_020)]]
    rows = table_of(frame, sample)
    welch = stats.ttest_ind(sample["y"][:3], sample["y"][3:], equal_var=False).df
    multiple = (rows["upper"] - rows["estimate"]) / rows["rmse"]
    np.testing.assert_allclose(multiple, stats.t.ppf(0.975, [welch, 2, 19]), rtol=1e-4)


@pytest.mark.parametrize("values", ["counts", "mostly_at_a_cap", "continuous"])
def test_quantile_limits_cover_with_and_without_ties(rng, values):
    y = {"counts": rng.poisson(4, 30_000), "continuous": rng.lognormal(0, 1, 30_000)}
    y["mostly_at_a_cap"] = np.minimum(y["counts"], 4)
    frame = industries(300, 100, y=y[values])
    sample = frame.groupby("industry").sample(30, random_state=1)
    rows = table_of(frame, sample, [{"kind": "quantile", "p": 0.5}])[1:]
    truth = frame.groupby("industry")["y"].apply(np.quantile, 0.5, method="inverted_cdf").to_numpy()
    assert ((rows["lower"] <= truth) & (truth <= rows["upper"])).mean() > 0.92
    assert rows["lower"].isin(sample["y"]).all()


def test_a_quantile_near_the_end_of_a_small_sample_has_one_limit(rng):
    frame = industries(1, 1000, y=rng.lognormal(0, 1, 1000))
    row = table_of(frame, frame[:12], [{"kind": "quantile", "p": 0.9}]).iloc[0]
    assert row["lower"] < row["estimate"]
    assert np.isnan(row["upper"])
    assert "no_limit" in row["flags"]


@pytest.mark.parametrize("method", ["ratio", "greg"])
def test_one_set_of_units_has_one_error_whatever_the_indicator(rng, method):
    x = rng.lognormal(3, 0.8, 3000)
    frame = industries(1, 3000, x=x, y=x * rng.normal(3, 1, 3000), one=1.0)
    indicators = ["mean", "mean_active", {"kind": "ratio", "denominator": "one"}]
    targets = {"y": {"covariates": ["x"], "size": "x", "indicators": indicators}, "one": {}}
    rows = table_of(
        frame, frame.nsmallest(2500, "x").sample(60, random_state=1), (), [method], targets=targets
    )
    errors = rows.query("target == 'y'")["rmse"]
    np.testing.assert_allclose(errors, errors.iloc[0])


@pytest.mark.parametrize("calibrated", [False, True])
def test_many_parameters_dont_hide_the_error(rng, calibrated):
    x = pd.DataFrame(rng.normal(0, 1, (2000, 14))).add_prefix("x")
    population = industries(1, 2000, y=100 + x.sum(axis=1) + rng.normal(0, 5, 2000)).join(x)
    design = {"strata": [], "calibration": {"variables": list(x), "method": "raking"} if calibrated else None}
    target = {"covariates": [] if calibrated else list(x)}
    options = settings("direct" if calibrated else "greg", design, target, breakdowns={})
    samples = [population.sample(60, random_state=seed).sort_index() for seed in range(30)]
    stated = np.mean([results(population, sample, options)["rmse"]["overall"] ** 2 for sample in samples])
    # The variance of a least squares prediction at the mean of normal covariates.
    assert stated == pytest.approx(2000**2 * 25 * ((1 + 14 / (60 - 14 - 2)) / 60 - 1 / 2000), rel=0.15)


def test_a_giant_that_was_almost_certain_is_imputed_like_a_certain_one(population, sample):
    giant = population["x"].idxmax()
    population.loc[giant, "x"] *= 50
    counts = population.groupby(["industry", "band"])["x"].transform("size")[sample.index]
    weight = counts / sample.groupby(["industry", "band"])["x"].transform("size")
    sample = without_answers(sample, [giant])

    def total(large):
        weighted = sample.assign(design_weight=weight.mask(weight == 1, large))
        return results(population, weighted, settings(design={"selection": "fixed_size"}))["estimate"][
            "large"
        ]

    for large in (1.001, 1.25):
        assert total(large) / large == pytest.approx(total(1), rel=1e-3)
    assert total(1.999) == pytest.approx(total(2.001), rel=0.01)


@pytest.mark.parametrize("method", ["direct", "greg", "eblup"])
def test_a_denominator_that_is_zero_but_for_rounding_gives_no_ratio(method):
    frame = industries(2, 3, y=[1.0, 2, 3, 4, 5, 6], profit=[0.1, 0.2, -0.3, 1, 2, 3])
    targets = {"y": {"indicators": [{"kind": "ratio", "denominator": "profit"}]}, "profit": {}}
    row = table_of(frame, frame, (), [method], targets=targets).iloc[1]
    assert np.isnan(row["estimate"])
    assert "undefined" in row["flags"]


def test_a_share_above_one_is_flagged():
    frame = industries(2, 50, y=[0.5, 1.0] * 50)
    row = table_of(frame, frame.iloc[[*range(9), 50]], ["mean"], design={}).iloc[1]
    assert row["estimate"] == pytest.approx(1.3)
    assert "out_of_range" in row["flags"]


def test_a_clusters_units_share_its_conditional_bias():
    population = industries(4, 2, y=np.arange(8.0))
    options = settings(design={"strata": [], "cluster": "industry"}, target={"covariates": []}, breakdowns={})
    units = block_for(population, population.iloc[[0, 1, 2]], options).data["y"].weighted
    # Each cluster has the weight 2, and the last unit is one of two in its cluster.
    np.testing.assert_allclose(units.design.conditional_biases(units.y), [1, 1, 4 + 2])
