"""Ratio imputation in classes of units of like size."""

from dataclasses import replace

import numpy as np

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.collapse import collapse
from smallwood.survey.data import Imputation, Population, Weighted
from smallwood.survey.identities import Identities
from smallwood.survey.response import NEARLY_CERTAIN, Response
from smallwood.survey.size import floored, positive_size

DONORS_IN_CLASS = 30
MAX_BANDS = 10
SPREAD_POWER = 0.75
"""A unit's standard deviation grows with its size to this power."""
DERIVED = 1e4
"""How much more freely a missing total moves than its parts, so that it follows from them."""


def impute_by_ratio(units: Weighted, response: Response, population: Population) -> Weighted:
    """y = R x, with R the ratio in the unit's class.

    Donors count by design weight times odds of not responding, so the imputed total is right if either the
    ratio or the response model is (Haziza and Rao 2006).
    """
    if units.observed.all():
        return units
    donor = units.observed & (units.active > 0)
    strata = response.strata
    group = _classes(units, donor, response, population)
    size = floored(population.derived(positive_size))[units.rows]
    claim = np.zeros(len(size))
    claim[donor] = (strata.design_weight * response.odds)[np.searchsorted(strata.selected, units.rows[donor])]

    fitted, model = ratio_imputation(np.nan_to_num(units.y), size, group, claim, ~units.observed)

    # Nobody asked a take-none unit whether it is active, so it is as likely to be as its class.
    seen = units.weight * ~units.take_none
    alive = np.where(units.take_none, _class_ratio(group, seen * units.active, seen), 1)
    error = np.where(
        units.observed, model.error, np.hypot(model.error, fitted * np.sqrt(1 - alive)) * np.sqrt(alive)
    )
    return replace(
        units,
        y=np.where(units.observed, units.y, alive * fitted),
        active=units.active * alive,
        imputation=replace(model, size=alive * model.size, error=error),
    )


def ratio_imputation(
    y: Floats, size: Floats, group: Ints, claim: Floats, imputed: Bools
) -> tuple[Floats, Imputation]:
    """R x for each unit, with R = sum c y / sum c x over its class. The donors are those with a `claim` c."""
    below = np.bincount(group, claim * size)[group]
    share = divide(claim, below, where=below > 0)
    fitted = np.bincount(group, share * y)[group] * size
    others = 1 - share * size
    # A class's only donor has no residual, and its whole value stands for the error.
    residual = (claim > 0) * np.where(others > 1e-9, (y - fitted) / np.maximum(others, 1e-9), y)
    spread = (size if (size > 0).all() else floored(size, claim > 0)) ** SPREAD_POWER
    deviation = spread * np.sqrt(_class_ratio(group, claim * (residual / spread) ** 2, claim))
    return fitted, Imputation(group, size * imputed, share, np.where(imputed, deviation, residual))


def _class_ratio(group: Ints, above: Floats, below: Floats) -> Floats:
    sums = np.bincount(group, below)[group]
    return divide(np.bincount(group, above)[group], sums, where=sums > 0)


def keep_identities(targets: list[Weighted], identities: Identities) -> list[Weighted]:
    """Prorate imputed parts to a reported total, and derive a missing total from its parts."""
    y = np.column_stack([units.y for units in targets])
    free = np.column_stack([~units.observed for units in targets])
    rows = np.flatnonzero(free.any(axis=1))
    magnitude = np.abs(y[rows]).sum(axis=1, keepdims=True)
    magnitude[magnitude == 0] = 1
    spread = np.where(identities.is_total, DERIVED * magnitude, np.abs(y[rows]) + magnitude / DERIVED)
    # A carried value is surer than one from the frame, and a carried total is surer than its parts.
    # Beside a part that was reported, the total still follows from the parts.
    for column, units in enumerate(targets):
        if units.carried is not None:
            firm = units.carried[rows] & free[rows].all(axis=1)
            spread[firm, column] /= DERIVED ** (2.5 if identities.is_total[column] else 0.5)
    y[rows] = identities.reconcile(y[rows], spread * free[rows])
    return [replace(units, y=values) for units, values in zip(targets, y.T.copy(), strict=True)]


def _classes(units: Weighted, donor: Bools, response: Response, population: Population) -> Ints:
    """Size bands, apart for take-all units if both kinds have donors enough. Without a size, the strata."""
    if population.size_name is None:
        stratum = population.stratum[units.rows]
        donors = np.bincount(stratum, donor, len(response.strata)).astype(float)
        return collapse(response.strata, donors < 2, donors, population.size)[stratum]
    size = population.size[units.rows]
    take_all = (units.design.inclusion_probability >= NEARLY_CERTAIN) & ~units.take_none
    # New firms have no size but real values, which would swamp the ratio of the smallest band.
    unsized = size <= 0
    if min((donor & unsized).sum(), (donor & ~unsized).sum()) >= 2:
        return np.where(unsized, 2 * MAX_BANDS, _size_classes(size, take_all, donor & ~unsized))
    return _size_classes(size, take_all, donor)


def _size_classes(size: Floats, take_all: Bools, donor: Bools) -> Ints:
    if min((donor & take_all).sum(), (donor & ~take_all).sum()) < DONORS_IN_CLASS:
        return _bands(size, donor)
    return np.where(take_all, MAX_BANDS + _bands(size, donor & take_all), _bands(size, donor & ~take_all))


def _bands(size: Floats, donor: Bools) -> Ints:
    """Bands with about equal numbers of donors. Units of equal size stay together."""
    ordered = np.sort(size[donor])
    count = np.clip(len(ordered) // DONORS_IN_CLASS, 1, MAX_BANDS)
    cuts = ordered[np.arange(1, count) * len(ordered) // count]
    return np.searchsorted(np.unique(cuts[cuts > ordered[0]]), size, side="right")
