"""Indicators other than totals, and all errors against repeated samples."""

import numpy as np
import pytest

from tests.design.rounds import firms, fitted_round, results, sample_of, settings, table_of, without_answers

INDICATORS = {
    "total": "total",
    "mean_active": "mean_active",
    "quantile_0.5": {"kind": "quantile", "p": 0.5},
    "share_below_150": {"kind": "share_below", "threshold": 150},
    "gini": "gini",
    "ratio_wages": {"kind": "ratio", "denominator": "wages"},
}


def options(estimator="direct"):
    targets = {
        "y": {"covariates": ["x"], "indicators": list(INDICATORS.values())},
        "wages": {"covariates": ["x"]},
    }
    return settings(estimator, targets=targets, survey={"status": "status"})


def with_deaths(population):
    population["status"] = np.where(np.arange(len(population)) % 10, "respondent", "inactive")
    population.loc[population["status"] == "inactive", ["y", "wages"]] = 0.0
    return population


def true_values(population):
    y = population.query("status != 'inactive'")["y"].to_numpy()
    gini = np.abs(y[:, None] - y).mean() / (2 * y.mean())
    median = np.quantile(y, 0.5, method="inverted_cdf")
    values = [y.sum(), y.mean(), median, (y < 150).mean(), gini, y.sum() / population["wages"].sum()]
    return dict(zip(INDICATORS, values, strict=True))


def test_a_census_gives_the_true_values_of_the_active_units(population):
    _, fitted = fitted_round(with_deaths(population), population, options())
    for name, truth in true_values(population).items():
        assert fitted.estimates["y", name].estimate[0] == pytest.approx(truth, rel=1e-12)
        assert not fitted.estimates["y", name].rmse.any()


def test_model_assisted_estimators_leave_distributions_null(population):
    block, fitted = fitted_round(with_deaths(population), sample_of(population), options("greg"))
    table = table_of(block, fitted.estimates["y", "gini"])
    assert table["estimate"].isna().all()
    assert all(flags == {"unsupported"} for flags in table["flags"])


@pytest.mark.parametrize("indicator", list(INDICATORS)[1:])
def test_a_domain_of_inactive_units_is_undefined(population, indicator):
    population = with_deaths(population)
    population.loc[population["status"] == "inactive", "region"] = "gone"
    row = results(population, sample_of(population), options(), indicator=indicator).loc["gone"]
    assert np.isnan(row["estimate"])
    assert "undefined" in row["flags"]


@pytest.mark.slow
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("estimator", ["direct", "greg"])
def test_errors_match_the_spread_over_samples(estimator, missing):
    """With `missing`, that share leaves out each answer, and twice that share returns no form."""
    population, rng, runs = with_deaths(firms(3000)), np.random.default_rng(1), []
    for seed in range(300):
        sample = sample_of(population, seed, per_stratum=80)
        active = sample.index[sample["status"] == "respondent"]
        silent = active[rng.random(len(active)) < 2 * missing]
        sample = without_answers(sample, silent, ["y", "wages"])
        sample.loc[silent, "status"] = "nonrespondent"
        for target in ("y", "wages"):
            sample = without_answers(sample, active[rng.random(len(active)) < missing], [target])
        block, fitted = fitted_round(population, sample, options(estimator))
        runs.append({name: table_of(block, fitted.estimates["y", name]) for name in INDICATORS})
    for domain, part in {"overall": population, "north": population.query("region == 'north'")}.items():
        for name, truth in true_values(part).items():
            estimate, rmse = np.array([run[name].loc[domain, ["estimate", "rmse"]] for run in runs], float).T
            if "unsupported" not in runs[0][name]["flags"][domain]:
                ratio = np.sqrt(np.mean(rmse**2) / np.mean((estimate - truth) ** 2))
                assert 0.87 < ratio < (1.3 if missing else 1.15), (domain, name)
