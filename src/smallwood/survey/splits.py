"""Splits of a stratified sample into a training set and the units on which a model is tested."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.data import Weighted
from smallwood.survey.design import Design
from smallwood.survey.domains import Domains


class Splits:
    """Only the units with a weight above 1 are split. Arguments have an entry for each of them."""

    def __init__(self, units: Weighted, domains: Domains) -> None:
        design = units.design
        self.positions = np.flatnonzero(design.represented > 0)
        """Among the weighted units."""
        self.rows = units.rows[self.positions]
        self.weight = units.weight[self.positions]
        self.stratum = design.stratum[self.positions]
        self.probability = design.inclusion_probability[self.positions]
        self.sampling_unit = pd.factorize(design.sampling_unit[self.positions])[0]
        self.domains = domains

    def training_sets(self, count: int, rng: np.random.Generator) -> Iterator[Bools]:
        """Half of each stratum's units or clusters, so long as that leaves two.

        They come in disjoint pairs, so that an outlier is tested about as often as it is trained on.
        """
        stratum = self.stratum[np.unique(self.sampling_unit, return_index=True)[1]]
        counts = np.bincount(stratum)
        n = counts[stratum]
        start = (np.cumsum(counts) - counts)[stratum]
        place = np.empty(len(n), int)
        for split in range(count):
            if split % 2 == 0:
                shuffled = rng.permutation(len(n))
                place[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(n))
            rank = n - 1 - (place - start) if split % 2 else place - start
            yield (rank < np.minimum(n // 2, n - 2))[self.sampling_unit]

    def split_weight(self, training: Bools) -> Floats:
        """1 in the training set, else (N_h - m_h) / (n_h - m_h), in a form that suits unequal weights."""
        growth = np.bincount(self.stratum) / np.maximum(np.bincount(self.stratum, ~training), 1)
        return 1 + (self.weight - 1) * growth[self.stratum] * ~training

    def variance(self, residual: Floats, weight: Floats) -> Floats:
        """Each cell's variance, had these been the weights of a stratified sample."""
        design = Design.stratified(self.rows, weight, self.stratum, weight * self.probability)
        return design.variance(residual, self.domains)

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
