"""The primary rules: which sets of units are unsafe, and how uncertain their totals must stay.

The p% and (n, k) rules and their protection levels follow Hundepool et al. (2012), Statistical
Disclosure Control, chapter 4. They apply to the absolute values of the contributions.
"""

import numpy as np
import pandas as pd

from smallwood.config.publish import Disclosure
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.threads import for_each_column
from smallwood.publish.disclosure.measures import RESPONDENTS, Measure, Units
from smallwood.publish.release import Microdata

NOBODY = -1
SAFE = ""
SAFETY = 1.001
"""Asking for a little more than a rule does keeps the solver's tolerance on the safe side."""
# A respondents' sum is no figure, so it needs only to be inexact, and as uncertain as the rules ask.
_LEAST_MARGIN = 0.1


def assess_cells(measure: Measure, microdata: Microdata, rules: Disclosure) -> pd.DataFrame:
    """The verdict of `assess` on each cell of all breakdowns."""
    units = measure.units(microdata)

    def assessed(cell: Ints) -> pd.DataFrame:
        return assess(measure, units, np.subtract(cell, cell.min(), dtype=np.intp), rules)

    breakdowns = [column.to_numpy() for _, column in microdata.cells.items()]
    return pd.concat(for_each_column(assessed, breakdowns, len(units.value)), ignore_index=True)


def assess(measure: Measure, units: Units, cell: Ints, rules: Disclosure) -> pd.DataFrame:
    """One row for each of the cells, numbered from 0, into which `cell` divides the units.

    `reason` and `rule` say why it is unsafe, as a code and in words, and `protection` by how much it must
    then stay uncertain. `largest` is the contributor most at risk, and `sole` the one who knows the value
    because it is its own.
    """
    count = int(cell.max()) + 1
    if measure.indicator == RESPONDENTS:
        rows = np.flatnonzero(units.observed & (units.value != 0))
        units = units.take(rows)
        cell = cell[rows]
        rules = rules.model_copy(update={"margin": _LEAST_MARGIN})
    held_in, contributor, (value,) = contributions(cell, units.contributor, [units.value])
    size = np.abs(value)
    top, position = largest_of(held_in, size, count, max([2, *(rule.n for rule in rules.dominance)]))
    table = {
        "value": np.bincount(cell, units.value, count),
        "members": np.bincount(held_in, minlength=count),
        "contributors": np.bincount(held_in, size > 0, count).astype(int),
        "magnitude": np.bincount(held_in, size, count),
        "largest": np.append(contributor, NOBODY)[position[0]],
    }
    if measure.is_share:
        return pd.DataFrame(table | _share_rules(table, units, cell, rules))
    # An unsafe cell of zeros has no scale of its own for the margin.
    typical = np.median(size[size > 0]) if size.any() and not table["contributors"].all() else 1.0
    lone = (table["contributors"] == 1) | (table["members"] == 1)
    sole = np.where(lone, table["largest"], NOBODY)
    return pd.DataFrame(table | _total_rules(table, top, rules, float(typical)) | {"sole": sole})


def prior_bounds(measure: Measure, units: Units, cell: Ints) -> tuple[Floats, Floats]:
    """How far below and above the truth each cell could lie, for someone who has seen no figure."""
    if measure.is_share:
        counted = np.bincount(cell, units.value).astype(float)
        return counted + np.bincount(cell, ~units.observed), np.bincount(cell, units.active) - counted
    held_in, _, (value,) = contributions(cell, units.contributor, [units.value])
    magnitude = np.bincount(held_in, np.abs(value)).astype(float)
    negative = np.bincount(cell, units.value < 0) > 0
    if negative.any() and units.value.max() <= 0:
        return np.full(len(magnitude), np.inf), magnitude
    return magnitude, np.where(negative, magnitude, np.inf)


def contributions(cell: Ints, contributor: Ints, values: list[Floats]) -> tuple[Ints, Ints, list[Floats]]:
    """The cell, the contributor and the sum of each of `values`, for each contributor to each cell."""
    if np.bincount(contributor).max(initial=1) == 1:
        return cell, contributor, values
    n_contributors = int(contributor.max()) + 1
    pair, pairs = pd.factorize(cell.astype(np.int64) * n_contributors + contributor)
    sums = [np.bincount(pair, value).astype(float) for value in values]
    return pairs // n_contributors, pairs % n_contributors, sums


def largest_of(cell: Ints, size: Floats, count: int, ranks: int) -> tuple[Floats, Ints]:
    """Ranks by cells: the largest sizes, and their positions. A rank that is empty has 0 and `len(size)`."""
    remaining = np.append(size, 0)
    top = np.zeros((ranks, count))
    positions = np.full(top.shape, len(size))
    for rank in range(ranks):
        np.maximum.at(top[rank], cell, remaining[:-1])
        reaching = np.flatnonzero(remaining[:-1] == top[rank][cell])
        np.minimum.at(positions[rank], cell[reaching], reaching)
        remaining[positions[rank]] = -1
    return top, positions


def _total_rules(
    table: dict[str, np.ndarray], top: Floats, rules: Disclosure, typical: float
) -> dict[str, np.ndarray]:
    magnitude = table["magnitude"]
    remainder = magnitude - top[0] - top[1]
    shortfalls = {("p_percent", f"p% rule (p={rules.p:g})"): rules.p * top[0] / 100 - remainder}
    for rule in rules.dominance:
        words = f"dominance (n={rule.n}, k={rule.k:g})"
        shortfalls["dominance", words] = 100 * top[: rule.n].sum(axis=0) / rule.k - magnitude
    enough = table["members"] >= rules.min_contributors
    all_zero = table["contributors"] == 0
    few = np.where(all_zero, ~enough & (table["members"] > 0), table["contributors"] < rules.min_contributors)
    verdict = first_broken(
        {
            ("all_zero", "all values are zero"): enough & all_zero & (not rules.publish_zeros),
            _few(rules): few,
            # A cell exactly on a rule's limit is safe, whatever the rounding of its sum.
            **{name: shortfall > 1e-12 * magnitude for name, shortfall in shortfalls.items()},
        }
    )
    margin = rules.margin / 100 * np.where(magnitude > 0, magnitude, typical)
    protection = SAFETY * np.max([margin, *shortfalls.values()], axis=0)
    return verdict | {"protection": np.where(verdict["reason"] == SAFE, 0, protection)}


def _share_rules(
    table: dict[str, np.ndarray], units: Units, cell: Ints, rules: Disclosure
) -> dict[str, np.ndarray]:
    """A share tells on which side a unit lies if all units were observed and they are few or all alike."""
    active = np.bincount(cell, units.active).astype(float)
    exact = np.bincount(cell, ~units.observed) == 0
    alike = (table["value"] == 0) | (table["value"] == active)
    verdict = first_broken(
        {
            _few(rules): exact & (table["members"] < rules.min_contributors),
            ("all_alike", "all units lie on one side of the threshold"): exact & alike,
        }
    )
    return verdict | {
        "contributors": table["members"],
        "magnitude": active,
        "sole": np.where(table["members"] == 1, table["largest"], NOBODY),
        "protection": (verdict["reason"] != SAFE).astype(float),
    }


def _few(rules: Disclosure) -> tuple[str, str]:
    return "few_contributors", f"fewer than {rules.min_contributors} contributors"


def first_broken(broken: dict[tuple[str, str], Bools]) -> dict[str, np.ndarray]:
    """The `reason` and `rule` of each cell, from the cells that break each rule, by its code and words."""
    names = np.array([*broken, (SAFE, "")], dtype=object)
    first = np.select(list(broken.values()), list(range(len(broken))), len(broken))
    return {"reason": names[first, 0], "rule": names[first, 1]}
