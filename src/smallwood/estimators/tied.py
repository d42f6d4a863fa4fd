"""Targets that are learnt together, as one matrix."""

from dataclasses import dataclass

import numpy as np

from smallwood.estimators.base import Block
from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.data import Population, TargetData, Weighted
from smallwood.survey.identities import Identities
from smallwood.survey.population import joint_population


@dataclass(frozen=True)
class Tied:
    """One target, or several that identities tie. They have the same units with the same weights."""

    population: Population
    units: Weighted
    y: Floats
    """Units by targets."""
    observed: Bools
    """The units that reported all of them. Nothing is learnt from imputed values."""
    origin: Floats
    """With this taken off, the identities have no constants and survive any linear step."""

    @classmethod
    def of(cls, block: Block) -> "Tied":
        """All targets of the block."""
        return cls._of(list(block.data.values()), Identities.of(list(block.data), block.identities).origin)

    @classmethod
    def alone(cls, data: TargetData) -> "Tied":
        """One target."""
        return cls._of([data], np.zeros(1))

    @classmethod
    def _of(cls, targets: list[TargetData], origin: Floats) -> "Tied":
        units = [data.weighted_units for data in targets]
        y = np.column_stack([each.y for each in units])
        observed = np.all([each.observed for each in units], axis=0)
        # Where no unit reported every target, the imputed values are all that there is to learn from.
        observed = observed if observed.any() else ~units[0].take_none
        return cls(joint_population([data.population for data in targets]), units[0], y, observed, origin)
