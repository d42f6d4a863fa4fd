"""Totals over time, and the indices and annual figures that follow from them, each with its error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.config.period import Period
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide

CLEAR_CORRELATION = 0.2
"""Below it, the ratio of two correlations is mostly noise."""


@dataclass(frozen=True)
class Levels:
    """Each array has a row for each series and a column for each period, with NaN for no figure."""

    periods: list[Period]
    """Consecutive."""
    total: Floats
    rmse: Floats
    change_rmse: Floats
    """Of the change on the period before."""
    change_year_rmse: Floats

    def positions(self, year: int) -> list[int] | None:
        """The columns of a year, if the series spans it whole."""
        found = [position for position, period in enumerate(self.periods) if period.year == year]
        return found if len(found) == self.periods[0].per_year else None

    def annual_total(self, positions: list[int]) -> tuple[Floats, Floats]:
        """The sum of these periods and its error, the root of sum c_st rmse_s rmse_t."""
        # An unknown correlation is taken to be the one that makes the error largest.
        variance = self._variance(dict.fromkeys(positions, 1.0), unknown=1.0)
        return self.total[:, positions].sum(axis=1), np.sqrt(variance)

    def index(self, position: int, base: list[int]) -> tuple[Floats, Floats]:
        """100 T / B, with B the mean of the `base` periods, and its error by linearisation."""
        mean = self.total[:, base].mean(axis=1)
        mean = np.where(mean > 0, mean, np.nan)
        ratio = self.total[:, position] / mean
        slopes: dict[int, Floats | float] = dict.fromkeys(base, -ratio / len(base))
        slopes[position] = slopes.get(position, 0.0) + 1
        return 100 * ratio, 100 * np.sqrt(self._variance(slopes, unknown=0.0)) / mean

    def correlation(self, earlier: int, later: int) -> Floats:
        """Of the errors of two periods' totals.

        The errors of change give it for neighbours and for periods a year apart. For other pairs it is the
        weakest link between them, such as a renewal of the sample, fading as it does over the year.
        """
        lag = later - earlier
        per_year = self.periods[0].per_year
        if lag == 0:
            return np.ones(len(self.total))
        if lag == 1:
            return self._of_neighbours[:, later]
        weakest = self._weakest_link(earlier, later)
        if per_year == 1:
            return weakest**lag
        measured = self._of_years[:, later]
        over_year = self._weakest_link(max(later - per_year, 0), later)
        is_clear = (over_year > CLEAR_CORRELATION) & ~np.isnan(measured)
        fading = np.clip(divide(measured, over_year, 1, where=is_clear), 0, 1)
        faded = weakest * fading ** ((lag - 1) / (per_year - 1))
        return np.where(np.isnan(measured), faded, measured) if lag == per_year else faded

    def _weakest_link(self, earlier: int, later: int) -> Floats:
        return np.maximum(self._of_neighbours[:, earlier + 1 : later + 1].min(axis=1), 0)

    def _variance(self, slopes: dict[int, Floats | float] | dict[int, float], unknown: float) -> Floats:
        terms = {position: slope * self.rmse[:, position] for position, slope in sorted(slopes.items())}
        variance = np.zeros(len(self.total))
        for later, term in terms.items():
            variance += term**2
            for earlier in (position for position in terms if position < later):
                correlation = np.nan_to_num(self.correlation(earlier, later), nan=unknown)
                variance += 2 * correlation * term * terms[earlier]
        # Correlations that were measured pair by pair can contradict each other.
        return np.where(variance < 0, sum(term**2 for term in terms.values()), variance)

    @cached_property
    def _of_neighbours(self) -> Floats:
        return self._implied(self.change_rmse, 1)

    @cached_property
    def _of_years(self) -> Floats:
        return self._implied(self.change_year_rmse, self.periods[0].per_year)

    def _implied(self, change_rmse: Floats, lag: int) -> Floats:
        """c in Var(T2 / T1) T1^2 = V2 + R^2 V1 - 2 c R sqrt(V1 V2), in the later period's column."""
        implied = np.full(self.total.shape, np.nan)
        before = self.total[:, :-lag]
        now = self.rmse[:, lag:]
        with np.errstate(divide="ignore", invalid="ignore"):
            then = self.rmse[:, :-lag] * self.total[:, lag:] / before
            found = (now**2 + then**2 - (change_rmse[:, lag:] * before) ** 2) / (2 * now * then)
        implied[:, lag:] = np.where(np.isfinite(found), np.clip(found, -1, 1), np.nan)
        return implied
