from dataclasses import replace

import numpy as np
import pytest

from smallwood.study.burden import needed_sizes
from smallwood.study.performance import Draws, Performance, ranks


def draws_of(estimate, rmse, n_sample=5.0):
    rmse = np.broadcast_to(rmse, estimate.shape)
    n_sample, unflagged = np.broadcast_to(n_sample, estimate.shape), np.zeros(estimate.shape, bool)
    return Draws(
        estimate, rmse, estimate - 1.96 * rmse, estimate + 1.96 * rmse, n_sample, unflagged, len(estimate)
    )


def test_measures_match_a_calculation_by_hand():
    draws = draws_of(np.array([[9.0], [10], [14], [np.nan]]), np.array([[1.0], [np.nan], [1], [np.nan]]))
    row = Performance(draws, np.array([10.0]), np.array([50])).by_domain().iloc[0]
    expected = {
        "bias": 1,
        "relative_bias": 0.1,
        "variance": 7,
        "mse": 17 / 3,
        "rrmse": np.sqrt(17 / 3) / 10,
        "estimated_mse_bias": 3 / 17 - 1,
        "coverage": 0.5,
        "truth_above": 0,
        "truth_below": 0.5,
        "interval_score": (3.92 + 40 * 2.04 / 2) / 10,
        "null_estimates": 1,
        "intervals": 2,
        "null_intervals": 2,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_estimators_within_their_monte_carlo_error_share_a_rank():
    rng = np.random.default_rng(2)
    noise = rng.normal(size=(200, 10))
    errors = {"a": noise, "b": noise[::-1], "c": 1.01 * noise, "d": 2 * noise}
    rrmse = {
        name: Performance(draws_of(100 + error, 1.0), np.full(10, 100.0), np.full(10, 50)).measures["rrmse"]
        for name, error in errors.items()
    }
    result = ranks(rrmse)
    assert result["a"] == {"rank": 1, "tied_with": "b"}
    assert result["c"] == {"rank": 2, "tied_with": "b"}
    assert result["d"] == {"rank": 4, "tied_with": ""}


def test_monte_carlo_errors_match_normal_theory():
    samples, truth = 2000, np.full(40, 100.0)
    draws = draws_of(np.random.default_rng(1).normal(100, 5, (samples, 40)), 5.0)
    means = Performance(draws, truth, np.full(40, 50)).by_domain().mean()
    assert means["bias_mce"] == pytest.approx(5 / np.sqrt(samples), rel=0.05)
    assert means["rrmse_mce"] == pytest.approx(0.05 / np.sqrt(2 * samples), rel=0.05)
    assert means["coverage_mce"] == pytest.approx(np.sqrt(0.95 * 0.05 / samples), rel=0.05)
    assert (means["coverage"], means["rmse_ratio"]) == pytest.approx((0.95, 1), abs=0.01)


def test_coverage_leaves_out_enumerated_domains_and_splits_by_sample_size():
    # The domains have 30, 10, 20 and all 50 of their units in the sample. Only the second is missed.
    draws = draws_of(
        np.tile([10.0, 99, 10, 10], (6, 1)), np.array([1.0, 1, 1, 0]), np.array([30.0, 10, 20, 50])
    )
    flagged = np.zeros((6, 4), bool)
    flagged[:2, 1] = True
    summary = Performance(replace(draws, disagrees=flagged), np.full(4, 10.0), np.full(4, 50)).over(
        np.arange(4), 0
    )
    assert (summary["coverage"], summary["enumerated_domains"]) == (pytest.approx(2 / 3), 1)
    assert [summary[f"coverage_{third}"] for third in ["small", "middle", "large"]] == [0, 1, 1]
    assert summary["disagrees_with_direct"] == pytest.approx(1 / 3)


def test_samples_without_a_bootstrap_count_for_accuracy_but_not_for_coverage():
    draws = draws_of(np.array([[11.0], [9], [17], [3]]), np.array([[2.0], [2], [np.nan], [np.nan]]))
    summary = Performance(replace(draws, with_error=2), np.array([10.0]), np.array([50])).over(
        np.arange(1), 0
    )
    assert (summary["median_rrmse"], summary["median_rmse_ratio"]) == pytest.approx((0.5, 0.4))
    assert (summary["coverage"], summary["null_interval_share"]) == (1, 0)


def test_a_true_zero_has_no_rrmse_and_is_counted():
    summary = Performance(
        draws_of(np.array([[1.0, 11], [1, 9]]), 1.0), np.array([0.0, 10]), np.full(2, 50)
    ).over(np.arange(2), 1)
    assert (summary["mean_rrmse"], summary["domains_without_rrmse"]) == (pytest.approx(0.1), 1)


def test_needed_size_is_interpolated_and_never_extrapolated():
    sizes = np.array([100.0, 400, 1600])
    curves = [
        1 / np.sqrt(sizes),
        [0.01, 0.01, 0.01],
        [0.9, 0.8, 0.7],
        [0.01, 0.08, 0.02],
        [np.nan, 0.01, 0.01],
        [0.5, 0.5, 0],
    ]
    assert needed_sizes(sizes, np.array(curves), np.full(6, 0.04)).tolist() == [
        625,
        100,
        np.inf,
        800,
        400,
        1600,
    ]
