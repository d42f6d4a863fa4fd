"""Calibration factors g such that the sum of g w x over the sample is a known total of x."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.least_squares import Basis, gram_matrix
from smallwood.survey.cell_values import CellValues

MAX_ITERATIONS = 200
TOLERANCE = 1e-11
"""For the gaps in the totals, in units of their columns' standard deviations."""


@dataclass(frozen=True)
class Distance:
    """How a factor follows from u = x'l (Deville and Sarndal 1992).

    `linear` is 1 + u, clipped to the bounds. `raking` is exp(u). `logit` rises from the lower bound to the
    upper one, through 1 with a slope of 1.
    """

    method: Literal["linear", "raking", "logit"] = "linear"
    bounds: tuple[float, float] = (-np.inf, np.inf)

    def at(self, shift: Floats) -> tuple[Floats, Floats, Floats]:
        """The factors, their slopes and their integrals."""
        if self.method == "raking":
            factors = np.exp(np.minimum(shift, 100))
            return factors, factors, factors
        if self.method == "linear":
            factors = np.clip(1 + shift, *self.bounds)
            return factors, (factors == 1 + shift).astype(float), factors * (1 + shift - factors / 2)
        low, high = self.bounds
        rate = (high - low) / ((1 - low) * (high - 1))
        logit = rate * shift + np.log((1 - low) / (high - 1))
        share = expit(logit)
        integral = low * shift + (high - low) / rate * np.logaddexp(0, logit)
        return low + (high - low) * share, (high - low) * rate * share * (1 - share), integral

    def solve(self, x: Floats, weight: Floats, totals: Floats) -> Floats | None:
        """Each unit's u, or None if no factors give the totals. Aliased columns' totals are passed over.

        Newton's method on the convex dual problem, with steps halved until it improves.
        """
        share = weight / weight.sum()
        rotation = Basis.of(x, share).rotation
        z = x @ rotation
        goal = totals @ rotation / weight.sum()
        multipliers = np.zeros(len(goal))

        def objective(trial: Floats) -> float:
            return float(share @ self.at(z @ trial)[2] - goal @ trial)

        for _ in range(MAX_ITERATIONS):
            factors, slopes, _ = self.at(z @ multipliers)
            gap = goal - (factors * share) @ z
            if np.abs(gap).max(initial=0) < TOLERANCE:
                return z @ multipliers
            step = np.linalg.solve(gram_matrix(z, share * slopes) + 1e-12 * np.eye(len(gap)), gap)
            level = objective(multipliers)
            while objective(multipliers + step) > level + 1e-14 * (1 + abs(level)):
                step /= 2
            multipliers = multipliers + step
        return None


@dataclass(frozen=True)
class Calibration:
    """The last step of the weighting. Each array has an entry, or a row, for each selected unit."""

    x: Floats
    factors: Floats
    free: Bools
    """The units whose weights it moves. Take-all units keep theirs."""
    distance: Distance | None = None
    """None where the weights were supplied."""

    def basis(self, weight: Floats) -> Floats:
        """The columns of the free units, made orthonormal under the weights before calibration."""
        return self.x @ Basis.of(self.x, weight * self.free).rotation * self.free[:, None]

    def residuals(self, values: CellValues, weight: Floats, basis: Floats) -> CellValues:
        """g (z - x'B), with B from a regression for each cell: a calibrated total has their variance."""
        return values.plus(-basis, values.weighted_sums(basis.T * weight)).times_units(self.factors)

    def repeated(self, replicate: Floats, weight: Floats) -> Floats:
        """A replicate's weights, calibrated to the totals that the sample's `weight` was calibrated to.

        Where the bounds can't be kept, or the method is unknown, it is linear from the sample's factors.
        """
        free = self.free & (replicate > 0)
        totals = (weight * self.factors - replicate * ~free) @ self.x
        for distance, start in ((self.distance, replicate), (Distance(), replicate * self.factors)):
            if distance and (shift := distance.solve(self.x[free], start[free], totals)) is not None:
                replicate = replicate.copy()
                replicate[free] = start[free] * distance.at(shift)[0]
                break
        return replicate
