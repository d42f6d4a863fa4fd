"""Collapsing strata that have too few respondents."""

import numpy as np
import pandas as pd

from smallwood.arrays import Bools, Floats, Ints
from smallwood.survey.strata import Strata


def collapse(strata: Strata, short: Bools, respondents: Floats, size: Floats) -> Ints:
    """For each stratum, the one that heads its collapsed group. It is its own head unless it is `short`.

    A short stratum joins the sound one that is next to it in mean size, among those that differ from it in
    the last stratum column only. If there is none, the short ones there join each other, provided that they
    have two respondents together. Failing that, one more column is let go.
    """
    head = np.arange(len(strata))
    if not short.any():
        return head
    rank = _rank_by_size(strata, size)
    waiting, sound = short.copy(), ~short & (respondents >= 2)
    for family in _families(strata.labels):
        has_sound = np.bincount(family, sound)[family] > 0
        joining = np.flatnonzero(waiting & has_sound)
        # Families lie further apart than any two ranks, so the nearest stratum is in the same one.
        head[joining] = _nearest(family * 2 * len(strata) + rank, joining, np.flatnonzero(sound))
        waiting[joining] = False

        enough = np.bincount(family, respondents * waiting)[family] >= 2
        pooling = np.flatnonzero(waiting & (enough | (family.max() == 0)))
        _, first, position = np.unique(family[pooling], return_index=True, return_inverse=True)
        head[pooling] = pooling[first][position]
        waiting[pooling], sound[pooling] = False, True
    return head[head]


def _families(labels: pd.DataFrame) -> list[Ints]:
    """The strata grouped by all columns but the last, then all but the last two, and at last by none."""
    families: list[Ints] = [np.zeros(len(labels), np.int64)]
    for column in labels.columns[:-1]:
        families.append(pd.factorize(families[-1] * len(labels) + pd.factorize(labels[column])[0])[0])
    return families[::-1]


def _rank_by_size(strata: Strata, size: Floats) -> Ints:
    """Ties, as without a size measure, go by sampling fraction, which mostly rises with size."""
    mean = np.bincount(strata.code, size) / strata.n_population
    relative = np.round(mean / (np.abs(mean).max() or 1), 11)
    return np.argsort(np.lexsort((strata.n_selected / strata.n_population, relative)))


def _nearest(place: Ints, seekers: Ints, hosts: Ints) -> Ints:
    hosts = hosts[np.argsort(place[hosts])]
    above = np.searchsorted(place[hosts], place[seekers])
    lower, upper = hosts[np.maximum(above - 1, 0)], hosts[np.minimum(above, len(hosts) - 1)]
    return np.where(abs(place[seekers] - place[lower]) <= abs(place[upper] - place[seekers]), lower, upper)
