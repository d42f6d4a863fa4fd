"""Protecting a table block by block must cost no protection."""

import numpy as np
import pytest

from smallwood.publish.disclosure import balancing, layout, secondary
from smallwood.publish.release import AuditError
from tests.publish import test_awkward_rounds, test_releases
from tests.publish.attack import attack, hidden
from tests.publish.rounds import published, random_units

CROSSED = {"a": ["row", "column"], "b": ["row", "layer"], "c": ["column"], "d": ["layer"], "e": ["row"]}


@pytest.fixture(autouse=True)
def steps(monkeypatch):
    """Splits even small tables, and lists how far each block's deviations were balanced."""
    monkeypatch.setattr(layout, "FEWEST_ATOMS_FOR_BLOCKS", 0)
    found = []

    def noted(*arguments):
        balanced = balancing.balanced_steps(*arguments)
        found.extend(balanced)
        return balanced

    monkeypatch.setattr(secondary, "balanced_steps", noted)
    return found


@pytest.mark.parametrize("seeds", [[3], pytest.param(range(4, 12), marks=pytest.mark.slow)])
def test_the_table_withstands_attack_in_any_currency(steps, seeds):
    for seed in seeds:
        units = random_units(seed, 130, row=10, column=2, layer=2)
        table, _ = published(units, CROSSED)
        assert attack(units, table, CROSSED) == []
        assert hidden(published(units.assign(y=units["y"] * 15.6466), CROSSED)[0]) == hidden(table)
    assert min(steps) < 1 < max(steps), "the tables must reach both outcomes of balancing"


def test_a_response_that_does_not_balance_is_no_proof(steps, monkeypatch):
    monkeypatch.setattr(np.linalg, "pinv", lambda matrix, *_, **__: np.zeros(matrix.shape))
    units = random_units(3, 130, row=10, column=2, layer=2)
    table, _ = published(units, CROSSED)
    assert np.mean(np.array(steps) == 0) > 0.5
    assert attack(units, table, CROSSED) == []


def test_a_deviation_that_was_not_balanced_fails_the_audit(monkeypatch):
    add = secondary.Proofs.add
    monkeypatch.setattr(secondary.Proofs, "add", lambda self, deviation, balanced=0: add(self, deviation))
    with pytest.raises(AuditError, match="could not check"):
        published(random_units(3, 130, row=10, column=2, layer=2), CROSSED)


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 14))])
def test_identities_groups_and_revisions_pass_the_audit(seed):
    test_awkward_rounds.test_a_round_and_its_revision_pass_the_audit(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_no_answer_can_be_worked_out(tmp_path, seed):
    assert test_releases.answers_given_away(tmp_path, seed) == []
