"""Solving parts of a table first must cost no protection."""

import numpy as np
import pytest

from smallwood.publish.disclosure import control, nearby
from smallwood.publish.release import AuditError
from tests.publish import test_awkward_rounds
from tests.publish.attack import attack, hidden
from tests.publish.rounds import published, random_units

CROSSED = {"a": ["row", "column"], "b": ["row", "layer"], "c": ["column"], "d": ["layer"]}


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """Makes the parts tiny, and lists whether each had an answer."""
    for name, value in {"_WORTH_A_PART": 0, "_NEAR": 6, "_PROVEN": 8}.items():
        monkeypatch.setattr(nearby, name, value)
    found, find = [], nearby.Nearby._find_among

    def noted(*arguments):
        deviation = find(*arguments)
        found.append(deviation is not None)
        return deviation

    monkeypatch.setattr(nearby.Nearby, "_find_among", noted)
    return found


def test_the_table_withstands_attack_in_any_currency(answers):
    units = random_units(3, 80, row=4, column=3, layer=2)
    table, _ = published(units, CROSSED)
    assert set(answers) == {True, False}
    assert attack(units, table, CROSSED) == []
    assert hidden(published(units.assign(y=units["y"] * 15.6466), CROSSED)[0]) == hidden(table)


def test_the_audit_still_refuses_primary_suppression_alone(monkeypatch):
    monkeypatch.setattr(control, "suppress", lambda system, hidden, loss: hidden)
    with pytest.raises(AuditError, match="audit failed"):
        published(random_units(3, 80, row=4, column=3, layer=2), CROSSED)


def test_identities_groups_and_revisions_pass_the_audit(answers):
    test_awkward_rounds.test_a_round_and_its_revision_pass_the_audit(1)
    assert np.any(answers)
