import numpy as np
import pandas as pd
import pytest

from smallwood.config import parse_config
from smallwood.estimators.merf import Merf
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.combine import combine
from smallwood.stages.fit import block_of, fit
from smallwood.survey.domains import Domains
from tests.merf.model_data import DOMAINS, draw, fitted, frame

LITERAL = {"baseline": "none", "back_transformation": "plain", "bootstrap": "two_level"}


@pytest.mark.parametrize("variant", ["naive", "modified"])
def test_the_two_level_world_resamples_scaled_domain_means_and_departures(variant):
    data, options = draw("lognormal", 0)[0], {"transformation": "log", "variant": variant, **LITERAL}
    result = fitted(data, **options)
    world, domain, rows = (
        Merf(**options).population_model(data, result),
        data.population.domain,
        data.sample.rows,
    )
    residual = pd.Series(np.log(data.sample.y) - result.arrays["fixed"][rows]).groupby(domain[rows])
    means, departures = residual.mean(), residual.obj - residual.transform("mean")
    effects = (means - means.mean()) / means.std(ddof=0) * np.sqrt(result.parameters["domain_variance"])
    errors = departures / departures.std(ddof=0) * np.sqrt(result.parameters["residual_variance"])

    levels = np.full(len(domain), 0.5)
    levels[rows] = world.respondent_levels()
    drawn = (
        np.log(world.draw(levels, np.random.default_rng(0).standard_normal(world.n_effects)))
        - result.arrays["fixed"]
    )
    level_two = (drawn[rows] - errors).groupby(domain[rows])
    np.testing.assert_allclose(level_two.std(), 0, atol=1e-9)
    np.testing.assert_allclose(
        np.abs(np.subtract.outer([*level_two.mean()], [*effects])).min(axis=1), 0, atol=1e-9
    )
    assert 15 < level_two.mean().round(6).nunique() < DOMAINS
    assert world.redraws_sample


def totals(data, options, replicates, seed):
    """The estimates and errors of the domain totals, through the stages of a round."""
    config = parse_config(
        {
            "targets": {"y": {"indicators": ["total"]}},
            "breakdowns": {"by_industry": ["industry"]},
            "estimators": [{"method": "merf", **options}],
            "bootstrap": {"replicates": replicates},
            "seed": seed,
        }
    )
    codes = pd.DataFrame({"industry": pd.Categorical(data.population.domain.astype(str))})
    block, entry = block_of({"y": data}, Domains.of(codes, config.breakdowns), config), config.estimators[0]
    result = fit(block, entry, seed)
    shard = bootstrap(block, entry, result, seed, range(replicates))
    table = combine(block, {"merf": result}, lambda _: [shard], config).estimates
    return table.dropna(subset="industry").sort_values("industry", key=pd.to_numeric)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bootstrap": "two_level"},
        {"refit_trees": None, "baseline": "ratio", "relative_size": False},
        {
            "learner": {
                "regressor": "sklearn.tree.DecisionTreeRegressor",
                "parameters": {"min_samples_leaf": 20},
            }
        },
    ],
    ids=str,
)
def test_errors_have_the_right_order_of_magnitude(options):
    data, y, _ = draw("ratio", 0)
    table = totals(data, {"learner": {"trees": 30}, **options}, 6, 1)
    errors = table["estimate"] - np.bincount(data.population.domain, y)
    assert 0.5 < np.mean(table["rmse"] ** 2) / np.mean(errors**2) < 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("ratio", {}),
        ("lognormal", {}),
        ("additive", {**LITERAL, "variant": "modified"}),
        ("lognormal", {**LITERAL, "transformation": "log", "back_transformation": "lognormal"}),
    ],
    ids=str,
)
def test_on_data_from_the_model_the_bootstrap_rmse_is_within_a_tenth_of_the_empirical(model, options):
    design, (empirical, estimated) = frame(), np.zeros((2, DOMAINS))
    for seed in range(80):
        data, y, _ = draw(model, seed, design)
        table = totals(data, options, 5, seed)
        empirical += (table["estimate"].to_numpy() - np.bincount(data.population.domain, y)) ** 2
        estimated += table["rmse"].to_numpy() ** 2
    ratio = np.sqrt(estimated / empirical).mean()
    print(f"{model}, {options}: bootstrap over empirical RMSE {ratio:.3f}")
    assert ratio == pytest.approx(1, abs=0.1)
