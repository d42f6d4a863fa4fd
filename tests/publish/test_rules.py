"""Which cells the primary rules call unsafe."""

import pandas as pd
import pytest

from tests.publish.attack import is_unsafe
from tests.publish.rounds import TWO_WAY, published, random_units, units_of


def verdict(values, groups=None, **rules):
    units = units_of({"a": values, "b": [1000] * 9}).assign(group=None)
    units.loc[: len(values) - 1, "group"] = groups
    _, record = published(units, {"by_row": ["row"]}, publish={"disclosure": rules})
    return record.cells.iloc[1]


@pytest.mark.parametrize(
    ("values", "rules", "reason"),
    [
        ([5, 5], {}, "few_contributors"),
        ([5, 5, 5], {}, ""),
        ([5, 5, 5], {"min_contributors": 4}, "few_contributors"),
        ([100, 50, 9.99], {}, "p_percent"),
        ([100, 50, 10], {}, ""),
        ([100, 50, 10], {"p": 11}, "p_percent"),
        ([70, 15, 15], {"dominance": [{"n": 1, "k": 70}]}, ""),
        ([70, 15, 15], {"dominance": [{"n": 1, "k": 70}, {"n": 2, "k": 84}]}, "dominance"),
        ([5, 5, 0, 0], {}, "few_contributors"),
        ([0, 0, 0], {}, "all_zero"),
        ([0, 0, 0], {"publish_zeros": True}, ""),
        ([0, 0], {"publish_zeros": True}, "few_contributors"),
        ([-100, 5, 4, 4], {}, "p_percent"),
        ([100, -100, 50, -50], {}, ""),
        ([-5, -5, -5], {}, ""),
    ],
)
def test_rule(values, rules, reason):
    assert verdict(values, **rules)["reason"] == reason


def test_the_record_names_the_dominance_rule_that_is_broken():
    rules = [{"n": 1, "k": 70}, {"n": 2, "k": 84}]
    assert verdict([70, 15, 15], dominance=rules)["rule"] == "dominance (n=2, k=84)"
    assert verdict([75, 5, 5, 5, 5, 5], dominance=rules)["rule"] == "dominance (n=1, k=70)"


def test_a_group_is_one_contributor_and_units_without_a_group_stand_alone():
    rules = {"enterprise_group": "group"}
    assert verdict([5, 5, 5], ["g", "g", None], **rules)["reason"] == "few_contributors"
    assert verdict([5, 5, 5], [None, None, None], **rules)["reason"] == ""
    assert verdict([50, 50, 6, 6], ["g", "g", "h", None], **rules)["reason"] == "p_percent"


def test_protection_is_the_larger_of_the_rules_shortfall_and_the_margin():
    assert verdict([100, 50, 1])["protection"] == pytest.approx(9, rel=0.002)
    assert verdict([100, 50, 9])["protection"] == pytest.approx(0.05 * 159, rel=0.002)


def test_predicted_units_contribute_like_observed_ones():
    units = random_units(1, 200, row=6, column=5)
    units["observed"] = units.index % 4 == 0
    _, record = published(units, TWO_WAY)
    cells = pd.concat([record.labels, record.cells], axis=1).query("breakdown == 'inner'")
    expected = units.groupby(["row", "column"])["y"].agg(is_unsafe)
    assert 0 < expected.sum() < len(expected)
    assert (cells.set_index(["row", "column"])["status"] == "primary").to_dict() == expected.to_dict()
