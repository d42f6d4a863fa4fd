"""How the units were drawn, and the sampling variance that follows from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.cell_values import CellValues, group_means, membership
from smallwood.survey.domains import Domains

ALIKE_DIGITS = 3
"""Relative changes of weights that agree to so many decimals are the same, but for rounding."""


@dataclass(frozen=True)
class Stage:
    """One stage of sampling. Its sampling units are clusters or single units, each in a group.

    V = sum k c (t - a B)^2, where t is a sampling unit's weighted total, c its finite population correction
    and B = sum c t / sum c a over its group. With equal weights a = 1 and k = n / (n - 1), which is the
    textbook formula. With unequal probabilities it is close to Hajek's approximation.
    """

    group: Ints
    """The stratum, or in the second stage the cluster."""
    correction: Floats
    level: Floats
    """a. It is zero where the sample's size is random, so that nothing is centred."""

    @cached_property
    def counts(self) -> Floats:
        """For each sampling unit, those in its group that were not certain to be drawn."""
        return np.bincount(self.group, self.correction > 0).astype(float)[self.group]

    @cached_property
    def _centring(self) -> tuple[sparse.csr_array, sparse.csr_array, Floats]:
        """The matrices for - a B, and k c. A group's only sampling unit is compared with zero."""
        level = self.level * (self.counts > 1)
        sums = np.bincount(self.group, self.correction * level)
        share = self.correction * level / np.where(sums > 0, sums, 1)[self.group]
        # A heavy unit draws the mean to itself, and k keeps it from hiding its own residual.
        left = (1 - share) ** 2 + np.maximum(np.bincount(self.group, share**2)[self.group] - share**2, 0)
        means = group_means(self.group, self.correction, sums)
        return membership(self.group, -level, len(sums)), means, self.correction / np.where(left > 0, left, 1)

    def variance(self, totals: CellValues) -> Floats:
        """Each cell's V."""
        spread, means, factor = self._centring
        return totals.mixed(np.ones(len(factor)), spread, means).sum_of_squares(factor)

    def resample(self, rng: np.random.Generator) -> Floats:
        """Factors for the weights, with mean 1 and the variance V (Rao, Wu and Yue 1992).

        Of a group's n sampling units n - 1 are drawn with replacement, unit i r times, and its factor is
        1 + sqrt(c) (r n / (n - 1) - 1). Where nothing is centred, r n / (n - 1) is 0 or 2 with equal chances.
        """
        times = 2.0 * rng.integers(0, 2, len(self.group))
        centred = np.flatnonzero((self.correction > 0) & (self.level > 0) & (self.counts > 1))
        centred = centred[np.argsort(self.group[centred], kind="stable")]
        n = self.counts[centred].astype(int)
        start = np.searchsorted(self.group[centred], self.group[centred])
        draws = (start + rng.integers(0, n))[np.arange(len(n)) > start]
        times[centred] = np.bincount(draws, minlength=len(n)) * n / (n - 1)
        return 1 + np.sqrt(self.correction) * (times - 1)


@dataclass(frozen=True)
class LoneStrata:
    """The strata with a single sampling unit, and the partners that say what to expect of each.

    Such a unit is compared with its partners' ratio to size, times the frame's size in its stratum and
    domain (Hansen, Hurwitz and Madow 1953). The partners' own variances stay as they are.
    """

    is_lone: Bools
    """For each selected unit, as is the next."""
    partners: Ints
    """The group of strata that its stratum was collapsed into."""
    size: Floats
    """Each stratum's mean size."""
    frame_rows: Ints
    """The population units of the lone strata."""
    frame_stratum: Ints


@dataclass(frozen=True)
class Selection:
    """The selected units, non-respondents included."""

    rows: Ints
    """Their population positions, ascending."""
    weight: Floats
    """One over the inclusion probability."""
    stratum: Ints
    cluster: Ints | None = None
    """Numbered from 0 without gaps."""
    cluster_weight: Floats | None = None
    """For each cluster, one over its own inclusion probability."""
    fixed_size: bool = True
    """Whether each stratum's number of sampling units was fixed, as it is not in a Poisson sample."""
    level: Floats | None = None
    """How a unit's weight departs from its design weight, if the weights hold a response adjustment."""
    lone: LoneStrata | None = None
    replicates: Floats | None = None
    """Supplied replicates by units: each weight's relative change."""
    replicate_scales: Floats | None = None
    """What each replicate's squared deviation counts for in the variance."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def primary_unit(self) -> Ints:
        """Each unit's first-stage sampling unit."""
        return np.arange(len(self)) if self.cluster is None else self.cluster

    @cached_property
    def primary_sums(self) -> sparse.csr_array:
        """The matrix that adds units up to their first-stage sampling units."""
        return membership(self.primary_unit, np.ones(len(self)), len(self.first_stage.group)).T.tocsr()

    @cached_property
    def first_stage(self) -> Stage:
        """The drawing of clusters, or of units where there are none."""
        weight = self.weight if self.cluster_weight is None else self.cluster_weight
        stratum = np.zeros(len(weight), int)
        stratum[self.primary_unit] = self.stratum
        level = np.ones(len(weight)) if self.level is None else self.level
        return Stage(stratum, np.maximum(1 - 1 / weight, 0), level * self.fixed_size)

    @cached_property
    def second_stage(self) -> Stage | None:
        """The drawing of units in clusters, with c = (1 - m / M) times the cluster's probability."""
        if self.cluster is None or self.cluster_weight is None:
            return None
        correction = 1 / self.cluster_weight[self.cluster] - 1 / self.weight
        correction[correction < 1e-12] = 0
        # A cluster's only sampled unit has no spread to show, so those of a stratum are compared.
        is_single = np.bincount(self.cluster)[self.cluster] == 1
        group = pd.factorize(np.where(is_single, -1 - self.stratum, self.cluster))[0]
        return Stage(group, correction, np.where(is_single, self.weight, 1))

    @cached_property
    def independent_unit(self) -> Ints:
        """Each unit's cluster, or a code of its own where its cluster was certain to be drawn.

        Supplied replicates show the clusters, as the units whose weights always change alike.
        """
        unit = self.primary_unit
        is_certain = self.first_stage.correction[unit] == 0
        if self.replicates is not None and self.cluster is None:
            unit = np.unique(self.replicates.round(ALIKE_DIGITS), axis=1, return_inverse=True)[1].ravel()
            is_certain = ~self.replicates.round(ALIKE_DIGITS).any(axis=0)
        return np.where(is_certain, len(self) + np.arange(len(self)), unit)

    @property
    def may_be_clustered(self) -> bool:
        """Whether units may have come into the sample together."""
        return self.cluster is not None or self.replicates is not None

    @cached_property
    def independent_stratum(self) -> Ints:
        """Each unit's stratum, or a code for its cluster where that was certain to be drawn."""
        if self.cluster is None:
            return self.stratum
        is_certain = self.independent_unit >= len(self)
        return np.where(is_certain, self.stratum.max() + 1 + self.cluster, self.stratum)

    def variance(self, weighted: CellValues) -> Floats:
        """The variance of each cell's sum of these weighted values."""
        if self.replicates is not None:
            return self.replicate_variance(weighted.weighted_sums(self.replicates))
        if self.second_stage is None:
            return self.first_stage.variance(weighted)
        between = self.first_stage.variance(weighted.summed(self.primary_sums))
        return between + self.second_stage.variance(weighted)

    def replicate_variance(self, estimates: Floats) -> Floats:
        """The scaled sum of squares about the replicates' mean, from a matrix of replicates by cells."""
        assert self.replicate_scales is not None
        return self.replicate_scales @ (estimates - estimates.mean(axis=0)) ** 2

    def less_expected(self, weighted: CellValues, domains: Domains, by_size: bool) -> CellValues:
        """The weighted values, with what its partners lead one to expect taken off each lone stratum."""
        if (lone := self.lone) is None:
            return weighted
        mean_size = lone.size if by_size else np.ones(len(lone.size))
        size = mean_size[self.stratum]
        frame_size = mean_size[lone.frame_stratum]
        is_sampled = self.first_stage.correction[self.primary_unit] > 0
        n_strata = len(lone.size)

        def of_partners(values: Floats) -> Floats:
            values = values * is_sampled
            own = np.bincount(self.stratum, values)[self.stratum]
            return (np.bincount(lone.partners, values)[lone.partners] - own) * lone.is_lone

        overall = weighted.overall()
        n_partners = np.round(of_partners(1 / np.bincount(self.primary_unit)[self.primary_unit]))
        has_partners = n_partners > 0
        ratio = (
            has_partners * of_partners(overall) / np.where(has_partners, of_partners(self.weight * size), 1)
        )
        # The partners' mean has noise too: a difference from it has 1 + 1 / m times the unit's variance.
        kept = np.where(has_partners, np.sqrt(n_partners / (n_partners + 1)), 1)

        expected = CellValues.of(
            (1 - kept) * ratio * self.weight * size, domains.cells(self.rows), len(domains)
        )
        frame = CellValues.of(frame_size, domains.cells(lone.frame_rows), len(domains))
        frame_sums = membership(lone.frame_stratum, np.ones(len(frame_size)), n_strata).T @ frame.own
        n_units = np.maximum(np.bincount(self.stratum, lone.is_lone), 1)[self.stratum]
        spread = membership(self.stratum, -ratio / n_units, n_strata)
        return (weighted.times_units(kept) + expected).plus(spread, frame_sums.tocsr())

    def leverage(self, basis: Floats, weight: Floats) -> Floats:
        """For each unit, the share of its sampling unit's squared residual that a fit on `basis` hides.

        The part of its stratum's mean is left out, since the factor n / (n - 1) makes up for that.
        """
        unit = self.independent_unit
        squares = _squared_means(unit, basis, weight)
        n = self.first_stage.counts[self.primary_unit]
        centred = (squares - _squared_means(self.stratum, basis, weight)) * n / np.maximum(n - 1, 1)
        squares = np.where((n > 1) & self.fixed_size, centred, squares)
        return np.clip(squares * np.bincount(unit, weight)[unit], 0, 1)

    def resample(self, rng: np.random.Generator) -> Floats:
        """One bootstrap replicate's factors for the design weights."""
        factors = self.first_stage.resample(rng)[self.primary_unit]
        if self.second_stage is None:
            return factors
        # Scaled by the root of the first factor, which has mean 1, so that no weight falls far below zero.
        return factors + np.sqrt(factors) * (self.second_stage.resample(rng) - 1)


def _squared_means(group: Ints, basis: Floats, weight: Floats) -> Floats:
    """For each unit, the squared length of its group's weighted mean row."""
    group = pd.factorize(group)[0]
    means = group_means(group, weight, np.bincount(group, weight)) @ basis
    return np.einsum("ij,ij->i", means, means)[group]
