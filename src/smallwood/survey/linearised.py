"""Estimates as linear functions of the selected units, which is all that a variance needs of them."""

from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide
from smallwood.survey.cell_values import CellValues
from smallwood.survey.selection import Selection


@dataclass(frozen=True)
class Regression:
    """The part of an assisting model that was fitted to the sample by linear equations.

    A unit's calibration factor for cell d is 1_d + instruments @ multipliers[:, d].
    """

    instruments: Floats
    """Units by parameters, for the weighted units that were selected."""
    multipliers: Floats
    """Parameters by cells."""
    basis: Floats
    """Units by parameters: a unit's leverage is its weight times the sum of its squares here."""


@dataclass(frozen=True)
class Linearised:
    """An estimate for each cell, as the weighted values of the selected units whose sum has its error."""

    selection: Selection
    sampling: CellValues
    response: CellValues | None = None
    """Values whose squares add the variance of response that the sampling variance misses."""

    def less(self, factors: Floats, other: "Linearised") -> "Linearised":
        """This estimate minus the other one times a factor for each cell."""
        factors = -np.nan_to_num(factors)
        response = self.response
        if other.response is not None:
            scaled = other.response.times_cells(factors)
            response = scaled if response is None else response + scaled
        return Linearised(self.selection, self.sampling + other.sampling.times_cells(factors), response)

    def variance(self) -> Floats:
        """Each cell's."""
        return self.selection.variance(self.sampling) + self._of_response()

    def ratio_variance(self, ratio: Floats, below: "Linearised", denominator: Floats) -> Floats:
        """The variance of this estimate over `below`, times the square of that denominator.

        It is the variance of Y - R X. Supplied replicates each divide by their own X.
        """
        difference = self.less(ratio, below)
        replicates = self.selection.replicates
        if replicates is None:
            return difference.variance()
        growth = 1 + divide(below.sampling.weighted_sums(replicates), denominator)
        # A replicate that leaves a domain empty has no ratio there.
        growth[np.abs(growth) < 1e-9] = 0
        deviations = divide(difference.sampling.weighted_sums(replicates), growth)
        return self.selection.replicate_variance(deviations) + difference._of_response()

    def _of_response(self) -> Floats | float:
        return 0.0 if self.response is None else self.response.sum_of_squares(np.ones(len(self.selection)))
