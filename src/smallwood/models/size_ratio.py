"""The simplest prediction, a ratio to the size measure, as the starting point of robust fits."""

import numpy as np

from smallwood.models.linear.transformations import typical_magnitude
from smallwood.numerics.arrays import Floats
from smallwood.numerics.sorting import dense_ranks
from smallwood.survey.data import Population, TargetData

NEGLIGIBLE = 1e-12
SMALL_UNIT = 0.02
"""The quantile of the positive sizes below which differences in size no longer tell."""


def log_size(population: Population) -> Floats:
    size = population.size
    return np.log(np.maximum(size / typical_magnitude(size[size > 0], SMALL_UNIT), 1))


def peer_log_size(population: Population) -> Floats:
    """The mean of `log_size` over the units of the same stratum and model domain that have a size."""
    peers = dense_ranks(population.stratum.astype(np.int64) * population.n_domains + population.domain)
    counts = np.maximum(np.bincount(peers, population.size > 0), 1)
    return (np.bincount(peers, population.derived(log_size)) / counts)[peers]


def positive_size(population: Population) -> Floats:
    """The size measure. Where it is zero or negative, as for a new firm, the typical size of its peers."""
    size = population.size
    if (size > 0).all():
        return size
    peers = typical_magnitude(size[size > 0], SMALL_UNIT) * np.exp(population.derived(peer_log_size))
    return np.where(size > 0, size, peers)


def ratio_magnitude(data: TargetData) -> Floats:
    """Each unit's |y| as the ratio estimator predicts it, kept above zero.

    Units with no size get a ratio of their own, since they may be dormant or newborn.
    If the sample has none of them, they are taken to be small.
    """
    population, sample = data.population, data.sample
    size, sized = population.derived(positive_size), population.size > 0
    group = sized[sample.rows].astype(np.intp)
    totals = np.bincount(group, sample.weight * np.abs(sample.y), 2)
    sizes = np.bincount(group, sample.weight * size[sample.rows], 2)
    overall = totals.sum() / sizes.sum() or 1.0
    ratios = np.maximum(
        np.divide(totals, sizes, out=np.full(2, overall), where=sizes > 0), NEGLIGIBLE * overall
    )
    if sized.all():
        return ratios[1] * size
    without_size = ratios[0] * size if sizes[0] else ratios[1] * typical_magnitude(size[sized], SMALL_UNIT)
    return np.where(sized, ratios[1] * size, without_size)
