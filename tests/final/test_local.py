"""One answer stays in its domain, and an error depends on a figure's units alone."""

import numpy as np
import pytest

from tests.final.rounds import draw, firms, relative_errors, run, table

POPULATION = firms(units=3000, industries=12)
ROWS = draw(POPULATION)
PLAIN = [{"name": "final", "specification": {"y": {"baselines": ["linear", "log_linear"], "forest": False}}}]
WITH_ERRORS = {"estimators": PLAIN, "bootstrap": {"replicates": 20}}
ERRORS = ["estimate", "rmse", "lower", "upper"]


@pytest.mark.parametrize("factor", [20, 1e9])
def test_one_answer_moves_no_other_industry_by_a_percent(factor):
    before = table(run(POPULATION, ROWS, estimators=PLAIN), "by_industry")["estimate"]
    for unit in ROWS[::90]:
        answers = POPULATION.loc[ROWS, ["y"]]
        answers.loc[unit] *= factor
        after = table(run(POPULATION, ROWS, answers, estimators=PLAIN), "by_industry")["estimate"]
        assert (after / before - 1).drop(POPULATION["industry"][unit]).abs().max() < 0.01


def test_the_same_units_get_the_same_error_in_any_breakdown():
    """The north of each industry is a cell of both runs, among different others."""
    merged = POPULATION.assign(region=POPULATION["region"].where(POPULATION["region"] == "n", "rest"))
    cells = [table(run(each, ROWS, **WITH_ERRORS), "fine").xs("n", level=1) for each in (POPULATION, merged)]
    np.testing.assert_allclose(cells[0][ERRORS], cells[1][ERRORS], rtol=1e-9)


def test_a_domain_that_contradicts_the_model_is_flagged_and_its_error_shows_it():
    calm = firms(effect_sd=0.01, industries=40)
    hotels = calm["industry"] == "i03"
    population = calm.assign(y=calm["y"] * np.where(hotels, 0.7, 1))
    rows = draw(population)
    rows = np.sort([*rows[~hotels[rows]], *draw(population[hotels], per_stratum=3)])
    result = table(run(population, rows, **WITH_ERRORS), "by_industry")
    flagged = result.index[["contradicts_model" in flags for flags in result["flags"]]]
    assert "i03" in flagged
    assert len(flagged) <= 4
    assert result["cv"]["i03"] > 3 * result["cv"].median()
    assert result["lower"]["i03"] < population["y"][hotels].sum()
    assert (
        (
            np.maximum(result["upper"] - result["estimate"], result["estimate"] - result["lower"])
            / result["rmse"]
        )
        .between(2, 3.2)
        .all()
    )


def test_windfalls_make_the_interval_reach_further_up():
    lucky = np.random.default_rng(6).random(len(POPULATION)) < 0.03
    population = POPULATION.assign(y=POPULATION["y"] * np.where(lucky, 8, 1))
    rows = table(run(population, ROWS, **WITH_ERRORS), "by_industry")
    assert ((rows["upper"] - rows["estimate"]) / (rows["estimate"] - rows["lower"])).median() > 1.3


def test_last_years_season_serves_a_domain_without_respondents():
    """`online` holds last year's same season here."""
    rng = np.random.default_rng(7)
    population = firms(effect_sd=0)
    season = population["industry"].map(
        dict(zip(sorted(set(population["industry"])), np.geomspace(0.6, 1.5, 20), strict=True))
    )
    population["online"] = population["x"] * season * rng.lognormal(0, 0.4, len(population))
    population["y"] *= season
    rows = draw(population[population["industry"] != "i00"])
    results = run(population, rows, estimators=PLAIN, design={"strata": ["band"]})
    assert abs(relative_errors(results, population)["i00"]) < 0.1


@pytest.mark.parametrize("respondents", [2, 10])
def test_a_domain_of_zeros_claims_no_false_precision(respondents):
    closed = POPULATION["industry"] == "i03"
    rows = np.sort([*ROWS[~closed[ROWS]], *draw(POPULATION[closed], per_stratum=respondents // 2)])
    answers = POPULATION.loc[rows, ["y"]].mul(~closed[rows], axis=0)
    row = table(run(POPULATION, rows, answers, **WITH_ERRORS), "by_industry").loc["i03"]
    if respondents == 10:
        assert np.isnan(row["upper"])
        assert "no_variation" in row["flags"]
    else:
        assert row["upper"] > POPULATION["y"][closed].sum() / 3


def test_answers_in_two_units_of_measure_give_a_total_between_the_two():
    population = POPULATION.assign(y=POPULATION["y"] / np.where(POPULATION.index % 10 < 7, 1000, 1))
    total = table(run(population, ROWS, estimators=PLAIN), "overall")["estimate"].iloc[0]
    assert total == pytest.approx(population["y"].sum(), rel=0.3)
