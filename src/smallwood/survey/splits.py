"""Splits of a stratified sample into a training set and the units on which a model is tested."""

from collections.abc import Iterator, Sequence

import numpy as np

from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.data import Weighted
from smallwood.survey.domains import Domains
from smallwood.survey.variance import Crossing, stratified_variance


class Splits:
    """Only the units with a weight above 1 are split. Arguments have an entry for each of them."""

    def __init__(self, units: Weighted, domains: Domains) -> None:
        self.positions = np.flatnonzero(units.weight > 1)
        """Among the weighted units."""
        self.rows, self.weight = units.rows[self.positions], units.weight[self.positions]
        self.stratum = units.stratum[self.positions]
        self.relative_weight = units.relative_weight[self.positions]
        self.domains = domains
        self.crossings = [Crossing.of(self.stratum, part, self.rows) for part in domains.breakdowns]

    def training_sets(self, count: int, rng: np.random.Generator) -> Iterator[Bools]:
        """Half of each stratum, so long as that leaves two.

        They come in disjoint pairs, so that an outlier is tested about as often as it is trained on.
        """
        counts = np.bincount(self.stratum)
        n, start = counts[self.stratum], (np.cumsum(counts) - counts)[self.stratum]
        place = np.empty(len(n), int)
        for split in range(count):
            if split % 2 == 0:
                shuffled = rng.permutation(len(n))
                place[shuffled[np.argsort(self.stratum[shuffled], kind="stable")]] = np.arange(len(n))
            yield (n - 1 - (place - start) if split % 2 else place - start) < np.minimum(n // 2, n - 2)

    def split_weight(self, training: Bools) -> Floats:
        """1 in the training set, else (N_h - m_h) / (n_h - m_h), in a form that suits unequal weights."""
        growth = np.bincount(self.stratum) / np.maximum(np.bincount(self.stratum, ~training), 1)
        return 1 + (self.weight - 1) * growth[self.stratum] * ~training

    def variance(self, residual: Floats, weight: Floats) -> Floats:
        parts = [stratified_variance(each, residual, weight, self.relative_weight) for each in self.crossings]
        return np.concatenate(parts)

    def noise(self, residual: Floats, training_sets: Sequence[Bools]) -> Floats:
        """The sum over these splits of V_k - (T_k - T)^2 - V, for residuals that no split changes.

        T and V are the whole sample's. Each term has mean zero over all possible splits, so this is the luck
        of the draw alone.
        """
        noise = -len(training_sets) * self.variance(residual, self.weight)
        for weight in map(self.split_weight, training_sets):
            deviation = self.domains.sum((weight - self.weight) * residual, self.rows)
            noise = noise + self.variance(residual, weight) - deviation**2
        return noise
