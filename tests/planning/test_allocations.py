from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smallwood.config.sampling import Sampling
from smallwood.errors import InputError
from smallwood.survey.planning.plan import Plan, allocate
from tests.study.helpers import firms

ESTONIA = Path(__file__).parents[3] / "shared" / "populations" / "estonia-small-firms.parquet"


def plan_of(units, **sampling):
    return Plan.of(units, units, Sampling(**sampling))


def counts(units, plan, column="industry"):
    return units.iloc[plan.draw(1, 0)[0]][column].value_counts().to_dict()


@pytest.mark.parametrize("seed", range(20))
def test_allocation_is_exact_bounded_and_monotone(seed):
    rng = np.random.default_rng(seed)
    most = rng.integers(1, 40, 8)
    least, shares = np.minimum(2, most), most * rng.choice([0, 1, 1, 5, 30], 8)
    sizes = np.arange(least.sum(), most.sum() + 1)
    allocations = np.array([allocate(n, shares, least, most) for n in sizes])
    assert (allocations.sum(axis=1) == sizes).all()
    assert (np.diff(allocations, axis=0) >= 0).all()
    assert (allocations[0] == least).all() and (allocations[-1] == most).all()


def test_neyman_follows_count_times_standard_deviation():
    units = pd.DataFrame({"h": np.repeat(["a", "b"], 1000), "x": np.tile([-1.0, 1.0], 1000)})
    units.loc[units["h"] == "b", "x"] *= 3
    assert counts(units, plan_of(units, n=100, strata=["h"], allocation="neyman", size="x"), "h") == {
        "a": 25,
        "b": 75,
    }
    assert counts(units, plan_of(units, n=100, strata=["h"]), "h") == {"a": 50, "b": 50}


def test_standard_trial_has_its_published_design():
    if not ESTONIA.exists():
        pytest.skip("the real populations are not beside this checkout")
    units, strata = pd.read_parquet(ESTONIA), ["division", "size_class"]
    facts = plan_of(units, n=5000, strata=strata, allocation="neyman", size="turnover_2017q1").facts()
    assert (facts["n"], facts["strata"], facts["strata_with_two"], facts["largest_weight"]) == (
        5000,
        265,
        124,
        266,
    )
    assert 1450 < facts["take_all_units"] < 1550


def test_units_are_selected_with_their_design_probabilities():
    units = firms(60)
    plan = plan_of(units, n=25, strata=["industry"], take_all={"size": 60})
    selected = np.bincount(np.concatenate([plan.draw(1, sample)[0] for sample in range(2000)]), minlength=60)
    expected = plan.probabilities
    assert (np.abs(selected / 2000 - expected) <= 4 * np.sqrt(expected * (1 - expected) / 2000)).all()
    assert (units["size"] >= 60).any() and (selected[units["size"] >= 60] == 2000).all()


def test_given_allocation_is_drawn_and_can_be_scaled():
    units, wanted = firms(), {"01": 10, "02": 20, "47.10": 4, "NA": 3}
    given = [{"stratum": [code], "n": n} for code, n in wanted.items()]
    design = {"strata": ["industry"], "allocation": "given", "given": given}
    assert counts(units, plan_of(units, **design)) == wanted
    assert counts(units, plan_of(units, n=74, **design)) == {code: 2 * n for code, n in wanted.items()}


def test_faults_of_a_given_allocation_are_listed_together():
    given = [{"stratum": [code], "n": n} for code, n in [("01", 999), ("02", 2), ("02", 3), ("47.1", 2)]]
    with pytest.raises(InputError, match=r"(?s)twice.*'02'.*not have.*'47.1'.*lacks.*'NA'.*more units.*'01'"):
        plan_of(firms(), strata=["industry"], allocation="given", given=given)


@pytest.mark.parametrize(("n", "cause"), [(7, "need 8"), (401, "larger than the 400")])
def test_impossible_sizes_are_refused(n, cause):
    with pytest.raises(InputError, match=cause):
        plan_of(firms(), n=n, strata=["industry"])


def test_response_rises_with_size():
    units = firms(20_000)
    rows, responds = plan_of(units, n=20_000, nonresponse={"size": "size"}).draw(1, 0)
    rates = pd.Series(responds).groupby(pd.qcut(units["size"].to_numpy()[rows], 3, labels=False)).mean()
    assert rates.tolist() == pytest.approx([0.65, 0.75, 0.85], abs=0.02)


def test_relabelling_and_rescaling_leave_the_sample_alone():
    units = firms()
    other = units.assign(
        industry=units["industry"].map({"01": "z", "02": "y", "47.10": "x", "NA": "a"}),
        size=units["size"] * 1024,
    )
    design = {"n": 80, "strata": ["industry"], "allocation": "neyman", "size": "size"}
    assert np.array_equal(plan_of(units, **design).draw(3, 5)[0], plan_of(other, **design).draw(3, 5)[0])
