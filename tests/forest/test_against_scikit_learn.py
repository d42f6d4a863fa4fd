import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from smallwood.forest.regressor import SurveyForest
from tests.forest.cases import friedman

BAGS_IGNORE_WEIGHTS = {"check_sample_weight_equivalence_on_dense_data": "a bag draws units, not weight"}


@parametrize_with_checks([SurveyForest(10)], expected_failed_checks=lambda _: BAGS_IGNORE_WEIGHTS)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("values", [6, 1000])
@pytest.mark.parametrize("leaf_size", [1, 4, 25])
def test_a_tree_makes_the_same_leaves(leaf_size, values, gaps, targets):
    rng = np.random.default_rng(leaf_size)
    x, y = friedman(400)
    y = np.column_stack([y, 5 * rng.normal(size=(400, 2)) + 9 * x[:, 3:]])[:, :targets].squeeze()
    x = np.where(rng.random(x.shape) < gaps, np.nan, np.floor(x * values))
    weight = rng.lognormal(size=400)
    ours = SurveyForest(min_samples_leaf=leaf_size).fit(x, y, weight, bags=np.ones((1, 400)))
    theirs = DecisionTreeRegressor(min_samples_leaf=leaf_size, random_state=0).fit(x, y, weight)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("max_features", [1.0, 2])
def test_out_of_bag_and_new_data_errors_agree_within_two_percent(max_features):
    x, y = friedman(5_000)
    settings = {"min_samples_leaf": 5, "max_features": max_features, "random_state": 1}
    ours = SurveyForest(200, **settings).fit(x[:2_000], y[:2_000])
    theirs = RandomForestRegressor(200, oob_score=True, **settings).fit(x[:2_000], y[:2_000])
    assert 1 - ours.oob_score_ == pytest.approx(1 - theirs.oob_score_, rel=0.02)
    new_errors = [1 - forest.score(x[2_000:], y[2_000:]) for forest in (ours, theirs)]
    assert new_errors[0] == pytest.approx(new_errors[1], rel=0.02)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.01)
