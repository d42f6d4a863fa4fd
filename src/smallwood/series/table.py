"""The long table of a series: the rounds' own rows, and the indices and annual figures that follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.config.period import CHANGES, Period
from smallwood.config.series import Series
from smallwood.errors import InputError
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import quotient
from smallwood.report.statistics import Z_95
from smallwood.series.levels import Levels


@dataclass(frozen=True)
class TimeSeries:
    """Rows like those of `estimates.parquet`, with a `period`, seen as one series for each domain."""

    rows: pd.DataFrame
    variables: list[str]
    """The columns that name the domains."""

    @cached_property
    def periods(self) -> list[Period]:
        """From the first to the last, with any that has no round."""
        found = sorted(filter(None, map(Period.read, self.rows["period"].unique())))
        length = (found[-1].year - found[0].year + 1) * found[0].per_year
        return [period for period in map(found[0].shifted, range(length)) if period <= found[-1]]

    @property
    def key(self) -> list[str]:
        """The columns that tell the series apart."""
        return ["target", "breakdown", *self.variables, "estimator"]

    @cached_property
    def names(self) -> pd.DataFrame:
        """One row for each series, in order of first appearance."""
        return self.rows[self.key].drop_duplicates(ignore_index=True)

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        series = self.rows.groupby(self.key, sort=False, dropna=False).ngroup().to_numpy()
        return series, pd.Index(list(map(str, self.periods))).get_indexer(self.rows["period"])

    def matrix(self, indicator: str, column: str = "estimate") -> Floats:
        """A row for each series and a column for each period."""
        chosen = (self.rows["indicator"] == indicator).to_numpy()
        series, period = self._places
        values = np.full((len(self.names), len(self.periods)), np.nan)
        values[series[chosen], period[chosen]] = self.rows[column].to_numpy(float, na_value=np.nan)[chosen]
        return values

    @cached_property
    def levels(self) -> Levels:
        """The totals with their errors."""
        errors = (self.matrix(indicator, "rmse") for indicator in ("total", *CHANGES))
        return Levels(self.periods, self.matrix("total"), *errors)

    def base_year(self, settings: Series) -> int | None:
        """That of the index: as given, or else the first whole year."""
        whole = [period.year for period in self.periods if self.levels.positions(period.year)]
        if settings.base_year is not None and settings.base_year not in whole:
            raise InputError(
                f"series.base_year: the released rounds don't cover all of {settings.base_year}."
            )
        return settings.base_year or next(iter(whole), None)

    def derived_rows(self, settings: Series, benchmarked: Floats | None = None) -> pd.DataFrame:
        """The indices and annual figures, and the same of any `benchmarked` totals."""
        parts = [*self._indices(settings), *self._annual(settings)]
        if benchmarked is not None:
            parts += self._benchmarked(benchmarked, settings)
        return pd.concat(parts, ignore_index=True) if parts else self.rows[:0]

    def _indices(self, settings: Series) -> Iterator[pd.DataFrame]:
        if base := self.levels.positions(self.base_year(settings) or 0):
            for position, period in enumerate(self.periods):
                yield self._table("index", str(period), *self.levels.index(position, base))

    def _annual(self, settings: Series) -> Iterator[pd.DataFrame]:
        is_stock = self.names["target"].isin(settings.stocks).to_numpy()
        for year in dict.fromkeys(period.year for period in self.periods):
            if (positions := self.levels.positions(year)) and len(positions) > 1:
                total, rmse = self.levels.annual_total(positions)
                mean = self._table("annual_mean", str(year), total / len(positions), rmse / len(positions))
                yield self._table("annual_total", str(year), total, rmse)[~is_stock[self._has_totals]]
                yield mean[is_stock[self._has_totals]]

    def _benchmarked(self, totals: Floats, settings: Series) -> Iterator[pd.DataFrame]:
        no_error = np.full(totals.shape, np.nan)
        levels = Levels(self.periods, totals, no_error, no_error, no_error)
        base = levels.positions(self.base_year(settings) or 0)
        has_any = ~np.isnan(totals).all(axis=1)
        wanted = self.names["target"].isin(self.names["target"][has_any]).to_numpy()[self._has_totals]
        for position, period in enumerate(self.periods):
            figures = {"total_benchmarked": totals[:, position]}
            if position:
                before = totals[:, position - 1]
                figures["change_benchmarked"] = totals[:, position] / np.where(before > 0, before, np.nan) - 1
            if base:
                figures["index_benchmarked"] = levels.index(position, base)[0]
            for indicator, values in figures.items():
                yield self._table(indicator, str(period), values, no_error[:, 0])[wanted]

    @cached_property
    def _has_totals(self) -> np.ndarray:
        return np.isin(np.arange(len(self.names)), self._places[0][self.rows["indicator"] == "total"])

    @cached_property
    def _multiple(self) -> Floats:
        """How many errors a series' intervals reach. With few degrees of freedom that is over 1.96."""
        rmse = self.levels.rmse
        reach = (self.matrix("total", "upper") - self.matrix("total", "lower")) / 2
        typical = pd.DataFrame(reach / np.where(rmse > 0, rmse, np.nan)).median(axis=1)
        return np.fmax(typical.to_numpy(), Z_95)

    @cached_property
    def _lowest(self) -> Floats:
        return np.where((self.matrix("total", "lower") < 0).any(axis=1), -np.inf, 0)

    def _table(self, indicator: str, period: str, estimate: Floats, rmse: Floats) -> pd.DataFrame:
        rmse = np.where(np.isnan(estimate), np.nan, rmse)
        return self.names.assign(
            period=period,
            indicator=indicator,
            estimate=estimate,
            rmse=rmse,
            cv=quotient(rmse, np.abs(estimate)),
            lower=np.maximum(estimate - self._multiple * rmse, self._lowest),
            upper=estimate + self._multiple * rmse,
        )[self._has_totals]
