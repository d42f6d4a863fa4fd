"""The Fay-Herriot model against R's sae package, and against populations that follow it."""

import numpy as np
import pandas as pd
import pytest

import smallwood
from smallwood import InputError
from tests.design.rounds import firms, oracle, results, sample_of, settings


def test_the_milk_data_match_sae():
    milk, expected = oracle("milk"), oracle("milk_fh")
    result = smallwood.fay_herriot(milk, "yi", "v", categorical=["MajorArea"])
    # sae stops iterating at a relative change of 1e-4.
    assert result.effect_variance == pytest.approx(0.01855033476, rel=1e-4)
    np.testing.assert_allclose(result.estimates["estimate"], expected["eblup"], rtol=1e-5)
    np.testing.assert_allclose(result.estimates["mse"], expected["mse"], rtol=1e-4)


def areas(rng, count=30):
    table = pd.DataFrame({"x": np.linspace(0, 3, count), "n": np.resize([2, 5, 20], count)})
    table["truth"] = 1 + 2 * table["x"] + rng.normal(0, 1, count)
    table["v"] = 4 / table["n"]
    return table.assign(y=table["truth"] + rng.normal(0, np.sqrt(table["v"])))


def test_equal_variances_have_a_closed_form():
    table = areas(np.random.default_rng(1)).assign(v=0.5)
    line = np.polyval(np.polyfit(table["x"], table["y"], 1), table["x"])
    total = ((table["y"] - line) ** 2).sum() / 28
    result = smallwood.fay_herriot(table, "y", "v", "x")
    assert result.effect_variance == pytest.approx(total - 0.5)
    np.testing.assert_allclose(result.estimates["estimate"], table["y"] - 0.5 / total * (table["y"] - line))


def test_the_mse_is_that_of_repeated_samples_also_without_a_direct_estimate():
    rng = np.random.default_rng(1)
    squares, stated = [], []
    for _ in range(100):
        table = areas(rng)
        table.loc[::4, "y"] = np.nan
        estimates = smallwood.fay_herriot(table, "y", "v", ["x"]).estimates
        squares.append((estimates["estimate"] - table["truth"]) ** 2)
        stated.append(estimates["mse"])
    for rows in (table["y"].isna(), table["y"].notna()):
        assert np.mean(stated, axis=0)[rows].mean() == pytest.approx(
            np.mean(squares, axis=0)[rows].mean(), rel=0.15
        )


def test_smoothing_recovers_a_variance_function_and_fills_its_gaps():
    table = areas(np.random.default_rng(1))
    gappy = table.assign(v=table["v"].mask(table.index < 2, 0))
    result = smallwood.fay_herriot(gappy, "y", "v", smooth_by=["n"])
    np.testing.assert_allclose(result.estimates["variance"], table["v"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"v": 0}, "empty or zero"),
        ({"v": -1}, "negative"),
        ({"x": np.nan}, "x: 30"),
        ({"y": "a"}, "not finite"),
    ],
)
def test_a_faulty_table_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        smallwood.fay_herriot(areas(np.random.default_rng(1)).assign(**change), "y", "v", ["x"])


def test_a_round_beats_the_ratio_estimator_and_knows_its_error():
    errors, stated = {"fay_herriot": [], "ratio": []}, []
    for seed in range(8):
        population, rng = firms(3000, seed), np.random.default_rng(seed)
        industry = rng.integers(0, 30, 3000)
        population["industry"] = industry.astype(str)
        population["y"] *= rng.normal(1, 0.06, 30)[industry]
        truth = population.groupby("industry")["y"].sum()
        for name, each in errors.items():
            table = results(population, sample_of(population, seed, 3), settings({"name": name})).loc[
                truth.index
            ]
            each.extend(table["estimate"] / truth - 1)
            if name == "fay_herriot":
                stated.extend(table["rmse"] / truth)
    rmse = {name: np.sqrt(np.mean(np.square(each))) for name, each in errors.items()}
    assert rmse["fay_herriot"] < 0.7 * rmse["ratio"]
    assert np.sqrt(np.mean(np.square(stated))) == pytest.approx(rmse["fay_herriot"], rel=0.2)
