"""Clusters, Poisson samples, calibration and supplied weights: against R, and over repeated samples."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import stdtrit

import smallwood
from smallwood import InputError
from tests.design.designs import DESIGNS, Trial, draw, over_domains, population_of, simulate
from tests.design.rounds import block_for, results, settings, without_answers
from tests.design.test_against_r import REFERENCE

INDICATORS = [
    "total",
    "mean_active",
    {"kind": "ratio", "denominator": "z"},
    {"kind": "share_above", "threshold": 200},
]
CLUSTERS = {"strata": "industry", "cluster": "enterprise"}
VARIABLES = {"variables": ["region", "staff"]}
JACKKNIFE = {"prefix": "r", "count": 28, "method": "jackknife"}


def reference(name):
    """reference/designs.R wrote the samples."""
    frame = pd.read_csv(REFERENCE / "frame.csv")
    place = frame.groupby("industry").cumcount()
    frame["enterprise"] = frame["industry"] + (place // 10).astype(str) + (place % 10 < 3).astype(str)
    survey = pd.read_csv(REFERENCE / "design_samples.csv").query("design == @name").drop(columns="design")
    cluster = pd.factorize(survey["id"].map(frame.set_index("id")["enterprise"]))[0]
    return frame, survey.assign(**{f"r{k + 1}": survey["w"] * (cluster != k) * 28 / 27 for k in range(28)})


def estimate(name, design, survey=None, estimators=("direct",), change=lambda table: table):
    frame, answers = reference(name)
    answers = answers if survey else answers.drop(columns="w")
    config = {
        "design": design,
        "survey": survey or {},
        "targets": {"y": {"indicators": INDICATORS}, "z": {}},
        "breakdowns": {"by_region": ["region"]},
        "estimators": list(estimators),
    }
    return smallwood.estimate(frame, change(answers), config).query("target == 'y'").fillna({"region": ""})


@pytest.mark.parametrize(
    ("name", "design", "survey"),
    [
        ("one_stage", CLUSTERS, {}),
        ("one_stage", CLUSTERS, {"weight": "w"}),
        ("two_stages", CLUSTERS, {}),
        ("two_stages", CLUSTERS, {"weight": "w"}),
        ("poisson", {"selection": "poisson"}, {"weight": "w"}),
        ("raked", {"strata": "industry", "calibration": VARIABLES | {"method": "raking"}}, {}),
        ("raked", {"strata": "industry", "calibration": VARIABLES}, {"calibrated_weight": "w"}),
        ("jackknife", {}, {"weight": "w", "replicate_weights": JACKKNIFE}),
        ("jackknife", {}, {"calibrated_weight": "w", "replicate_weights": JACKKNIFE}),
    ],
)
def test_estimates_and_errors_match_r(name, design, survey):
    expected = pd.read_csv(REFERENCE / "design_expected.csv").query("design == @name").fillna({"region": ""})
    both = expected.merge(estimate(name, design, survey), on=["region", "indicator"], suffixes=("_r", ""))
    assert len(both) == 16
    np.testing.assert_allclose(both["estimate"], both["estimate_r"], rtol=1e-9)
    np.testing.assert_allclose(both["rmse"], both["se"], rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "design", "survey", "message"),
    [
        ("poisson", {}, {"weight": "w"}, "Poisson"),
        ("raked", {"strata": "industry"}, {"weight": "w"}, "survey.calibrated_weight"),
        ("raked", {"strata": "industry"}, {"calibrated_weight": "w"}, "what the weights were calibrated to"),
        ("poisson", {"selection": "poisson"}, {}, "needs `survey.inclusion_probability`"),
        ("one_stage", CLUSTERS | {"strata": "region"}, {}, "several strata"),
        (
            "raked",
            {"calibration": {"variables": ["enterprise"]}},
            {},
            "no weights reproduce the totals of enterprise",
        ),
        ("raked", {"calibration": VARIABLES | {"bounds": [0.999, 1.001]}}, {}, "Widen `bounds`"),
        (
            "raked",
            {"calibration": VARIABLES | {"totals": {"region": {"north": 9}}}},
            {},
            "a total for each of",
        ),
        ("raked", {"calibration": VARIABLES | {"totals": {"staff": 20}}}, {}, "no positive weight"),
        (
            "raked",
            {"calibration": VARIABLES | {"method": "raking", "totals": {"staff": -5}}},
            {},
            "no raking factors",
        ),
    ],
)
def test_a_design_that_is_unclear_or_impossible_is_refused(name, design, survey, message):
    with pytest.raises(InputError, match=message):
        estimate(name, design, survey)


@pytest.mark.parametrize("method", ["final", "eblup", "fay_herriot"])
def test_a_model_refuses_clusters_by_name(method):
    with pytest.raises(InputError, match=f"{method} take units to be drawn singly.*design.cluster"):
        estimate("one_stage", CLUSTERS, estimators=["direct", method])


def test_replicate_weights_show_their_clusters():
    rows = estimate("jackknife", {}, {"weight": "w", "replicate_weights": JACKKNIFE})
    frame, survey = reference("jackknife")
    clusters = frame[frame["id"].isin(survey["id"])].groupby("region")["enterprise"].nunique()
    totals = rows.query("indicator == 'total'").set_index("region").loc[clusters.index]
    np.testing.assert_allclose(
        (totals["upper"] - totals["estimate"]) / totals["rmse"], stdtrit(clusters - 1, 0.975)
    )


def test_calibrated_weights_on_another_scale_are_refused():
    with pytest.raises(InputError, match="calibrated weights add up to 180 for 700"):
        estimate(
            "raked",
            {"calibration": VARIABLES},
            {"calibrated_weight": "w"},
            change=lambda table: table.assign(w=1),
        )


def test_a_respondent_needs_its_calibrated_weight():
    with pytest.raises(InputError, match="no positive weight"):
        estimate(
            "raked",
            {"calibration": VARIABLES},
            {"calibrated_weight": "w"},
            change=lambda table: table.assign(w=table["w"].shift()),
        )


@pytest.mark.parametrize("method", ["linear", "raking", "logit"])
def test_calibration_gives_all_targets_one_set_of_weights(population, sample, method):
    sample = without_answers(without_answers(sample, sample.index[::5]), sample.index[::3], ["wages"])
    bounds = {"bounds": [0.5, 2]} if method == "logit" else {}
    design = {"calibration": {"variables": ["industry", ["region", "x"]], "method": method, **bounds}}
    data = block_for(
        population, sample, settings(design=design, targets={"y": {"covariates": ["x"]}, "wages": {}})
    ).data
    units = data["y"].weighted
    np.testing.assert_array_equal(units.weight, data["wages"].weighted.weight)
    weighted = population.iloc[units.rows].assign(
        weight=units.weight, x=lambda each: each["x"] * units.weight
    )
    np.testing.assert_allclose(weighted.groupby("region")["x"].sum(), population.groupby("region")["x"].sum())
    np.testing.assert_allclose(
        weighted.groupby("industry")["weight"].sum(), population.groupby("industry").size()
    )
    assert (weighted.query("band == 'large'")["weight"] == 1).all()


def test_equal_weights_that_miss_the_count_get_the_error_of_a_random_size(population):
    sample = population[np.random.default_rng(3).random(1200) < 0.1].assign(design_weight=10.0)
    table = results(population, sample, settings(design={"strata": []}))
    assert len(sample) != 120
    assert table["rmse"]["overall"] == pytest.approx(np.sqrt(90 * (sample["y"] ** 2).sum()))


def test_probabilities_that_follow_a_covariate_and_add_up_show_a_fixed_size():
    population = (
        population_of(300, 2).drop(columns="region").assign(x=lambda units: np.sqrt(units["x"]), id="")
    )
    selected = draw(population.assign(x=population["x"] ** 2), "unequal", False, np.random.default_rng(1))
    sample = population.iloc[selected["unit"]].assign(design_weight=selected["design_weight"].to_numpy())
    options = settings(design={"strata": ["band"]}, target={"covariates": ["x"]}, breakdowns={})
    assert block_for(population.astype({"band": str}), sample, options).data["y"].weighted.design.fixed_size


@pytest.mark.parametrize("design", DESIGNS)
def test_errors_are_honest_over_repeated_samples(design):
    """The quick version of benchmarks/designs.py: 600 estimates measure a variance to within 6%."""
    indicators = ["total", {"kind": "share_above", "threshold": 130}]
    table = over_domains(
        simulate(population_of(16_000, 100), design, True, ["direct", "greg"], 6, indicators)
    )
    assert table["variance_ratio"].between(0.8, 1.2).all(), table
    assert (table["coverage"] > 0.91).all(), table


@pytest.mark.parametrize("design", ["stratified", "poisson", "two_stages", "raked", "supplied_calibrated"])
def test_replicate_weights_give_the_variance_of_the_formulas(design):
    population, rng = population_of(500, 3), np.random.default_rng(1)
    block = Trial(population, design, ["direct"], ["total"]).block(True, rng)
    units = block.data["y"].weighted
    totals = [
        block.domains.sum(weight * units.y, units.rows) for weight in units.design.replicate_weights(600, rng)
    ]
    np.testing.assert_allclose(
        np.std(totals, axis=0), np.sqrt(units.design.variance(units.y, block.domains)), rtol=0.1
    )
