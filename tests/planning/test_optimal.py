"""`allocation: optimal`, through `smallwood.plan`."""

import numpy as np
import pandas as pd
import pytest

import smallwood
from smallwood.study.loading import parse_study
from smallwood.study.reading import read_frame
from smallwood.study.scenarios import round_config
from smallwood.survey.planning.error_model import learn
from tests.docs.pages import ROOT, blocks

BREAKDOWNS = {"by_industry": ["industry"]}
PROXIES = {"earlier": "size", "later": "proxy"}


def firms(units=3000, seed=0):
    """`sales` and `proxy` are two draws with sd = 0.3 size, and thrice that in industry f."""
    rng = np.random.default_rng(seed)
    industry = rng.choice(list("abcdef"), units, p=[0.5, 0.25, 0.12, 0.03, 0.05, 0.05])
    size = rng.lognormal(3, 1.3, units)
    noise = np.where(industry == "f", 0.9, 0.3) * rng.standard_normal((2, units))
    sales, proxy = size * (1 + noise)
    columns = {
        "industry": industry,
        "region": rng.choice(["north", "south", "isle"], units, p=[0.6, 0.38, 0.02]),
    }
    others = {"staff": rng.lognormal(1, 1.3, units), "sales": sales, "proxy": proxy}
    return pd.DataFrame({"id": rng.permutation(units), **columns, "size": size, **others})


FIRMS = firms()


def config_of(sampling, **settings):
    sampling = {"allocation": "optimal", "size": "size", **sampling}
    return {"sampling": sampling, "breakdowns": BREAKDOWNS, **settings}


def plan(sampling, units=FIRMS, **settings):
    return units.merge(smallwood.plan(units, config_of(sampling, **settings)), validate="one_to_one")


def planner(sampling, **settings):
    config = config_of(sampling, **{"targets": {"sales": {}}, "population": {"path": "x"}, **settings})
    study = parse_study(config, "test")
    return read_frame(study, table=FIRMS).planner(round_config(study, study.sampling.strata), study.sampling)


def true_cvs(planned, values, by="industry"):
    """The textbook standard error of the total of `values` in each domain, over the true sales."""
    strata = planned.groupby("stratum")["inclusion_probability"]
    factor = strata.size() * (1 / strata.first() - 1)
    cvs = {}
    for domain in planned[by].unique():
        inside = planned[by] == domain
        variance = (values * inside).groupby(planned["stratum"]).var().fillna(0) @ factor
        cvs[domain] = np.sqrt(variance) / planned["sales"][inside].sum()
    return pd.Series(cvs).sort_index()


def test_strata_are_size_bands_within_domains_with_whole_samples():
    planned = plan({"n": 400})
    assert planned["id"].equals(FIRMS["id"])
    strata = planned.groupby("stratum").agg(
        n=("inclusion_probability", "sum"),
        units=("id", "size"),
        industries=("industry", "nunique"),
        industry=("industry", "first"),
        low=("size", "min"),
        high=("size", "max"),
    )
    np.testing.assert_allclose(strata["n"], strata["n"].round())
    assert strata["n"].sum() == pytest.approx(400)
    assert (strata["n"].round() >= strata["units"].clip(upper=2)).all() and (strata["industries"] == 1).all()
    for _, bands in strata.sort_values("low").groupby("industry"):
        assert (bands["high"].to_numpy()[:-1] < bands["low"].to_numpy()[1:]).all()
    assert planned.nlargest(3, "size")["inclusion_probability"].eq(1).all()


def test_it_beats_neyman_in_the_domains_and_keeps_the_overall_total():
    units = FIRMS.assign(band=np.digitize(FIRMS["size"], [20, 60, 200]), everywhere=0)
    neyman = plan({"n": 400, "allocation": "neyman", "strata": ["industry", "band"]}, units)
    optimal = plan({"n": 400}, units)
    residuals = units["sales"] - units["size"]
    assert true_cvs(optimal, residuals).mean() < 0.75 * true_cvs(neyman, residuals).mean()
    assert true_cvs(optimal, residuals, "everywhere")[0] < 1.25 * true_cvs(neyman, residuals, "everywhere")[0]


def test_the_target_the_order_of_rows_and_the_unit_of_size_change_nothing():
    targets = {"sales": {"covariates": ["size", "staff"]}}
    sampling = {"n": 300, "proxies": PROXIES}
    expected = plan(sampling, targets=targets)
    shuffled = FIRMS.assign(sales=FIRMS["sales"].to_numpy()[::-1], size=FIRMS["size"] * 1000)
    found = plan(sampling, shuffled.sample(frac=1, random_state=1), targets=targets)
    columns = ["stratum", "inclusion_probability"]
    pd.testing.assert_frame_equal(*(each.set_index("id").sort_index()[columns] for each in (found, expected)))


def test_the_spread_is_learned():
    rng = np.random.default_rng(1)
    domain = rng.integers(0, 30, 30_000)
    size = rng.lognormal(0, 1.5, len(domain))
    effects = rng.normal(0, 0.1, 30)
    factors = np.where(np.arange(30) == 0, 2, 1)
    sd = 0.2 * factors[domain] * size**0.6
    y = 5 * (1 + effects[domain]) * (size + sd * rng.standard_normal(len(size)))
    model = learn(size, np.where(rng.random(len(y)) < 0.3, y, np.nan), domain, np.arange(30), "test")
    assert model.power == pytest.approx(0.6, abs=0.04)
    assert model.effect_sd == pytest.approx(effects.std(), rel=0.2)
    mean, variance = model.moments(size, domain, np.arange(30))
    ratio = np.sqrt(variance) / mean / (sd / size)
    assert np.median(ratio) == pytest.approx(1, abs=0.05)
    assert np.median(ratio[domain == 0]) == pytest.approx(1, abs=0.15)


def test_a_volatile_domain_gets_more_of_the_sample_once_it_is_known():
    alone, learned = (
        plan({"n": 300, **more}).query("industry == 'f'") for more in [{}, {"proxies": PROXIES}]
    )
    assert learned["inclusion_probability"].sum() > 1.2 * alone["inclusion_probability"].sum()


@pytest.mark.parametrize("estimator", ["direct", "greg"])
def test_target_cvs_are_met_in_two_breakdowns(estimator):
    cv = [{"cv": 0.04}, {"breakdown": "by_industry", "domain": "b", "cv": 0.02}]
    sampling = {"cv": cv, "proxies": PROXIES, "estimator": estimator}
    planned = plan(sampling, breakdowns={**BREAKDOWNS, "by_region": ["region"]})
    values = FIRMS["sales"] - (FIRMS["size"] if estimator == "greg" else 0)
    ratios = true_cvs(planned, values) / [0.04, 0.02, 0.04, 0.04, 0.04, 0.04]
    assert ratios.max() < 1.35 and 0.8 < ratios.median() < 1.15
    assert true_cvs(planned, values, "region").max() < 1.35 * 0.04


def test_the_least_sample_meets_each_anticipated_cv_and_grows_with_non_response():
    response = {"size": "size", "classes": {0: 0.6, 100: 1}}
    full, partial = (
        planner({"cv": 0.06, "spread": 0.3, **more}).best() for more in [{}, {"response": response}]
    )
    assert 0.05 < np.sqrt(full.variances.max()) <= 0.06 and np.sqrt(partial.variances.max()) <= 0.06
    assert 1.1 < partial.counts.sum() / full.counts.sum() < 1 / 0.6


def test_a_budget_is_spent_and_moves_the_sample_to_cheap_units():
    planned = plan({"budget": 1000, "cost": {"size": "staff", "classes": {0: 1, 3: 9}}})
    dear = planned["staff"] >= 3
    assert planned["inclusion_probability"] @ np.where(dear, 9, 1) == pytest.approx(1000 - 4.5, abs=4.5)
    rates = planned.query("size < 50").groupby(dear)["inclusion_probability"].mean()
    assert rates[False] > 2 * rates[True]


def test_each_target_has_its_own_large_units_and_a_priority():
    targets = {"sales": {}, "wages": {"size": "staff"}}
    planned = plan({"n": 400}, targets=targets)
    for size in ["size", "staff"]:
        assert planned.nlargest(10, size)["inclusion_probability"].mean() > 4 * 400 / 3000
    even, uneven = (
        planner({"n": 400, "priorities": {"wages": weight}}, targets=targets).best().variances
        for weight in (1, 9)
    )
    assert uneven[8:].mean() < even[8:].mean() and uneven[1:7].mean() > even[1:7].mean()


def test_the_overall_cv_is_kept():
    free = np.sqrt(planner({"n": 400, "spread": 0.3}).best().variances[0])
    bound = planner({"n": 400, "spread": 0.3, "overall_cv": 0.9 * free}).best()
    assert np.sqrt(bound.variances[0]) == pytest.approx(0.9 * free, rel=0.02)


def test_thresholds_given_strata_take_none_and_unknown_sizes():
    units = FIRMS.assign(size=FIRMS["size"].mask(FIRMS["id"] % 10 == 0).mask(FIRMS["id"] % 10 == 1, 0))
    sampling = {"n": 400, "strata": ["region"], "take_all": {"staff": 60}}
    planned = plan(sampling, units, design={"take_none": [{"region": "isle"}]})
    probability = planned["inclusion_probability"]
    assert probability.sum() == pytest.approx(400)
    assert ((probability == 0) == (planned["region"] == "isle")).all()
    assert (probability[(planned["staff"] >= 60) & (probability > 0)] == 1).all()
    assert planned.groupby("stratum")["region"].nunique().eq(1).all()


@pytest.mark.parametrize("n", [2, 9, 2999, 3000])
def test_any_possible_size_is_planned(n):
    probability = plan({"n": n})["inclusion_probability"]
    assert probability.sum() == pytest.approx(n) and probability.between(0, 1, "right").all()


@pytest.mark.parametrize(
    ("sampling", "cause"),
    [
        ({"n": 3001}, "larger than the 3,000"),
        ({"n": 5, "strata": "industry"}, "need 12"),
        ({"n": 50, "budget": 50}, "exactly one of"),
        ({"cv": 0.05}, "Give `earlier_round`, `proxies` or `spread`"),
        ({"cv": [{"cv": 0.05, "breakdown": "by_industy"}], "spread": 1}, "Did you mean `by_industry`"),
        ({"cv": 0.01, "spread": 1, "nonresponse": {"size": "size"}}, "even a census"),
        ({"n": 50, "spread": 1, "overall_cv": 0.001}, "overall_cv: a sample of this size"),
        ({"n": 50, "size": "sales"}, "no plan may read it"),
        ({"n": 50, "proxies": {"earlier": "size", "later": "sales"}}, "no plan may read it"),
        ({"n": 50, "proxies": {"earlier": "size", "later": "size"}}, "exactly proportional"),
        ({"n": 50, "earlier_round": "nowhere"}, "holds no finished round"),
        ({"n": 50, "priorities": {"sale": 2}}, "Did you mean `sales`"),
        ({"n": 50, "allocation": "neyman", "estimator": "greg"}, "needs `allocation: optimal`"),
    ],
)
def test_what_cannot_be_planned_is_refused_with_its_cause(sampling, cause):
    with pytest.raises(smallwood.InputError, match=cause):
        plan(sampling, targets={"sales": {}})


def test_the_example_of_the_manual_runs():
    (example,) = (text for language, text in blocks(ROOT / "docs" / "planning.md") if language == "python")
    names = {}
    exec(example, names)
    assert len(names["plan"]) == len(names["frame"])
