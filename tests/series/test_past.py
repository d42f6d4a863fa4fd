import numpy as np
import pandas as pd
import pytest

from smallwood import estimate_series
from smallwood.config.estimators import METHODS
from tests.series.panels import panel, selected, series, settings, surveys_of


def test_a_giant_that_stops_answering_keeps_its_own_level_in_every_estimator():
    frame, truth = panel(n=900, domains=3, periods=3)
    giant = frame.x.idxmax()
    for y in truth.values():
        y[giant] *= 6
    surveys = surveys_of(frame, truth, selected(frame, np.random.default_rng(1)))
    silent = {
        period: survey.drop(giant).reindex(survey.index).assign(id=survey.id)
        for period, survey in surveys.items()
    }
    domain = str(frame.d[giant])
    full = series(frame, surveys, list(METHODS)).xs(domain, level="d")
    gaps = series(frame, silent | {"2017-Q3": surveys["2017-Q3"]}, list(METHODS)).xs(domain, level="d")
    for period in ("2017-Q4", "2018-Q1"):
        moved = gaps.loc[period, "total"].estimate - full.loc[period, "total"].estimate
        assert (moved.abs() < 0.3 * truth[period][giant]).all()
        assert all("imputed" in flags for flags in gaps.loc[period, "total"]["flags"])
        assert (gaps.loc[period, "total"].n_sample == full.loc[period, "total"].n_sample - 1).all()


def test_the_link_is_the_movement_of_the_units_class():
    frame, truth = panel()
    growth = np.array([1.0, 1.1, 1.2, 0.9, 0.8, 1.05])
    truth["2017-Q4"] = truth["2017-Q3"] * growth[frame.d]
    surveys = surveys_of(frame, truth, selected(frame, np.random.default_rng(1)))
    surveys["2017-Q4"].loc[::4, "y"] = np.nan
    change = series(frame, surveys, ["direct"]).loc["2017-Q4", "change", "direct"]
    assert change.estimate[list("012345")].to_numpy() == pytest.approx(growth - 1)


def test_last_answers_are_passed_over_where_the_frame_predicts_better():
    frame, truth = panel()
    rng = np.random.default_rng(1)
    truth["2017-Q4"] = frame.x * rng.lognormal(0, 0.05, len(frame))
    surveys = surveys_of(frame, truth, selected(frame, rng))
    surveys["2017-Q4"].loc[::4, "y"] = np.nan
    with_past, without = (
        series(frame, surveys, ["direct", "final"], series={"use_past": use}) for use in (True, False)
    )
    assert with_past.estimate.equals(without.estimate)


def test_final_borrows_from_the_period_before_and_still_follows_a_turn():
    frame, truth = panel(n=3000, domains=10)
    truth["2017-Q4"] = truth["2017-Q4"].where(frame.d > 1, truth["2017-Q4"] / 2)
    true = (truth["2017-Q4"].groupby(frame.d).sum() / truth["2017-Q3"].groupby(frame.d).sum() - 1).to_numpy()
    errors = {True: [], False: []}
    for sample in range(5):
        surveys = surveys_of(frame, truth, selected(frame, np.random.default_rng(sample)))
        for use in errors:
            table = series(frame, surveys, ["final"], series={"use_past": use})
            errors[use].append(table.loc["2017-Q4", "change", "final"].estimate.drop("all") - true)
    assert np.mean(np.square(errors[True])) < np.mean(np.square(errors[False]))
    assert np.abs(np.mean(errors[True], axis=0)[:2]).max() < 0.02


def test_the_joint_bootstrap_tells_one_sample_from_two():
    frame, truth = panel()
    one, other = (surveys_of(frame, truth, selected(frame, np.random.default_rng(k))) for k in (1, 2))
    same, rotated = (
        series(frame, surveys, ["robust_ratio"], 40).loc["2017-Q4"].rmse
        for surveys in (one, one | {"2017-Q4": other["2017-Q4"]})
    )
    assert same["change"].median() < 0.7 * rotated["change"].median()


def test_a_silent_firm_that_took_over_another_is_not_imputed_from_its_own_last_answer():
    frame, truth = panel(n=700, domains=3)
    surveys = surveys_of(frame, truth, selected(frame, np.random.default_rng(1)))
    giant, *_, buyer = frame.x.nlargest(6).index
    surveys["2017-Q4"] = surveys["2017-Q4"].drop(giant)
    surveys["2017-Q4"].loc[buyer, "y"] = np.nan
    merger = pd.DataFrame(
        {"id": [giant + 1], "action": "merged", "into": buyer + 1, "from": "2017-Q4", "reason": "x"}
    )
    with_past, without = (
        estimate_series(
            dict.fromkeys(surveys, frame),
            surveys,
            settings(["direct"], series={"use_past": use}),
            None,
            merger,
        )
        for use in (True, False)
    )
    assert with_past.estimate.equals(without.estimate)


def test_a_carried_total_stays_and_its_parts_follow():
    frame, truth = panel(n=700, domains=3)
    truth["2017-Q4"] = 1.1 * truth["2017-Q3"]
    rng = np.random.default_rng(1)
    surveys = surveys_of(frame, truth, selected(frame, rng))
    for survey in surveys.values():
        survey["a"] = survey.y * rng.beta(1, 1, len(survey))
        survey["b"] = survey.y - survey.a
    surveys["2017-Q4"].iloc[::5, 1:] = np.nan
    targets = {name: {"covariates": ["x"], "indicators": ["total"]} for name in "yab"}
    table = series(
        frame, surveys, ["direct"], targets=targets, identities=[{"total": "y", "parts": ["a", "b"]}]
    )
    assert table.loc["2017-Q4", "change"].query("target == 'y'").estimate.to_numpy() == pytest.approx(
        0.1, abs=1e-3
    )
