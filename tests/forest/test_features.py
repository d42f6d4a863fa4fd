import numpy as np
import pandas as pd
import pytest

from smallwood.forest.regressor import SurveyForest
from smallwood.forest.routing import BLOCK
from tests.forest.cases import friedman


def mixed(n=500, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame({"size": rng.lognormal(size=n).round(2), "staff": rng.poisson(2, n).astype(float)})
    x["region"] = rng.choice(list("abcdef"), n)
    y = np.log1p(x["size"]) + x["region"].isin(["b", "e"]) + rng.normal(0, 0.3, n)
    return x.mask(rng.random(x.shape) < 0.1), np.where(rng.random(n) < 0.3, 0, y)


def test_one_split_separates_any_set_of_categories():
    x = pd.DataFrame({"code": np.tile(np.arange(8), 25)})
    y = 10.0 * x["code"].isin([0, 3, 4, 6])
    settings = {"min_samples_leaf": 100, "categorical_features": ["code"]}
    forest = SurveyForest(**settings).fit(x, y, bags=np.ones((1, 200)))
    np.testing.assert_array_equal(forest.predict(x), y)


def test_an_unseen_category_is_treated_as_an_average_one_and_a_gap_as_its_own():
    x = pd.DataFrame({"region": np.repeat(["high", "low", "middle", None], 50)})
    forest = SurveyForest(30, random_state=0).fit(x, np.repeat([20.0, -30, 0, 10], 50), strata=x["region"])
    predictions = forest.predict(pd.DataFrame({"region": ["high", "low", "new", None]}))
    np.testing.assert_allclose(predictions, [20, -30, 0, 10])


def test_a_gap_that_was_never_seen_follows_the_weight():
    x, y = np.arange(20.0)[:, None], np.repeat([0.0, 1.0], 10)
    for heavy in (0, 1):
        forest = SurveyForest().fit(x, y, 1 + (y == heavy), bags=np.ones((1, 20)))
        assert forest.predict([[np.nan]]) == heavy


def test_labels_and_currency_change_nothing():
    x, y = mixed()
    other = x.assign(
        size=x["size"] * 15.6466, region=x["region"].map(dict(zip("abcdef", "zyxwvu", strict=True)))
    )
    first = SurveyForest(50, min_samples_leaf=1, random_state=0).fit(x, y)
    second = SurveyForest(50, min_samples_leaf=1, random_state=0).fit(other, y * 1e-9 / 7)
    np.testing.assert_allclose(second.oob_prediction_, first.oob_prediction_ * 1e-9 / 7, rtol=1e-9)


def test_threads_change_no_bit():
    x, y = mixed()
    new = mixed(2 * BLOCK + 5, seed=1)[0]
    one, *others = (SurveyForest(13, n_jobs=jobs, random_state=0).fit(x, y) for jobs in (1, 2, 5))
    for other in others:
        np.testing.assert_array_equal(other.oob_prediction_, one.oob_prediction_)
        np.testing.assert_array_equal(other.predict(new), one.predict(new))
        np.testing.assert_array_equal(other.feature_importances_, one.feature_importances_)


def test_a_prediction_does_not_depend_on_the_other_rows():
    x, y = mixed()
    forest, new = SurveyForest(5, random_state=0).fit(x, y), mixed(3 * BLOCK, seed=1)[0]
    together = forest.predict(new)
    for row in range(0, len(new), 997):
        assert forest.predict(new.iloc[[row]]) == together[row]


def test_rows_that_differ_only_in_the_last_of_many_columns_stay_distinct():
    x = np.random.default_rng(0).random((300, 25)).repeat(2, axis=0)
    x[:, -1] = np.tile([0, 1], 300)
    np.testing.assert_allclose(SurveyForest(5).fit(x, x[:, -1]).predict(x), x[:, -1])


def test_affine_identities_hold_in_predictions():
    x, y = mixed()
    other = np.random.default_rng(2).normal(size=len(y))
    forest = SurveyForest(20).fit(x, np.column_stack([y, other, 3 + y - 2 * other]), np.exp(other))
    for predictions in (forest.oob_prediction_, forest.predict(mixed(seed=5)[0])):
        np.testing.assert_allclose(predictions @ [1, -2, -1], -3)


def test_weights_that_span_many_orders_of_magnitude_still_fit_the_light_units():
    x = np.arange(200.0)[:, None]
    y = x[:, 0] // 20
    forest = SurveyForest().fit(x, y, 10 ** (1.5 * y), bags=np.ones((1, 200)))
    np.testing.assert_allclose(forest.predict(x), y)


def test_leaf_size_follows_the_noise():
    x, y = friedman(1_000)
    noise = np.random.default_rng(5).normal(size=len(y))
    forest = SurveyForest(200, min_samples_leaf="auto", random_state=0)
    assert forest.fit(x, y).min_samples_leaf_ <= 6
    assert forest.fit(x, y + 30 * noise).min_samples_leaf_ >= 48


def test_few_trees_get_the_larger_leaves_that_suit_them():
    x, y = friedman(2_000)
    y = y + 4 * np.random.default_rng(5).normal(size=len(y))
    few, many = (SurveyForest(trees, min_samples_leaf="auto", random_state=0).fit(x, y) for trees in (5, 300))
    assert few.min_samples_leaf_ > many.min_samples_leaf_
    as_for_many = SurveyForest(5, min_samples_leaf=many.min_samples_leaf_, random_state=0).fit(x, y)
    assert few.oob_score_ > as_for_many.oob_score_


@pytest.mark.parametrize("n", [1, 2, 30])
def test_constant_targets_and_columns(n):
    x = np.column_stack([np.ones(n), np.full(n, np.nan), np.arange(n)])
    forest = SurveyForest(4, min_samples_leaf="auto").fit(x, np.full(n, 0.1))
    np.testing.assert_allclose([*forest.oob_prediction_, *forest.predict(x + 1)], 0.1)


@pytest.mark.parametrize(
    "settings",
    [{"n_estimators": 0}, {"min_samples_leaf": 0}, {"max_features": 9}, {"categorical_features": ["none"]}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        SurveyForest(**settings).fit(*friedman(20))


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match="non-negative weight"):
        SurveyForest().fit(*friedman(20), sample_weight=np.linspace(-1, 1, 20))
