"""Take-none strata, empty strata, supplied weights and the size measure."""

import numpy as np
import pytest

from smallwood import InputError
from smallwood.config import parse_config
from smallwood.stages.combining.rows import data_flags
from smallwood.survey.redraw import redraw
from tests.design.rounds import block_for, codes_of, fitted_round, in_stratum, results, settings, table_of

CUT_OFF = {"take_none": [{"band": "small"}]}


def test_an_undeclared_empty_stratum_stops_the_round(population, sample):
    with pytest.raises(InputError, match=r"no selected unit: b / small.*design\.take_none"):
        block_for(population, sample.drop(in_stratum(sample, "b", "small")), settings())


def test_a_take_none_stratum_with_selected_units_stops_the_round(population, sample):
    with pytest.raises(InputError, match="hold 60 of the selected units"):
        block_for(population, sample, settings(design=CUT_OFF))


def test_take_none_names_stratum_columns():
    with pytest.raises(InputError, match="region"):
        parse_config(settings(design={"take_none": [{"region": "north"}]}))


def test_take_none_needs_a_size_measure(population, sample):
    with pytest.raises(InputError, match="size measure"):
        block_for(
            population, sample.query("band != 'small'"), settings("direct", CUT_OFF, {"covariates": []})
        )


def test_take_none_strata_are_estimated_flagged_and_reported(population, sample, estimator):
    block, fitted = fitted_round(population, sample.query("band != 'small'"), settings(estimator, CUT_OFF))
    data, table = block.data["y"], table_of(block, fitted.estimates["y", "total"])
    truth = population.groupby("band")["y"].sum()
    assert table["estimate"]["small"] == pytest.approx(truth["small"], rel=0.15)
    assert table["estimate"]["overall"] == pytest.approx(table["estimate"][truth.index].sum())
    assert set(table.index[~data_flags(data, block.domains)["take_none"]]) == {"medium", "large"}
    share = data.tables["imputation"].set_index("reason")["share"]["take_none"]
    assert share == pytest.approx(truth["small"] / truth.sum(), rel=0.2)
    assert not (population["band"][data.sample.rows] == "small").any()


def with_weights(population, sample, factor=1.0):
    def counts(table):
        return table.groupby(["industry", "band"])["id"].transform("size")

    weight = counts(population)[sample.index] / counts(sample)
    return sample.assign(design_weight=weight.where(weight == 1, weight * factor))


def test_supplied_weights_equal_to_the_counts_change_nothing(population, sample, estimator):
    own, supplied = (
        results(population, each, settings(estimator)) for each in (sample, with_weights(population, sample))
    )
    np.testing.assert_allclose(supplied[["estimate", "rmse"]], own[["estimate", "rmse"]], rtol=1e-12)


def test_slightly_different_weights_are_used_with_a_warning(population, sample):
    sample = with_weights(population, sample, 1.05)
    block, fitted = fitted_round(population, sample, settings())
    assert fitted.estimates["y", "total"].estimate[0] == pytest.approx(sample["design_weight"] @ sample["y"])
    assert "weights_and_frame" in codes_of(block.data["y"].findings)


@pytest.mark.parametrize("factor", [0.5, 2])
def test_weights_of_another_frame_stop_the_round(population, sample, factor):
    with pytest.raises(InputError, match="design weights add up to"):
        block_for(population, with_weights(population, sample, factor), settings())


def test_the_variance_under_unequal_probabilities_matches_repeated_samples(population):
    """Systematic sampling in random order, with probabilities that grow with size and some of 1."""
    rng, chance = np.random.default_rng(1), np.minimum(population["x"] ** 0.7 / 300, 1)
    chance[chance < 1] *= np.round(chance[chance < 1].sum()) / chance[chance < 1].sum()
    weighted = (population["y"] / chance).to_numpy()
    options, totals, variances = (
        settings(design={"strata": [], "selection": "fixed_size"}, target={"covariates": []}),
        [],
        [],
    )
    for repeat in range(3000):
        order = rng.permutation(len(population))
        rows = np.sort(
            order[np.diff(np.floor(rng.random() + np.append(0, chance.to_numpy()[order].cumsum()))) > 0]
        )
        totals.append(weighted[rows].sum())
        if repeat < 25:
            sample = population.iloc[rows].assign(design_weight=1 / chance)
            variances.append(results(population, sample, options)["rmse"]["overall"] ** 2)
    assert np.sqrt(np.mean(variances)) == pytest.approx(np.std(totals), rel=0.06)


def test_the_size_measure_is_the_best_predictor_despite_outliers(population, sample):
    sample.loc[sample.index[:3], "y"] *= 1000
    population.loc[sample.index[:3], "staff"] *= 1000
    data = block_for(population, sample, settings(target={"covariates": ["staff", "region", "x"]})).data["y"]
    assert data.population.size_name == "x"
    assert data.tables["size"].query("chosen")["covariate"].tolist() == ["x"]


@pytest.mark.parametrize("covariates", [[], ["region"], ["inverse"]])
def test_without_a_size_measure_every_estimator_works(population, sample, estimator, covariates):
    population["inverse"] = 1 / population["x"]
    sample.loc[sample.index[::9], "y"] = np.nan
    block, fitted = fitted_round(population, sample, settings(estimator, target={"covariates": covariates}))
    total = fitted.estimates["y", "total"]
    assert block.data["y"].population.size_name is None
    assert abs(total.estimate[0] - population["y"].sum()) < 3 * total.rmse[0] < 0.3 * total.estimate[0]


def test_gaps_in_the_size_measure_are_filled_from_a_close_covariate(population, sample):
    truth = population["x"].copy()
    population["half"] = truth / 2
    population.loc[::7, "x"] = np.nan
    population.loc[0, ["half", "staff"]] = np.nan
    target = {"covariates": ["staff", "half"], "size": "x"}
    size = block_for(population, sample, settings(target=target)).data["y"].population.size
    np.testing.assert_allclose(size[1:], truth[1:])
    assert (
        size[0] == population["x"][in_stratum(population, *population.loc[0, ["industry", "band"]])].median()
    )


def test_a_size_measure_must_hold_numbers(population, sample):
    with pytest.raises(InputError, match="region holds no numbers"):
        block_for(population, sample, settings(target={"size": "region"}))


def test_a_redrawn_sample_follows_the_design(population, sample):
    lost = in_stratum(sample, "a", "large")[0]
    sample.loc[lost, "y"] = np.nan
    data, y = block_for(population, sample, settings()).data["y"], population["y"].to_numpy()
    stratum, rng = data.population.stratum, np.random.default_rng(1)
    drawn = [redraw(data, y, rng, active=y > 50).sample for _ in range(400)]
    np.testing.assert_array_equal(np.bincount(drawn[0].stratum), np.bincount(stratum[data.sample.rows]))
    np.testing.assert_allclose(np.bincount(drawn[0].stratum, drawn[0].weight), np.bincount(stratum))
    np.testing.assert_array_equal(drawn[0].active, drawn[0].y > 50)
    times = np.bincount(np.concatenate([each.rows for each in drawn]), minlength=len(y))
    assert set(np.flatnonzero(times == 400)) == set(sample.query("band == 'large'").index) - {lost}
    assert np.flatnonzero(times == 0).tolist() == [lost]
