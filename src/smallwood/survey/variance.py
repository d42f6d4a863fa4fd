"""The design variance of domain totals, in time and memory proportional to the sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Weighted
from smallwood.survey.domains import Breakdown


@dataclass(frozen=True)
class Crossing:
    """The pairs of a stratum and a domain that occur among some units."""

    stratum: Ints
    pair: Ints
    """Each unit's."""
    pair_stratum: Ints
    pair_domain: Ints
    n_domains: int

    @classmethod
    def of(cls, stratum: Ints, breakdown: Breakdown, rows: Ints) -> "Crossing":
        pair, keys = pd.factorize(stratum.astype(np.int64) * len(breakdown) + breakdown.code[rows])
        return cls(stratum, pair, keys // len(breakdown), keys % len(breakdown), len(breakdown))

    def by_pair(self, values: Floats) -> Floats:
        return np.bincount(self.pair, values).astype(float)

    def by_stratum(self, values: Floats) -> Floats:
        """For each pair, the sum over its whole stratum."""
        return np.bincount(self.stratum, values).astype(float)[self.pair_stratum]

    def by_domain(self, of_pairs: Floats) -> Floats:
        return np.bincount(self.pair_domain, of_pairs, self.n_domains).astype(float)


def stratified_variance(
    crossing: Crossing, values: Floats, weight: Floats, relative_weight: Floats
) -> Floats:
    """The variance of each domain's sum of weight times value.

    V = sum_i k_i c_i (z_i - a_i B_h)^2, with z = w y inside the domain and 0 outside, c = 1 - 1 / w,
    a = w / relative weight and B_h = sum c z / sum c a over the stratum. With equal weights k = n / (n - 1)
    and this is the stratified formula; with unequal probabilities it is close to Hajek's approximation.
    """
    c, z, a = 1 - 1 / weight, weight * values, weight / relative_weight
    # A stratum's only unit is compared with zero.
    n = crossing.by_stratum((c > 0).astype(float))
    centre = np.divide(crossing.by_pair(c * z), crossing.by_stratum(c * a), out=np.zeros(len(n)), where=n > 1)
    k = c * _leverage_correction(crossing.stratum, c * a)
    inside = crossing.by_pair(k * (z - a * centre[crossing.pair]) ** 2)
    outside = centre**2 * np.maximum(crossing.by_stratum(k * a**2) - crossing.by_pair(k * a**2), 0)
    return crossing.by_domain(inside + outside)


def _leverage_correction(stratum: Ints, pull: Floats) -> Floats:
    """A heavy unit, as in a collapsed stratum, draws the mean to itself and so hides its own residual."""
    share = np.divide(pull, np.bincount(stratum, pull)[stratum], out=np.zeros(len(pull)), where=pull > 0)
    left = (1 - share) ** 2 + np.maximum(np.bincount(stratum, share**2)[stratum] - share**2, 0)
    return 1 / np.where(left > 0, left, 1)


def sampling_variance(units: Weighted, breakdown: Breakdown, values: Floats) -> Floats:
    """It includes unit non-response, through the adjusted weights, and takes imputed values as observed."""
    crossing = Crossing.of(units.stratum, breakdown, units.rows)
    return stratified_variance(crossing, values, units.weight, units.relative_weight)


def imputation_variance(units: Weighted, breakdown: Breakdown) -> Floats:
    """What ratio imputation adds to the variance of a domain's total (Sarndal 1992).

    The terms are the imputed units' own errors, the error of each class's ratio, and the covariance of that
    with the sampling error of the donors inside the domain.
    """
    model = units.imputation
    if model is None:
        return np.zeros(len(breakdown))
    crossing, squares = Crossing.of(model.group, breakdown, units.rows), model.error**2
    imputed_size = crossing.by_pair(units.weight * model.size)
    own = crossing.by_pair(units.weight * squares * ~units.observed)
    of_ratio = imputed_size**2 * crossing.by_stratum(model.share**2 * squares)
    covariance = imputed_size * crossing.by_pair((units.weight - 1) * model.share * squares)
    return crossing.by_domain(own + of_ratio + 2 * covariance)
