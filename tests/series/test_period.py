import pytest

from smallwood import InputError
from smallwood.config import parse_config
from smallwood.config.period import Period
from smallwood.rounds.periods import undated


@pytest.mark.parametrize(
    ("name", "period"),
    [
        *[("2018q1", "2018-Q1"), ("2018m3", "2018-M03"), ("2018-10", "2018-M10"), ("2018", "2018")],
        *[("2018-S2", "2018-S2"), ("2018q5", "None"), ("demo", "None"), ("2018q1-test", "None")],
    ],
)
def test_the_name_of_a_round_is_its_period(name, period):
    assert str(parse_config({"round": name, "targets": {"y": {}}}).reference_period()) == period


def test_a_period_wins_over_the_name_and_must_be_one():
    settings = {"round": "2018", "period": "{year}-Q4", "variables": {"year": 2017}, "targets": {"y": {}}}
    assert parse_config(settings).reference_period() == Period("Q", 2017, 4)
    with pytest.raises(InputError, match="not a period"):
        parse_config(settings | {"period": "spring"})


def test_change_reaches_back_over_the_turn_of_the_year():
    assert Period("M", 2018, 1).bases() == {
        "change": Period("M", 2017, 12),
        "change_year": Period("M", 2017, 1),
    }


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        *[("2018q1", "2017q4", True), ("retail-201801", "retail-201712", True), ("q1-2018", "q4-2017", True)],
        *[
            ("wave5", "wave4", True),
            ("home-2018q1", "export-2017q4", False),
            ("s1-2018q1", "s2-2017q4", False),
        ],
    ],
)
def test_rounds_of_one_series_differ_in_their_period_alone(one, other, alike):
    frequency, last = ("M", 12) if one.startswith("retail") else ("Q", 4)
    assert (
        undated(one, Period(frequency, 2018, 1)) == undated(other, Period(frequency, 2017, last))
    ) == alike
