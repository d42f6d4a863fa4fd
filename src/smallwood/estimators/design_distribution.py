"""Design-based estimates of shares, quantiles and Gini among the active units."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Estimates
from smallwood.estimators.design_total import Support
from smallwood.indicators.definitions import Distribution, is_beyond
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide, quotient
from smallwood.survey.data import Weighted
from smallwood.survey.domains import Domains

WIDEST_REACH = 10
"""In logs. Limits this far apart say nothing, and wider ones would overflow."""


class DesignDistribution:
    """The weighted sample's distribution in each cell. Each error is that of a weighted mean."""

    def __init__(self, units: Weighted, domains: Domains, support: Support) -> None:
        self.units = units
        self.domains = domains
        self.support = support
        self.y = units.y
        self.weight = units.weight * units.active
        self.cells = domains.cells(units.rows)
        active = units.active > 0
        self.distribution = Distribution(domains, self.y[active], units.rows[active], self.weight[active])

    def estimates(self, indicator: Indicator) -> Estimates:
        """A quantile, a share or Gini."""
        estimate = self.distribution.indicator(indicator)
        if indicator.p is not None:
            return self._quantile(estimate, indicator.p)
        if indicator.threshold is not None:
            _, variance, freedom = self._mean(is_beyond(self.y, indicator).astype(float))
            return self.support.report(estimate, variance, freedom, 1.0)
        return self._gini(estimate)

    def _mean(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Each cell's weighted mean of the values, its variance and its degrees of freedom.

        An imputed value is taken to say nothing of where in its domain's distribution the unit lies.
        """
        units = self.units
        design = self.units.design
        count = self.distribution.count
        mean = np.nan_to_num(quotient(self._sums(self.weight * values), count))
        deviation = (values - mean[self.cells]) * units.active
        above = design.linearised(values * units.active, self.domains, by_size=False)
        below = design.linearised(units.active, self.domains, by_size=False)
        spread = quotient(self._sums(units.weight * deviation**2), count)
        variance = above.ratio_variance(mean, below, count) + spread * self._sums(
            self.weight * ~units.observed
        )
        return mean, quotient(variance, count**2), design.freedom(deviation, units.observed, self.domains)

    def _sums(self, values: Floats) -> Floats:
        entries = np.broadcast_to(values, self.cells.shape).ravel()
        return np.bincount(self.cells.ravel(), entries, len(self.domains)).astype(float)

    def _quantile(self, estimate: Floats, p: float) -> Estimates:
        """Woodruff's limits: the quantiles at p - t s and p + t s, with s the error of the share below it.

        With ties the share F at or below the quantile is not p, so its variance is scaled by
        p (1 - p) / (F (1 - F)). The standard error is s times the slope between the limits.
        """
        at_top = estimate == self.distribution.quantile(1.0)
        cut = estimate[self.cells]
        share, variance, freedom = self._mean(np.where(at_top[self.cells], self.y < cut, self.y <= cut) * 1.0)
        variance = quotient(variance * p * (1 - p), share * (1 - share))
        reach = stdtrit(freedom, 0.975) * np.sqrt(np.nan_to_num(variance))
        low = np.maximum(p - reach, 1e-300)
        high = np.minimum(p + reach, 1)
        lower = self.distribution.quantile(low)
        upper = self.distribution.quantile(high)
        slope = quotient(upper - lower, high - low)
        result = self.support.report(estimate, variance * slope**2, freedom, np.abs(estimate))

        # Where ties make both limits the same, they still hold, although no standard error does.
        has_error = self.support.report(estimate, variance, freedom, 1.0).rmse
        has_limits = ~np.isnan(np.asarray(has_error))
        lower = np.where(has_limits & (reach < p), lower, np.nan)
        upper = np.where(has_limits & (reach <= 1 - p), upper, np.nan)
        flags = result.flags | {"no_limit": has_limits & np.isnan(lower + upper)}
        return replace(result, flags=flags, limits=(lower, upper))

    def _gini(self, gini: Floats) -> Estimates:
        """Gini is a mean over pairs, for which linearisation needs the jackknife's corrections in n.

        A sample that misses the extremes has both a low Gini and a low error, so the limits are set in logs.
        """
        _, variance, freedom = self._mean(np.array([self._gini_influence(cell, gini) for cell in self.cells]))
        n = np.maximum(freedom + 1, 3)
        result = self.support.report(gini, variance * (n - 1) ** 2 / (n - 2) ** 2, freedom, 1.0)
        reach = stdtrit(freedom, 0.975) * divide(np.asarray(result.rmse), gini)
        reach = np.where(np.isnan(np.asarray(result.rmse)), np.nan, np.minimum(reach, WIDEST_REACH))
        centre = gini * np.exp(np.minimum(np.log(n / (n - 1)), reach))
        return replace(result, limits=(np.minimum(centre * np.exp(-reach), gini), centre * np.exp(reach)))

    def _gini_influence(self, cell: Ints, gini: Floats) -> Floats:
        """Values whose weighted mean has the same linearised error as Gini's coefficient."""
        order = np.argsort(self.y, kind="stable")
        moments = pd.DataFrame({"count": self.weight, "sum": self.weight * self.y}).iloc[order]
        count_below, sum_below = moments.groupby(cell[order]).cumsum().sort_index().to_numpy().T
        count, whole = moments.groupby(cell[order]).transform("sum").sort_index().to_numpy().T
        distances = self.y * (2 * count_below - count) + whole - 2 * sum_below
        return np.nan_to_num(quotient(distances - gini[cell] * count * self.y, whole))
