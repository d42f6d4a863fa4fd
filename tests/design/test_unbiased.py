"""`rfre_unbiased` over every sample and every training split of a tiny population."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from smallwood.estimators import rfre_unbiased
from smallwood.estimators.rfre_unbiased import RfreUnbiased, combine_splits
from smallwood.forest.bags import draw_seeds
from smallwood.models.learners import bagged
from smallwood.survey.splits import Splits
from tests.design.rounds import block_for, settings

POPULATION = pd.DataFrame(
    {
        "id": list("abcdefghijk"),
        "industry": "a",
        "band": ["small"] * 5 + ["medium"] * 4 + ["large"] * 2,
        "region": ["north", "south"] * 5 + ["north"],
        "x": [1, 2, 4, 3, 9, 12, 30, 17, 21, 80, 95],
        "staff": [2, 1, 9, 1, 3, 20, 8, 15, 11, 60, 40],
        "y": [3, 0, 14, 2, 5, 41, 22, 19, 35, 90, 160],
    }
)
SAMPLES = [[*a, *b, 9, 10] for a, b in product(combinations(range(5), 4), combinations(range(5, 9), 3))]
# Two of the first stratum's four and one of the second's three. Take-all units are always trained on.
SPLITS = [np.isin(range(7), [*a, b]) for a, b in product(combinations(range(4), 2), range(4, 7))]


@pytest.fixture(scope="module")
def enumeration():
    """T_k and V_k by sample, split and cell, the estimator's own T and V by sample, and the truth."""
    estimator = RfreUnbiased(learner={"leaf_size": 1})
    splits, fits, sizes = [], [], set()

    def recording(totals, variances):
        splits.append((totals[: len(SPLITS)], variances[: len(SPLITS)]))
        return combine_splits(totals, variances)

    with pytest.MonkeyPatch.context() as patch:
        # The estimator needs two independent halves, so each is the full list.
        patch.setattr(Splits, "training_sets", lambda *_: 2 * SPLITS)
        patch.setattr(rfre_unbiased, "combine_splits", recording)
        # A tree breaks ties at random. With one seed for all, it is a function of its training set alone.
        patch.setattr(bagged, "draw_seeds", lambda trees, _: draw_seeds(trees, np.random.default_rng(0)))
        for rows in SAMPLES:
            block = block_for(POPULATION, POPULATION.loc[rows], settings())
            fits.append(estimator.fit_block(block, seed=1)["y"].arrays)
            sizes.add(block.data["y"].population.size_name)
    assert len(sizes) > 1, "the size measure should depend on the sample, or its leak could not show"
    totals, variances = np.array(splits).transpose(1, 0, 2, 3)
    return totals, variances, fits, block.domains.sum(POPULATION["y"].to_numpy(float))


def assert_unbiased(combined, truth):
    totals = np.array([each["total"] for each in combined])
    np.testing.assert_allclose(totals.mean(axis=0), truth, rtol=1e-11)
    estimated = np.mean([each["unbiased_variance"] for each in combined], axis=0)
    np.testing.assert_allclose(estimated, ((totals - truth) ** 2).mean(axis=0), rtol=1e-10)
    assert estimated[0] > 1


def test_all_splits_together_are_unbiased(enumeration):
    *_, fits, truth = enumeration
    assert_unbiased(fits, truth)


@pytest.mark.parametrize("count", [1, 2])
def test_a_few_splits_are_unbiased(enumeration, count):
    totals, variances, _, truth = enumeration
    choices = [list(choice) for choice in product(range(len(SPLITS)), repeat=count)]
    pairs = product(zip(totals, variances, strict=True), choices)
    assert_unbiased([combine_splits(t[choice], v[choice]) for (t, v), choice in pairs], truth)


def test_the_drawn_splits_are_those_enumerated_with_equal_chances():
    block = block_for(POPULATION, POPULATION.loc[SAMPLES[0]], settings())
    splits = Splits(block.data["y"].weighted, block.domains)
    drawn = np.array(list(splits.training_sets(7200, np.random.default_rng(1))))
    for half in (drawn[::2], drawn[1::2]):
        counts = [(half == split).all(axis=1).sum() for split in SPLITS]
        assert sum(counts) == 3600
        assert max(abs(np.array(counts) - 200)) < 55
    assert not (drawn[::2] & drawn[1::2]).any()


def test_a_negative_variance_gives_way_to_the_mean_of_the_splits(population, sample):
    block, estimator = block_for(population, sample, settings()), RfreUnbiased(splits=4)
    fits = estimator.fit_block(block, seed=1)
    fits["y"].arrays["unbiased_variance"][1] = -1
    total = estimator.estimate(block, fits, seed=1)["y", "total"]
    assert total.flags["negative_variance"][1]
    assert total.rmse[1] == np.sqrt(fits["y"].arrays["split_variance"][1])


def test_the_variance_estimate_depends_little_on_the_splits_drawn(population, sample):
    block, estimator = block_for(population, sample, settings()), RfreUnbiased(learner={"leaf_size": 40})
    variances = [estimator.fit_block(block, seed)["y"].arrays["unbiased_variance"][0] for seed in range(12)]
    assert np.std(variances) < 0.3 * np.mean(variances)
