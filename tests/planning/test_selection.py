"""Rotation, rest, separation and top-up, against their nominal probabilities and overlaps."""

import numpy as np
import pandas as pd
import pytest

from smallwood.config.sampling import Sampling
from smallwood.survey.planning.plan import Plan
from smallwood.survey.planning.selection import aligned, select, topped_up

REST = {"size": "size", "below": 1, "after": 2, "rounds": 2}


def plan_of(stratum, counts):
    names = np.array([f"s{number}" for number in range(len(counts))], dtype=object)
    return Plan(np.asarray(stratum), np.array(counts), np.ones(len(stratum)), names, [], {})


def copies(stratum, counts, times):
    """Many independent copies of a small design, as one plan."""
    return plan_of((np.arange(times)[:, None] * len(counts) + stratum).ravel(), np.tile(counts, times))


def test_the_stated_share_rotates_in_each_stratum_but_the_take_all_one():
    plan = plan_of(np.repeat([0, 1, 2], [50_000, 4000, 100]), [1000, 2000, 100])
    numbers = np.random.default_rng(0).random(len(plan.stratum))
    sampling = Sampling(n=1, rotation=0.25, start=0.99)
    selections = [select(plan, numbers, sampling)]
    for _ in range(2):
        selections.append(select(plan, numbers, sampling, selections[-1]))
    for lag in (1, 2):
        both = selections[0]["selected"] & selections[lag]["selected"]
        kept = np.bincount(plan.stratum, both) / plan.sample_counts
        assert kept == pytest.approx([1 - lag / 4, 1 - lag / 4, 1], abs=0.05)


def test_small_units_rest_and_large_ones_do_not():
    plan = plan_of(np.repeat([0, 1], [2000, 200]), [100, 100])
    numbers = np.random.default_rng(0).random(2200)
    selections = [None]
    for _ in range(9):
        selections.append(
            select(plan, numbers, Sampling(n=1, rest=REST), selections[-1], (), plan.stratum == 0)
        )
    histories = np.array([each["selected"] for each in selections[1:]]).T
    small = {"".join(map(str, row.astype(int))) for row in histories[:2000]}
    assert small == {"000000000", "110011001", "001100110"}
    assert (histories[2000:] == histories[2000:, :1]).all()


def test_three_surveys_with_other_strata_keep_apart_as_they_rotate():
    rng = np.random.default_rng(0)
    plans = [plan_of(rng.integers(0, 2, 4000), counts) for counts in [(50, 400), (300, 80), (200, 200)]]
    numbers = rng.random(4000)
    latest = {}
    for _ in range(4):
        for name, plan in enumerate(plans):
            others = [selection for other, selection in latest.items() if other != name]
            latest[name] = select(plan, numbers, Sampling(n=1, rotation=0.2), latest.get(name), others)
        assert sum(selection["selected"].astype(int) for selection in latest.values()).max() == 1


def test_probabilities_hold_under_rotation_rest_separation_and_changing_strata():
    times = 6000
    rng = np.random.default_rng(0)
    numbers = rng.random(12 * times)
    other = select(copies(np.arange(12) % 2, [1, 4], times), numbers, Sampling(n=1))
    small = np.tile(np.arange(12) < 9, times)
    selection = None
    for cut in [8, 8, 5, 9, 6]:
        plan = copies(np.arange(12) >= cut, [3, 2], times)
        selection = select(plan, numbers, Sampling(n=1, rotation=0.3, rest=REST), selection, [other], small)
        chosen = selection["selected"].to_numpy().reshape(times, 12)
        assert chosen.mean(axis=0) == pytest.approx(plan.probabilities[:12], abs=0.025)
        assert np.mean(chosen[:, 0] & chosen[:, 4]) == pytest.approx(3 * 2 / (cut * (cut - 1)), abs=0.02)


def test_a_top_up_keeps_the_survivors_and_samples_the_births():
    rng = np.random.default_rng(0)
    numbers = rng.random(3000)
    size = (np.arange(3000) % 10 == 0).astype(int)
    first = select(plan_of(size[:2500], [90, 125]), numbers[:2500], Sampling(n=1))
    alive = np.arange(200, 3000)
    previous = aligned(first, np.where(alive < 2500, alive, -1))
    plan = topped_up(plan_of(size[alive], [126, 140]), previous, 2, pd.DataFrame(index=alive))
    second = select(plan, numbers[alive], Sampling(n=1), previous)
    assert second["selected"][:2300].tolist() == first["selected"][200:].tolist()
    births = second[2300:].groupby("planned_stratum", observed=True)["selected"].agg(["size", "sum"])
    assert births.loc["births 1 / about 1 in 2"].tolist() == [50, 25]
    assert births.loc["births 1 / about 1 in 32"].tolist() == pytest.approx([450, 22.5], abs=0.5)
    assert (second["selected"] / second["inclusion_probability"]).sum() == pytest.approx(2800)
