import json
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from statsmodels.regression.mixed_linear_model import MixedLM

from smallwood.estimators.merf import Merf
from tests.merf.model_data import draw, fitted, relative_errors, rms

LITERAL = {"baseline": "none", "back_transformation": "plain"}


def test_the_literal_fit_recovers_effects_and_variances():
    variances = []
    for seed in range(6):
        data, _, effects = draw("additive", seed)
        fit = fitted(data, **LITERAL, learner={"trees": 100})
        assert fit.parameters["converged"]
        assert np.corrcoef(fit.tables["domain_effects"]["effect"], effects)[0, 1] > 0.8
        variances.append(fit.tables["variance_components"]["variance"] / [effects.var(), 4])
    np.testing.assert_allclose(np.mean(variances, axis=0), 1, atol=0.15)


def test_the_effects_are_those_of_statsmodels_on_the_out_of_bag_residuals():
    data = draw("additive", 1)[0]
    fit, rows = fitted(data, **LITERAL), data.sample.rows
    residual = data.sample.y - fit.arrays["marginal"][rows]
    oracle = MixedLM(residual, np.ones(len(rows)), data.population.domain[rows]).fit(gtol=1e-9)
    np.testing.assert_allclose(oracle.fe_params, 0, atol=1e-4)
    components = [oracle.cov_re.item(), oracle.scale]
    np.testing.assert_allclose(fit.tables["variance_components"]["variance"], components, rtol=1e-3)
    effects = [effect.item() for effect in oracle.random_effects.values()]
    np.testing.assert_allclose(fit.tables["domain_effects"]["effect"], effects, atol=1e-3)


def test_a_linear_learner_gives_the_linear_mixed_model():
    data, _, effects = draw("additive", 0)
    x, domain = data.population.covariates.to_numpy(), data.population.domain
    rows = data.sample.rows
    y = (50 + x @ [0.3, 5] + 2 * effects[domain] + np.random.default_rng(0).normal(size=len(x)))[rows]
    learner = {"regressor": "sklearn.linear_model.LinearRegression", "folds": 20}
    fit = fitted(replace(data, sample=replace(data.sample, y=y)), **LITERAL, learner=learner, tolerance=1e-4)
    oracle = MixedLM(y, np.column_stack([np.ones(len(y)), x[rows]]), domain[rows]).fit()
    expected = oracle.fe_params[0] + x @ oracle.fe_params[1:]
    expected += np.array([effect.item() for effect in oracle.random_effects.values()])[domain]
    assert rms(fit.prediction - expected) < 0.02


@pytest.mark.parametrize("leaf_size", [5, None])
def test_the_corrected_residual_variance_is_nearer_the_truth(leaf_size):
    options = {"learner": {"trees": 60, "leaf_size": leaf_size}, "correction_refits": 2, **LITERAL}
    samples = [draw("additive", seed)[0] for seed in range(5)]
    naive, modified = (
        np.array(
            [fitted(data, variant=variant, **options).parameters["residual_variance"] for data in samples]
        )
        for variant in ("naive", "modified")
    )
    assert naive.mean() > 4
    assert rms(modified - 4) < 0.7 * rms(naive - 4)


def test_a_correction_beyond_the_naive_variance_is_reported_and_not_made(monkeypatch):
    monkeypatch.setattr("smallwood.models.merf.fitting._forest_error", lambda *_: 1e6)
    data = draw("additive", 0)[0]
    modified = fitted(data, variant="modified", **LITERAL)
    assert [finding.code for finding in modified.findings] == ["correction_too_large"]
    np.testing.assert_array_equal(modified.prediction, fitted(data, **LITERAL).prediction)


def test_domains_help_as_effects_or_as_a_covariate():
    data, y, _ = draw("ratio", 0)
    fits = {domains: fitted(data, domains=domains) for domains in ("random", "covariate", "none")}
    errors = {domains: rms(relative_errors(data, fit, y)) for domains, fit in fits.items()}
    assert errors["random"] < errors["covariate"] < errors["none"]
    assert fits["none"].tables["domain_effects"].empty
    assert "industry 39" in set(fits["covariate"].tables["partial_dependence"]["category"])
    # The bootstrap still has to know of the differences that the model leaves out.
    assert np.median(fits["none"].arrays["effect_sd"] / fits["none"].prediction) > 0.04


def test_back_transformations_follow_their_formulas():
    data = draw("lognormal", 0)[0]
    sample, options = data.sample, {"baseline": "none", "transformation": "log"}
    plain = fitted(data, back_transformation="plain", **options)
    own, effects = plain.prediction[sample.rows], plain.tables["domain_effects"]
    variance = plain.parameters["residual_variance"] + effects["standard_error"].to_numpy() ** 2
    factors = {
        "smearing": np.mean(sample.y / own),
        "lognormal": np.exp(variance / 2)[data.population.domain],
        "calibrated": (sample.weight - 1) @ sample.y / ((sample.weight - 1) @ own),
    }
    for name, factor in factors.items():
        prediction = fitted(data, back_transformation=name, **options).prediction
        np.testing.assert_allclose(prediction, factor * plain.prediction, rtol=1e-9)


def test_a_regressor_whose_refits_jitter_still_converges():
    learner = {"regressor": "sklearn.tree.DecisionTreeRegressor", "parameters": {"min_samples_leaf": 10}}
    assert fitted(draw("ratio", 0)[0], learner=learner).parameters["converged"]


def test_the_iteration_limit_is_reported():
    fit = fitted(draw("ratio", 0)[0], max_iterations=1)
    assert fit.parameters["converged"] is False
    assert [finding.code for finding in fit.findings] == ["not_converged"]


def test_a_refit_keeps_the_stored_tuning_and_makes_no_tables():
    fit = fitted(draw("lognormal", 0)[0], transformation="box_cox", variant="modified", correction_refits=1)
    stored = replace(fit, parameters=json.loads(json.dumps(fit.parameters, allow_nan=False)))
    data, y, _ = draw("lognormal", 1)
    refit = Merf(transformation="box_cox", variant="modified").fit(data, np.random.default_rng(0), stored)
    for name in ("transformation", "baseline", "relative_size", "leaf_size", "correction"):
        assert refit.parameters[name] == fit.parameters[name]
    assert not refit.tables
    assert rms(relative_errors(data, refit, y)) < 0.13


def test_smearing_implies_logs_and_is_refused_without_a_transformation():
    assert Merf(back_transformation="smearing").transformation == "log"
    with pytest.raises(ValidationError, match="needs a `transformation`"):
        Merf(back_transformation="smearing", transformation="none")
