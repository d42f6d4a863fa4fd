import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from smallwood.errors import InputError
from smallwood.models.learners import Learner, Training
from smallwood.models.learners.explain import importance, partial_dependence
from tests.forest.cases import population_of

LEARNERS = [
    Learner(trees=40, leaf_size=3),
    Learner(regressor="sklearn.linear_model.LinearRegression"),
    Learner(regressor="sklearn.neighbors.KNeighborsRegressor", parameters={"n_neighbors": 3}),
    Learner(regressor="sklearn.ensemble.ExtraTreesRegressor", parameters={"n_estimators": 5}, folds=3),
]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: str(learner.regressor))
ROWS = np.arange(0, 1_200, 3)
ONES = np.ones(len(ROWS))


def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def case():
    draw = np.random.default_rng(0)
    x = pd.DataFrame({"size": draw.random(1_200), "noise": draw.random(1_200)})
    x["kind"] = pd.Categorical(draw.choice(["a", "b"], 1_200), ["a", "b", "unsampled"])
    x.loc[1, "kind"] = "unsampled"
    x.loc[::7, "noise"] = np.nan
    return population_of(x), (10 * x["size"] + 2 * (x["kind"] == "b")).to_numpy() + draw.normal(0, 0.1, 1_200)


@each_learner
def test_predictions_are_good_repeatable_and_out_of_sample(learner, case):
    population, y = case
    training = Training(population, ROWS, y[ROWS], np.r_[0, ONES[1:]], ROWS % 5)
    ensemble = learner.fit(training, rng())
    prediction = ensemble.predict()
    assert np.mean((prediction - y) ** 2) < 0.05 * y.var()
    np.testing.assert_array_equal(prediction[ROWS], ensemble.out_of_bag)
    np.testing.assert_array_equal(prediction, learner.fit(training, rng()).predict())
    changed = ensemble.refit(y[ROWS] + 50 * (ROWS == 30), keep_partitions=False)
    assert changed.out_of_bag[10] == pytest.approx(ensemble.out_of_bag[10])
    assert not np.allclose(changed.out_of_bag, ensemble.out_of_bag)


@each_learner
def test_identities_hold_in_every_kind_of_prediction(learner, case):
    population, y = case
    other = np.exp(rng().normal(size=len(y)))
    targets = np.column_stack([y + 1e3 * other + 7, y, other, np.full(len(y), 0.1)])[ROWS]
    ensemble = learner.fit(Training(population, ROWS, targets, other[ROWS]), rng())
    single = learner.singles(population, ROWS).predict(np.arange(50), targets[:50], ONES[:50], rng())
    for prediction in (ensemble.predict(), ensemble.refit(targets[::-1]).predict(), single):
        assert prediction.shape == (len(y), 4)
        np.testing.assert_allclose(prediction @ [1, -1, -1e3, 0], 7)
        np.testing.assert_allclose(prediction[:, 3], 0.1)


@each_learner
def test_a_single_learner_depends_on_its_training_set_alone(learner, case):
    population, y = case
    units, weight = ROWS[:200], rng().lognormal(size=200)
    within = learner.singles(population, ROWS).predict(np.arange(200), y[units], weight, rng())
    alone = learner.singles(population, units).predict(np.arange(200), y[units], weight, rng())
    np.testing.assert_array_equal(within, alone)
    assert np.mean((within - y) ** 2) < 0.1 * y.var()
    empty = learner.singles(population, ROWS).predict(ROWS[:0], y[:0], y[:0], rng())
    np.testing.assert_array_equal(empty, np.zeros(len(y)))


@pytest.mark.parametrize("learner", LEARNERS[:2])
def test_explanations_recover_the_model(learner, case):
    population, y = case
    ensemble = learner.fit(Training(population, ROWS, y[ROWS], ONES), rng())
    ranking = importance(ensemble, rng())
    assert ranking["covariate"].tolist() == ["size", "kind", "noise"]
    # Shuffling a term adds twice its variance.
    np.testing.assert_allclose(ranking["importance"], [200 / 12, 2, 0], rtol=0.25, atol=0.05)
    dependence = dict(list(partial_dependence(ensemble, rng()).groupby("covariate")))
    slope = np.polyfit(dependence["size"]["value"], dependence["size"]["prediction"], 1)[0]
    assert slope == pytest.approx(10, rel=0.05)
    kinds = dependence["kind"].set_index("category")["prediction"]
    assert kinds["b"] - kinds["a"] == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"regressor": "sklearn.linear_model.LogisticRegression"}, "not a scikit-learn regressor"),
        ({"regressor": "sklearn.linear_model.Rigde"}, "can't be imported"),
        ({"regressor": "Ridge"}, "not a public import path"),
        ({"regressor": "json.__main__.Ridge"}, "not a public import path"),
        ({"regressor": "sklearn.linear_model.Ridge", "parameters": {"alfa": 1}}, "alfa"),
        ({"parameters": {"alpha": 1}}, "none is named"),
    ],
)
def test_bad_regressors_are_refused_with_the_config(settings, message):
    with pytest.raises(ValidationError, match=message):
        Learner(**settings)


def test_a_class_that_is_no_regressor_is_never_called(tmp_path):
    file = tmp_path / "created"
    with pytest.raises(ValidationError, match="not a scikit-learn regressor"):
        Learner(regressor="io.FileIO", parameters={"file": str(file), "mode": "w"})
    assert not file.exists()


def test_a_regressor_that_cannot_fit_gives_an_input_error(case):
    population, y = case
    learner = Learner(regressor="sklearn.linear_model.Ridge", parameters={"alpha": -1})
    with pytest.raises(InputError, match=r"Ridge.*alpha"):
        learner.fit(Training(population, ROWS, y[ROWS], ONES), rng()).predict()
