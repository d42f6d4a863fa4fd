"""Annual figures from a file, and the series' totals benchmarked to them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.config.inputs import Source
from smallwood.config.messages import listing
from smallwood.config.series import Series
from smallwood.errors import InputError
from smallwood.findings import Finding, stop_on_errors
from smallwood.inputs.expectations import Checker
from smallwood.inputs.headers import columns_named
from smallwood.inputs.plan import Request, resolved
from smallwood.inputs.reading import read_table
from smallwood.inputs.typed import typed, without_empty_rows
from smallwood.numerics.arrays import Floats
from smallwood.series.benchmarking import cell_ratios, domain_ratios
from smallwood.series.releases import Releases
from smallwood.series.table import TimeSeries
from smallwood.survey.domains import OVERALL, Domains, matching_rows

YEAR = "year"
FARTHEST = 2.0
"""An annual figure that is off by more than this factor is in another unit, or of something else."""


@dataclass(frozen=True)
class Benchmarks:
    """The annual figures of one breakdown, and the domains of each period's round."""

    name: str
    table: pd.DataFrame
    """`year`, the breakdown's variables, and a column for each target."""
    breakdown: str
    variables: list[str]
    domains: dict[str, Domains]
    stocks: list[str]

    @classmethod
    def read(cls, settings: Series, releases: Releases) -> "Benchmarks | None":
        """From `series.benchmarks`, if that is set."""
        if settings.benchmarks is None:
            return None
        name = Path(settings.benchmarks.path or "").name
        targets = list(releases.rounds[-1].config.targets)
        table = _read(settings.benchmarks, name, releases.variables, targets)
        variables = [column for column in releases.variables if column in table]
        domains = {
            str(period): Domains.of(results.linked.codes, results.config.breakdowns)
            for period, results in releases.results.items()
        }
        # Of the levels of a classification, it is the one whose codes the file has.
        matches = {
            part.name: np.mean(matching_rows(part.labels, table[variables]) >= 0) * len(part)
            for part in list(domains.values())[-1].breakdowns
            if set(part.labels) == set(variables)
        }
        if not matches:
            raise InputError(f"{name}: no breakdown has just the variables {listing(variables)}.")
        return cls(name, table, max(matches, key=matches.__getitem__), variables, domains, settings.stocks)

    def totals(self, series: TimeSeries) -> Floats:
        """The benchmarked totals, shaped like the series' own. NaN for a target with no annual figures."""
        totals = series.matrix("total")
        if len(series.periods) > len(self.domains):
            raise InputError(f"{self.name}: benchmarking needs a released round for each period.")
        ratios = np.full(totals.shape, np.nan)
        for (target, _), names in series.names.groupby(["target", "estimator"], sort=False):
            if target in self.table:
                ratios[names.index] = self._ratios(series, target, names, totals[names.index])
        return totals * ratios

    def _ratios(self, series: TimeSeries, target: str, names: pd.DataFrame, totals: Floats) -> Floats:
        labels = names[["breakdown", *series.variables]]
        own = np.flatnonzero(labels["breakdown"] == self.breakdown)
        overall = totals[(labels["breakdown"] == OVERALL).to_numpy()].sum(axis=0)
        ratios = np.full(totals.shape, np.nan)
        if not (overall > 0).all():
            return ratios
        years, annual = self._annual(series, target, labels.iloc[own][self.variables], totals[own])
        ratios[own], of_overall = domain_ratios(totals[own], overall, years, annual)
        for position, period in enumerate(series.periods):
            domains = self.domains[str(period)]
            row = matching_rows(domains.labels, labels)
            cells = np.where(row >= 0, totals[row, position], np.nan)
            is_own = (domains.labels["breakdown"] == self.breakdown).to_numpy()
            if not is_own.any():
                raise InputError(f"{self.name}: the round of {period} has no breakdown {self.breakdown}.")
            given = np.where(row >= 0, ratios[row, position], of_overall[position])[is_own]
            found = cell_ratios(domains, cells, {self.breakdown: given, OVERALL: of_overall[[position]]})
            ratios[row[row >= 0], position] = found[row >= 0]
        return ratios

    def _annual(
        self, series: TimeSeries, target: str, labels: pd.DataFrame, totals: Floats
    ) -> tuple[np.ndarray, Floats]:
        """Which periods each whole year with figures has, and each domain's figures as sums over them."""
        marks = []
        figures = []
        for year, rows in self.table.dropna(subset=target).groupby(YEAR):
            if not (positions := series.levels.positions(int(year))):
                continue
            row = matching_rows(labels, rows[self.variables])
            values = rows[target].to_numpy() * (len(positions) if target in self.stocks else 1)
            figure = np.where(row >= 0, values[row], np.nan)
            sums = totals[:, positions].sum(axis=1)
            self._check(
                labels, figure, sums, len(rows) - len(np.unique(row[row >= 0])), f"{target} in {year}"
            )
            marks.append(np.isin(np.arange(len(series.periods)), positions))
            figures.append(figure)
        if not marks:
            raise InputError(f"{self.name}: it has no figure of {target} for a year that the rounds cover.")
        return np.array(marks), np.transpose(figures)

    def _check(self, labels: pd.DataFrame, figure: Floats, sums: Floats, unused: int, what: str) -> None:
        lacking = np.isnan(figure) & (np.nan_to_num(sums) != 0)
        if unused or lacking.any():
            absent = listing(" / ".join(row) for row in labels[lacking].to_numpy()) or "none"
            raise InputError(
                f"{self.name}: {what} needs one row for each domain of {self.breakdown}. "
                f"Domains without a row: {absent}. Rows that are repeated or of no domain: {unused}."
            )
        known = ~np.isnan(figure + sums)
        if known.any() and not 1 / FARTHEST < (ratio := figure[known].sum() / sums[known].sum()) < FARTHEST:
            raise InputError(
                f"{self.name}: {what} is {ratio:.3g} times the sum of its periods. Check the unit, and list "
                "a target that is not summed over a year in `series.stocks`."
            )


def _read(source: Source, name: str, variables: list[str], targets: list[str]) -> pd.DataFrame:
    raw = read_table(source, name)
    text, numbers = (
        [each for each in names if columns_named(each, raw.header)] for names in (variables, targets)
    )
    if not numbers:
        raise InputError(f"{name}: no column is named like a target ({listing(targets)}).")
    findings: list[Finding] = []
    request = resolved(Request([], text, [YEAR, *numbers]), raw, findings)
    stop_on_errors(findings)
    raw = without_empty_rows(raw, request)
    checker = Checker(raw.name, raw.rows, screen=True)
    table = typed(raw, request, source, checker)
    stop_on_errors([*raw.findings, *checker.findings])
    columns = {each: table.text_of(each).astype("str") for each in text}
    return pd.DataFrame(columns | {each: table.numbers_of(each) for each in [YEAR, *numbers]})
