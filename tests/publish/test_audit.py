"""The audit must catch what a faulty search or solver lets through."""

import numpy as np
import pytest

from smallwood.errors import InputError
from smallwood.publish import figures
from smallwood.publish.disclosure import control, secondary
from smallwood.publish.disclosure.programme import Programme
from smallwood.publish.prepare import prepare
from smallwood.publish.release import AuditError
from tests.publish.attack import attack
from tests.publish.rounds import TWO_WAY, published, random_units, results_of, units_of

BY_ROW = {"by_row": ["row"]}
SAFE = [100, 90, 80, 70]


@pytest.fixture
def no_search(monkeypatch):
    """The search still looks for witnesses, but is not allowed to hide a cell."""
    monkeypatch.setattr(secondary._Search, "_find_and_hide", find_without_hiding)


def find_without_hiding(search, need, attackers):
    system, room = search._system, search._room
    return Programme(system, room, {}, search._deadline).find(need, attackers)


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


def test_a_witness_that_moves_a_published_cell_is_no_proof(monkeypatch):
    monkeypatch.setattr(
        control,
        "suppress",
        lambda system, hidden, *rest: (hidden, secondary.suppress(system, hidden, *rest)[1]),
    )
    with pytest.raises(AuditError, match="could not check"):
        published(units_of({"a": [50, 5], "b": SAFE}), BY_ROW)


def test_a_number_left_in_a_hidden_row_fails(monkeypatch):
    blanked = figures.blanked
    monkeypatch.setattr(
        figures, "blanked", lambda table, *cells: blanked(table, *cells).assign(upper=table["upper"])
    )
    with pytest.raises(AuditError):
        published(units_of({"a": [50, 5], "b": SAFE}), BY_ROW)


@pytest.mark.usefixtures("no_search")
def test_the_audit_agrees_with_an_attack_on_arbitrary_patterns(monkeypatch):
    outcomes = []
    for seed in range(12):
        units = random_units(seed, 70, row=3, column=3)
        extra = np.random.default_rng(seed).random(16) < 0.45

        def suppress(system, hidden, *rest, extra=extra):
            return secondary.suppress(system, hidden | extra[: hidden.shape[1]], *rest)

        monkeypatch.setattr(control, "suppress", suppress)
        with monkeypatch.context() as unchecked:
            unchecked.setattr(Programme, "find", lambda *_: None)
            is_broken = bool(attack(units, published(units, TWO_WAY)[0], TWO_WAY))
        if is_broken:
            with pytest.raises(AuditError):
                published(units, TWO_WAY)
        else:
            published(units, TWO_WAY)
        outcomes.append(is_broken)
    assert len(set(outcomes)) == 2


def test_the_time_limit_ends_in_a_refusal_that_names_it():
    with pytest.raises(AuditError, match=r"y: disclosure control did not finish .*disclosure\.time_limit"):
        published(random_units(1, row=5, column=4), TWO_WAY, publish={"disclosure": {"time_limit": 1e-9}})


def test_totals_that_are_not_sums_of_contributions_are_refused():
    results = results_of(units_of({"a": SAFE}), BY_ROW)
    results.combined.estimates["estimate"] *= 1.01
    with pytest.raises(InputError, match="not sums of observed and predicted values"):
        prepare(results)
