import numpy as np
import statsmodels.api as sm

from tests.final.rounds import draw, firms, relative_errors, rms, run, table

# The smallest 2% of the respondents share one spread. With equal sizes there, MixedLM has the same model.
POPULATION = firms().assign(x=lambda firm: firm["x"].clip(lower=firm["x"].quantile(0.1)))
ROWS = draw(POPULATION)
SAMPLE = POPULATION.loc[ROWS]
OTHERS = POPULATION.drop(ROWS)
STRATUM_COUNTS = POPULATION.groupby(["industry", "band"])["x"].transform("size")[ROWS]
REPRESENTED = STRATUM_COUNTS / SAMPLE.groupby(["industry", "band"])["x"].transform("size") - 1


def calibrated_totals(slopes):
    factor = REPRESENTED @ SAMPLE["y"] / (REPRESENTED @ (SAMPLE["x"] * SAMPLE["industry"].map(slopes)))
    return SAMPLE.groupby("industry")["y"].sum() + factor * slopes * OTHERS.groupby("industry")["x"].sum()


def totals(**options):
    results = run(POPULATION, ROWS, estimators=[{"name": "final", "method": "robust_ratio", **options}])
    return table(results, "by_industry")["estimate"]


def test_one_ratio_is_the_calibrated_ratio_estimator():
    ones = SAMPLE.groupby("industry")["x"].size() * 0 + 1.0
    np.testing.assert_allclose(totals(domain_slopes=False), calibrated_totals(ones), rtol=1e-12)


def test_without_clipping_the_slopes_are_those_of_a_mixed_model():
    model = sm.MixedLM(SAMPLE["y"] / SAMPLE["x"], np.ones(len(SAMPLE)), SAMPLE["industry"]).fit()
    slopes = SAMPLE.groupby("industry")["x"].size().astype(float)
    slopes[:] = [model.fe_params.iloc[0] + model.random_effects[name].iloc[0] for name in slopes.index]
    np.testing.assert_allclose(totals(power=1, clip=1000), calibrated_totals(slopes), rtol=1e-4)


def test_the_constants_follow_the_data():
    results = run(POPULATION, ROWS, estimators=["direct", "robust_ratio"])
    assert results.fits["y", "robust_ratio"].parameters["power"] > 0.9
    errors = {name: rms(relative_errors(results, POPULATION, name)) for name in ["direct", "robust_ratio"]}
    assert errors["robust_ratio"] < errors["direct"] / 2

    noise = np.random.default_rng(3).normal(0, 500, len(POPULATION))
    even = run(POPULATION.assign(y=POPULATION["x"] + noise), ROWS, estimators=["robust_ratio"])
    assert even.fits["y", "robust_ratio"].parameters["power"] < 0.2
