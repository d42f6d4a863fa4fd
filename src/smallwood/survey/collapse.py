"""Collapsing strata that have too few respondents."""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.strata import Strata


def collapse(strata: Strata, short: Bools, respondents: Floats, size: Floats) -> Ints:
    """For each stratum, the one that heads its collapsed group. It is its own head unless it is `short`.

    A short stratum joins the sound one that is nearest in mean size, among those that differ from it in
    the last stratum column only. If there is none, the short ones there join each other, provided that they
    have two respondents together. Failing that, one more column is let go.
    """
    head = np.arange(len(strata))
    if not short.any():
        return head
    mean_size = _mean_size(strata, size)
    waiting = short.copy()
    sound = ~short & (respondents >= 2)
    for family in _families(strata.labels):
        has_sound = np.bincount(family, sound)[family] > 0
        joining = np.flatnonzero(waiting & has_sound)
        head[joining] = _nearest(family, mean_size, joining, np.flatnonzero(sound))
        waiting[joining] = False

        enough = np.bincount(family, respondents * waiting)[family] >= 2
        pooling = np.flatnonzero(waiting & (enough | (family.max() == 0)))
        _, first, position = np.unique(family[pooling], return_index=True, return_inverse=True)
        head[pooling] = pooling[first][position]
        waiting[pooling] = False
        sound[pooling] = True
    return head[head]


def _families(labels: pd.DataFrame) -> list[Ints]:
    """The strata grouped by all columns but the last, then all but the last two, and at last by none."""
    families: list[Ints] = [np.zeros(len(labels), np.int64)]
    for column in labels.columns[:-1]:
        families.append(pd.factorize(families[-1] * len(labels) + pd.factorize(labels[column])[0])[0])
    return families[::-1]


def _mean_size(strata: Strata, size: Floats) -> Floats:
    """Without a size measure, the sampling fraction stands in, since it mostly rises with size."""
    mean = np.bincount(strata.code, size) / strata.n_population
    if mean.min() == mean.max():
        return strata.n_selected / strata.n_population
    return np.round(mean / np.abs(mean).max(), 11)


def _nearest(family: Ints, size: Floats, seekers: Ints, hosts: Ints) -> Ints:
    """For each seeker, the host in its family whose size is the fewest times larger or smaller."""
    order = np.lexsort((size, family))
    place = np.argsort(order)
    hosts = order[np.sort(place[hosts])]
    above = np.searchsorted(place[hosts], place[seekers])
    lower = hosts[np.maximum(above - 1, 0)]
    upper = hosts[np.minimum(above, len(hosts) - 1)]

    def distance(others: Ints) -> Floats:
        own = size[seekers]
        theirs = size[others]
        gap = np.abs(own - theirs) / np.where(own == theirs, 1, np.abs(own) + np.abs(theirs))
        return np.where(family[others] == family[seekers], gap, np.inf)

    return np.where(distance(lower) <= distance(upper), lower, upper)
