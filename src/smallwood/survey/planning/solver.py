"""The best sampling fractions for given strata, and whole sample sizes from them.

At the optimum, one more unit of cost gains the same in each stratum that is not at a bound. Given a weight
for each figure, that fixes the fractions. The weights of the constraints are Lagrange multipliers, which
rise while their constraint is broken and fall while it is slack, as in Chromy's solution of Bethel's problem.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.planning.anticipated import Anticipation

ITERATIONS = 400
TOLERANCE = 1e-4
"""The change in the sample, as a share of it, and the breach of a constraint, at which the iteration ends."""
ROUGH_ITERATIONS = 60
ROUGH_TOLERANCE = 3e-3
"""Enough for probabilities that only decide where the bands are cut."""
NEGLIGIBLE_CV = 0.005
"""Below it, precision is worth less and less. Else the last few units of a domain would always be taken."""
LOG_RANGE = 40.0
"""How far a log multiplier may move, so that one of a constraint that cannot be met stays finite."""


@dataclass(frozen=True)
class Aim:
    """Either the least error for a budget or, without one, the least cost. Both keep the limits."""

    limits: Floats
    """Each figure's largest squared CV, or infinity."""
    table: Ints
    """Each figure's table, which is one target in one breakdown."""
    priority: Floats
    """Each table's weight."""
    budget: float | None = None
    is_binding: bool = True
    """False if the limits may yield where the strata cannot meet them."""

    def error(self, variances: Floats) -> tuple[float, Floats]:
        """The log of the weighted geometric mean, over the tables, of their mean CV, and its derivatives.

        On logs, a gain of a tenth counts the same in a coarse table as in a fine one with far larger CVs.
        """
        cv = np.sqrt(variances + NEGLIGIBLE_CV**2)
        sums = np.bincount(self.table, cv)
        share = self.priority / self.priority.sum()
        return float(share @ np.log(sums / np.bincount(self.table))), (share / sums)[self.table] / (2 * cv)


@dataclass(frozen=True)
class Allocation:
    """The problem of allocating a sample to strata."""

    anticipation: Anticipation
    units: Ints
    least: Floats | Ints
    cost: Floats
    """Of one unit of each stratum."""

    def solve(self, aim: Aim, rough: bool = False) -> Floats:
        """The sample sizes, before rounding."""
        tolerance = ROUGH_TOLERANCE if rough else TOLERANCE
        limited = np.isfinite(aim.limits)
        limits = aim.limits[limited]
        first = -np.log(limits) - (0 if aim.budget is None else np.log(10 * max(len(limits), 1)))
        moved = np.zeros(len(limits))
        steps = np.ones(len(limits))
        breach = np.zeros(len(limits))
        price = 0.0
        sizes = self.scaled(self.units.astype(float), aim.budget or float(self.cost @ self.units) / 2)
        for iteration in range(ROUGH_ITERATIONS if rough else ITERATIONS):
            variances, slopes = self.anticipation.gains(sizes / self.units)
            earlier = breach
            breach = np.clip(np.log(np.maximum(variances[limited] / limits, 1e-300)), -2, 2)
            # Each multiplier has its own step, which grows until it overshoots.
            steps = np.clip(steps * np.where(breach * earlier < 0, 0.5, 1.2), 0.01, 1000)
            move = np.clip(steps * breach, -2, 2) * (iteration > 0)
            moved = np.clip(moved + move, -LOG_RANGE / 2, LOG_RANGE)
            weights = np.zeros(len(variances)) if aim.budget is None else aim.error(variances)[1]
            weights[limited] += np.exp(first + moved)
            curved, straight = slopes(weights)
            if aim.budget is not None:
                price = self._price(curved, straight, aim.budget, price)
            best = self._best(curved, straight, price)
            change = self.cost @ np.abs(best - sizes) / (self.cost @ sizes)
            # The model's slopes hold only nearby, so its steps are halved.
            sizes = best if self.anticipation.effect is None else (sizes + best) / 2
            slack = (
                np.exp(first + moved)
                @ np.abs(variances[limited] - limits)
                / (np.exp(price) * self.cost @ sizes)
            )
            if iteration > 1 and max(change, slack, breach.max(initial=0)) < tolerance:
                break
        return sizes

    def _best(self, curved: Floats, straight: Floats, log_price: float) -> Floats:
        """Where the gain from a stratum's fraction f, curved / f^2 + straight, equals its price."""
        net = np.exp(log_price) * self.cost * self.units - straight
        fraction = np.sqrt(np.divide(curved, net, out=np.ones(len(net)), where=net > curved))
        return np.maximum(fraction * self.units, self.least)

    def _price(self, curved: Floats, straight: Floats, budget: float, near: float) -> float:
        """The log of the price at which the budget is just spent."""

        def excess(log_price: float) -> float:
            return float(self.cost @ self._best(curved, straight, log_price) / budget - 1)

        for reach in (0.05, 1, 20, 200):
            if excess(near - reach) >= 0 >= excess(near + reach):
                return float(brentq(excess, near - reach, near + reach, xtol=1e-9))
        return 200 * np.sign(excess(0))

    def scaled(self, shares: Floats, budget: float) -> Floats:
        """Sample sizes in proportion to `shares`, within their bounds, that cost the budget."""
        curved = (shares / self.units) ** 2 * self.cost * self.units
        flat = np.zeros(len(shares))
        return self._best(curved, flat, self._price(curved, flat, budget, 0))

    def rounded(self, sizes: Floats, aim: Aim) -> Ints:
        """Whole sample sizes that stay within the budget or, without one, meet all the limits."""
        if aim.budget is None:
            return self._meeting(np.rint(sizes).astype(int), aim.limits)
        counts = np.floor(sizes + 1e-9).astype(int)
        while True:
            left = aim.budget * (1 + 1e-12) - self.cost @ counts
            open_strata = np.flatnonzero((counts < self.units) & (self.cost <= left))
            if len(open_strata) == 0:
                return counts
            # Variance is convex in the sample size, so a small stratum is rounded up sooner than a large one.
            need = (sizes**2 / (counts * (counts + 1)))[open_strata]
            order = open_strata[np.argsort(-need.round(9), kind="stable")]
            counts[order[np.cumsum(self.cost[order]) <= left]] += 1

    def _meeting(self, counts: Ints, limits: Floats) -> Ints:
        """Add units where they do most for the figures that miss, until none does."""
        while True:
            variances, slopes = self.anticipation.gains(counts / self.units)
            missed = variances > limits
            if not missed.any():
                return counts
            curved, straight = slopes(missed / limits)
            gain = (curved * self.units / (counts * (counts + 1)) + straight / self.units) / self.cost
            useful = np.flatnonzero((counts < self.units) & (gain > 0))
            order = useful[np.argsort(-gain[useful], kind="stable")]
            if len(order) == 0:
                return counts
            counts[order[: 1 + missed.sum() // 4]] += 1
