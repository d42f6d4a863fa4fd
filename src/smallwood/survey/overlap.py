"""The covariance of two periods' design-based totals, from the units that their samples share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.cell_values import CellValues, membership
from smallwood.survey.design import Design
from smallwood.survey.domains import Domains


@dataclass(frozen=True)
class Terms:
    """One period's sampled units as its variance sees them. Take-all units are left out."""

    unit: Ints
    """Each one's number, which is the same in both periods."""
    probability: Floats
    """Of being selected and responding."""
    stratum: Ints
    """For variance estimation."""
    centred: Bools
    """Whether it is compared with its stratum's mean, as in a sample of fixed size, and not with zero."""
    values: sparse.csr_array
    """A row for each unit and a column for each cell: its weighted value or residual there."""

    @cached_property
    def share(self) -> Floats:
        """1 / n: how much of a unit's value is in the mean that it is compared with."""
        count = np.bincount(self.stratum)[self.stratum]
        return np.where(self.centred & (count > 1), 1 / count, 0.0)

    @cached_property
    def members(self) -> sparse.csr_array:
        """A row for each unit, with a one in its stratum's column."""
        return membership(self.stratum, np.ones(len(self.unit)), self.stratum.max(initial=0) + 1)

    @cached_property
    def means(self) -> sparse.csr_array:
        """Of each stratum in each cell."""
        return self.members.T @ sparse.diags_array(self.share) @ self.values


Sampled = tuple[Design, Floats, Ints, Domains]
"""A period's design, each weighted unit's linearised value, each frame unit's stratum, and the domains."""


def sampling_correlation(earlier: Sampled, later: Sampled, unit: Ints, cell: Ints) -> Floats:
    """For each of the later period's cells, the correlation of its two totals' sampling errors.

    `unit` and `cell` give each later unit's and cell's earlier position, or -1. Clusters are matched by the
    sampled units that they share.
    """
    in_both = unit >= 0
    pair = np.full(len(earlier[2]), -1)
    pair[unit[in_both]] = pair_numbers(earlier[2][unit[in_both]], later[2][in_both])
    # A new unit gets a number that no earlier one has.
    number = np.where(in_both, unit, len(pair) + np.arange(len(unit)))
    first, cluster1 = _unit_terms(*earlier, np.arange(len(pair)))
    second, cluster2 = _unit_terms(*later, number)
    known = np.flatnonzero(cell >= 0)
    to_later = sparse.csr_array((np.ones(len(known)), (cell[known], known)), (len(earlier[3]), len(cell)))
    first = replace(first, values=first.values @ to_later)
    if cluster1 is not None or cluster2 is not None:
        first, second, pair = _by_cluster(first, cluster1, second, cluster2)
    scale = np.sqrt(np.maximum(variance(first), 0) * np.maximum(variance(second), 0))
    found = divide(covariance(first, second, pair), scale, where=scale > 0)
    return np.clip(found, -1, 1)


def _unit_terms(
    design: Design, values: Floats, _: Ints, domains: Domains, number: Ints
) -> tuple[Terms, Ints | None]:
    sampled = ~design.take_all
    rows = design.rows[sampled]
    weight = design.weight[sampled]
    terms = Terms(
        number[rows],
        np.minimum(1 / weight, 1),
        design.stratum[sampled],
        np.full(len(rows), design.fixed_size),
        CellValues.of(weight * values[sampled], domains.cells(rows), len(domains)).own,
    )
    return terms, None if design.cluster is None else design.sampling_unit[sampled]


def _by_cluster(
    first: Terms, cluster1: Ints | None, second: Terms, cluster2: Ints | None
) -> tuple[Terms, Terms, Ints]:
    """Each cluster as one unit. Those in both samples are taken to have been kept on purpose."""
    one = pd.factorize(first.unit if cluster1 is None else cluster1)[0]
    other = pd.factorize(second.unit if cluster2 is None else cluster2)[0]
    _, in_first, in_second = np.intersect1d(first.unit, second.unit, assume_unique=True, return_indices=True)
    links = pd.DataFrame({"one": one[in_first], "other": other[in_second]}).value_counts().reset_index()
    links = links.drop_duplicates("one").drop_duplicates("other")
    number = len(one) + np.arange(other.max(initial=-1) + 1)
    number[links["other"]] = links["one"]

    def summed(terms: Terms, cluster: Ints, numbers: Ints) -> Terms:
        member = np.unique(cluster, return_index=True)[1]
        sums = membership(cluster, np.ones(len(cluster)), len(member)).T @ terms.values
        return Terms(
            numbers, terms.probability[member], terms.stratum[member], terms.centred[member], sums.tocsr()
        )

    pair = np.arange(len(one))
    return summed(first, one, np.arange(one.max(initial=-1) + 1)), summed(second, other, number), pair


def covariance(first: Terms, second: Terms, pair: Ints) -> Floats:
    """C = sum over the units in both samples of (1 - p1 p2 / q) e1 e2 / k, for each cell.

    e is a unit's term less its stratum's mean, and k = 1 - 1/n1 - 1/n2 + n12 / (n1 n2) makes up for those
    means. The chance q of being in both samples is read from the overlap that they have among the frame's
    units with the same two strata. `pair` numbers these by unit, with -1 for a unit that one frame lacks.
    """
    common, one, other = np.intersect1d(first.unit, second.unit, assume_unique=True, return_indices=True)
    p1 = first.probability[one]
    p2 = second.probability[other]
    greatest = np.minimum(p1, p2)
    group = pair[common]
    kept = np.bincount(group, 1 / greatest)[group] / np.bincount(pair[pair >= 0])[group]
    joint = greatest * np.minimum(kept, 1)

    strata = pair_numbers(first.stratum[one], second.stratum[other])
    a1 = first.share[one]
    a2 = second.share[other]
    left = 1 - a1 - a2 + np.bincount(strata)[strata] * a1 * a2
    return _sum_of_products(first, one, second, other, (1 - p1 * p2 / joint) / left)


def variance(terms: Terms) -> Floats:
    """V = sum of (1 - p) e^2 n / (n - 1): the covariance of a sample with itself."""
    every = np.arange(len(terms.unit))
    return _sum_of_products(terms, every, terms, every, (1 - terms.probability) / (1 - terms.share))


def pair_numbers(first: Ints, second: Ints) -> Ints:
    """A number for each combination of the two that occurs."""
    return pd.factorize(first.astype(np.int64) * (second.max(initial=0) + 1) + second)[0]


def _sum_of_products(first: Terms, one: Ints, second: Terms, other: Ints, factor: Floats) -> Floats:
    """Multiplied out, since a term less its stratum's mean is not sparse."""
    weigh = sparse.diags_array(factor.astype(float))
    values1 = first.values[one]
    values2 = weigh @ second.values[other]
    members1 = first.members[one]
    members2 = weigh @ second.members[other]
    return (
        (values1 * values2).sum(axis=0)
        - (first.means * (members1.T @ values2)).sum(axis=0)
        - (second.means * (members2.T @ values1)).sum(axis=0)
        + (first.means * (members1.T @ members2 @ second.means)).sum(axis=0)
    )
