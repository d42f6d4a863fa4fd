"""The audit must catch what a faulty search or solver lets through."""

import numpy as np
import pytest

from smallwood.errors import InputError
from smallwood.publish import figures
from smallwood.publish.disclosure import control
from smallwood.publish.disclosure.programme import Programme
from smallwood.publish.prepare import prepare
from smallwood.publish.release import AuditError
from tests.publish.attack import attack
from tests.publish.rounds import TWO_WAY, published, random_units, results_of, units_of

BY_ROW = {"by_row": ["row"]}
SAFE = [100, 90, 80, 70]


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(control, "suppress", lambda system, hidden, loss: hidden)


@pytest.mark.usefixtures("no_search")
@pytest.mark.parametrize(
    "cells",
    [
        {"a": [50, 5], "b": SAFE},
        {"a": [50], "b": [60, 60, 1], "c": SAFE},
        {"a": [5000, 5], "b": [1, 1], "c": SAFE * 30},
    ],
    ids=["subtraction", "lone contributor", "narrow bounds"],
)
def test_primary_suppression_alone_fails(cells):
    with pytest.raises(AuditError, match="y: the disclosure audit failed"):
        published(units_of(cells), BY_ROW)


@pytest.mark.usefixtures("no_search")
def test_a_wrong_answer_of_the_solver_is_no_proof(monkeypatch):
    monkeypatch.setattr(Programme, "find", lambda self, need, attackers: {need[0]: 1.0})
    with pytest.raises(AuditError, match="could not check"):
        published(units_of({"a": [50, 5], "b": SAFE}), BY_ROW)


def test_a_number_left_in_a_hidden_row_fails(monkeypatch):
    blanked = figures.blanked
    monkeypatch.setattr(
        figures, "blanked", lambda table, cells: blanked(table, cells).assign(upper=table["upper"])
    )
    with pytest.raises(AuditError):
        published(units_of({"a": [50, 5], "b": SAFE}), BY_ROW)


def test_the_audit_agrees_with_an_attack_on_arbitrary_patterns(monkeypatch):
    outcomes = []
    for seed in range(12):
        units = random_units(seed, 70, row=3, column=3)
        extra = np.random.default_rng(seed).random(16) < 0.45
        monkeypatch.setattr(
            control, "suppress", lambda s, hidden, loss, e=extra: hidden | e[: hidden.shape[1]]
        )
        with monkeypatch.context() as unchecked:
            unchecked.setattr(control.Control, "audit", lambda self, disclosed: [])
            is_broken = bool(attack(units, published(units, TWO_WAY)[0], TWO_WAY))
        if is_broken:
            with pytest.raises(AuditError):
                published(units, TWO_WAY)
        else:
            published(units, TWO_WAY)
        outcomes.append(is_broken)
    assert len(set(outcomes)) == 2


def test_totals_that_are_not_sums_of_contributions_are_refused():
    results = results_of(units_of({"a": SAFE}), BY_ROW)
    results.combined.estimates["estimate"] *= 1.01
    with pytest.raises(InputError, match="not sums of observed and predicted values"):
        prepare(results)
