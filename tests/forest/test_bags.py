import numpy as np
import pytest

from smallwood.forest.bags import draw_bags
from smallwood.forest.regressor import SurveyForest
from tests.forest.cases import friedman


def test_each_stratum_is_resampled_to_its_own_size():
    strata = np.random.default_rng(0).permutation(np.repeat([7, 3, 9], [2, 30, 100]))
    bags = draw_bags(strata, 2_000, np.random.default_rng(1))
    for stratum in (7, 3, 9):
        assert (bags[:, strata == stratum].sum(axis=1) == np.sum(strata == stratum)).all()
    np.testing.assert_allclose(bags.mean(axis=0), 1, atol=0.1)
    np.testing.assert_array_equal(bags, draw_bags(-strata, 2_000, np.random.default_rng(1)))


@pytest.mark.parametrize("trees", [2, 3, 50])
@pytest.mark.parametrize("strata", [None, np.arange(60), np.arange(60) // 2, np.arange(60) > 0])
def test_every_unit_has_an_out_of_bag_prediction_that_ignores_its_own_value(trees, strata):
    x, y = friedman(60)
    weight = np.r_[1e6, 0, np.ones(58)]
    forest = SurveyForest(trees, min_samples_leaf=2, random_state=0).fit(x, y, weight, strata)
    before = forest.oob_prediction_
    assert np.isfinite(before).all()
    for unit in (0, 1, 30):
        after = forest.refit(y + 100 * (np.arange(60) == unit)).oob_prediction_
        assert after[unit] == pytest.approx(before[unit])
        assert unit == 1 or not np.allclose(after, before)


def test_out_of_bag_is_the_mean_of_single_trees_on_the_given_training_sets():
    x, y = friedman(90, columns=3)
    bags = np.arange(90) % 3 != np.arange(3)[:, None]
    forest = SurveyForest(random_state=0).fit(x[:, :1], y, bags=bags)
    for bag in bags:
        single = SurveyForest().fit(x[:, :1], np.where(bag, y, 1e3), bags=bag[None])
        np.testing.assert_allclose(forest.oob_prediction_[~bag], single.predict(x[~bag, :1]))
        assert np.isnan(single.oob_prediction_[bag]).all()


@pytest.mark.parametrize(
    "bags", [np.ones((2, 9)), np.full((2, 10), 256), -np.ones((2, 10)), np.zeros((1, 10))]
)
def test_bad_bags_are_refused(bags):
    with pytest.raises(ValueError, match=r"[Bb]ag"):
        SurveyForest().fit(*friedman(10), bags=bags)


def test_a_refit_equals_a_new_fit_with_the_same_seed():
    x, y = friedman()
    refitted = SurveyForest(20, max_features=2, random_state=3).fit(x, y).refit(y**2)
    fresh = SurveyForest(20, max_features=2, random_state=3).fit(x, y**2)
    np.testing.assert_array_equal(refitted.predict(x), fresh.predict(x))


def test_kept_partitions_give_weighted_leaf_means_of_the_new_target():
    x, y = friedman(200)
    rng = np.random.default_rng(1)
    bag, new, weight = rng.integers(1, 4, 200), rng.normal(size=200), rng.lognormal(size=200)
    forest = SurveyForest().fit(x, y, bags=bag[None])
    leaf = np.unique(forest.predict(x), return_inverse=True)[1]
    means = np.bincount(leaf, bag * weight * new) / np.bincount(leaf, bag * weight)
    np.testing.assert_allclose(forest.refit(new, weight, keep_partitions=True).predict(x), means[leaf])


def test_a_leaf_that_loses_all_weight_takes_its_parents_mean():
    x, y = np.arange(10.0)[:, None], np.repeat([1.0, 5.0], 5)
    forest = SurveyForest().fit(x, y, bags=np.ones((1, 10)))
    np.testing.assert_allclose(forest.refit(y, y > 1, keep_partitions=True).predict(x), 5)
