"""The primary rules: which sets of units are unsafe, and how uncertain their totals must stay.

The p% and (n, k) rules and their protection levels follow Hundepool et al. (2012), Statistical
Disclosure Control, chapter 4. They apply to the absolute values of the contributions.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from smallwood.config.publish import Disclosure
from smallwood.numerics.arrays import Floats, Ints
from smallwood.publish.disclosure.measures import Measure
from smallwood.publish.release import Microdata

NOBODY = -1
SAFE = ""
# Asking for a little more than the rule keeps the solver's tolerance on the safe side.
_SAFETY = 1.001


class Contributions(NamedTuple):
    """One entry for each contributor to each cell."""

    cell: Ints
    contributor: Ints
    value: Floats


def assess(measure: Measure, microdata: Microdata, cell: Ints, rules: Disclosure) -> pd.DataFrame:
    """One row for each of the cells, numbered from 0, into which `cell` divides the units.

    `reason` says why it is unsafe, and `protection` by how much it must then stay uncertain. `down` and `up`
    are how far its value could lie from the truth for someone who has seen no figure. `largest` is the
    contributor most at risk, and `sole` the one who knows the value because it is its own.
    """
    values = measure.values(microdata)
    contributions = _contributions(cell, microdata.units["contributor"].to_numpy(), values)
    size = np.abs(contributions.value)
    top, largest = _largest(contributions.cell, size, max([2, *(rule.n for rule in rules.dominance)]))
    table = pd.DataFrame(
        {
            "value": np.bincount(cell, values),
            "members": np.bincount(contributions.cell),
            "contributors": np.bincount(contributions.cell, size > 0).astype(int),
            "magnitude": np.bincount(contributions.cell, size),
            "largest": contributions.contributor[largest],
        }
    )
    if measure.is_share:
        active = np.bincount(cell, microdata.units["active"].to_numpy())
        return _assess_share(table, active, np.bincount(cell, ~measure.observed(microdata)), rules)
    lone = (table["contributors"] == 1) | (table["members"] == 1)
    typical = np.median(size[size > 0]) if size.any() and not table["contributors"].all() else 1.0
    table = _apply_rules(table, top, rules, float(typical))
    negative = np.bincount(cell, values < 0) > 0
    down, up = table["magnitude"], np.where(negative, table["magnitude"], np.inf)
    if negative.any() and values.max() <= 0:
        down, up = np.where(negative, down, np.inf), table["magnitude"]
    return table.assign(down=down, up=up, sole=np.where(lone, table["largest"], NOBODY))


def _contributions(cell: Ints, contributor: Ints, values: Floats) -> Contributions:
    n_contributors = int(contributor.max()) + 1
    if np.bincount(contributor).max() == 1:
        return Contributions(cell, contributor, values)
    pair, pairs = pd.factorize(cell.astype(np.int64) * n_contributors + contributor)
    return Contributions(
        pairs // n_contributors, pairs % n_contributors, np.bincount(pair, values).astype(float)
    )


def _largest(cell: Ints, size: Floats, count: int) -> tuple[Floats, Ints]:
    """Each cell's `count` largest sizes in descending order, and the position of the first."""
    remaining = size.copy()
    top = np.zeros((count, int(cell.max()) + 1))
    positions = np.full(top.shape, len(size))
    for rank in range(count):
        np.maximum.at(top[rank], cell, remaining)
        reaching = np.flatnonzero(remaining == top[rank][cell])
        np.minimum.at(positions[rank], cell[reaching], reaching)
        remaining[positions[rank]] = 0
    return top, positions[0]


def _apply_rules(table: pd.DataFrame, top: Floats, rules: Disclosure, typical: float) -> pd.DataFrame:
    magnitude, contributors = table["magnitude"].to_numpy(), table["contributors"].to_numpy()
    shortfalls = {"p_percent": rules.p * top[0] / 100 - (magnitude - top[0] - top[1])}
    excesses = [100 * top[: rule.n].sum(axis=0) / rule.k - magnitude for rule in rules.dominance]
    if excesses:
        shortfalls["dominance"] = np.max(excesses, axis=0)
    enough = table["members"].to_numpy() >= rules.min_contributors
    broken = {
        "all_zero": enough & (contributors == 0) & (not rules.publish_zeros),
        "few_contributors": ~enough | ((contributors > 0) & (contributors < rules.min_contributors)),
        # A cell exactly on a rule's limit is safe, whatever the rounding of its sum.
        **{name: shortfall > 1e-12 * magnitude for name, shortfall in shortfalls.items()},
    }
    reason = np.select(list(broken.values()), list(broken), SAFE)
    margin = rules.margin / 100 * np.where(magnitude > 0, magnitude, typical)
    protection = _SAFETY * np.max([margin, *shortfalls.values()], axis=0)
    return table.assign(reason=reason, protection=np.where(reason == SAFE, 0, protection))


def _assess_share(table: pd.DataFrame, units: Ints, predicted: Ints, rules: Disclosure) -> pd.DataFrame:
    """A share tells on which side a unit lies if all units were observed and they are few or all alike."""
    down, up = table["value"] + predicted, units - table["value"]
    few, alike = table["members"] < rules.min_contributors, (down == 0) | (up == 0)
    exact = predicted == 0
    reason = np.select([exact & few, exact & alike], ["few_contributors", "all_alike"], SAFE)
    return table.assign(
        contributors=table["members"],
        magnitude=units.astype(float),
        down=down,
        up=up,
        sole=np.where(table["members"] == 1, table["largest"], NOBODY),
        reason=reason,
        protection=(reason != SAFE).astype(float),
    )
