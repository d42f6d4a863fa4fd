"""The released rounds of a config, and those among them that rest on an outdated period."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from smallwood.config import Config
from smallwood.config.period import Period
from smallwood.errors import InputError
from smallwood.rounds.periods import BASE_RECORD, PeriodRound, PeriodRounds, of_series
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import is_released
from smallwood.stages.results import Results
from smallwood.storage import layout
from smallwood.storage.artefact import load
from smallwood.storage.digests import file_digest
from smallwood.storage.reader import open_round

GATHERED = f"{layout.GATHERED}/{layout.MANIFEST}"


@dataclass(frozen=True)
class Releases:
    """The last release of each period, oldest first."""

    rounds: list[PeriodRound]
    stored: PeriodRounds

    @classmethod
    def of(cls, config: Config, config_file: Path) -> "Releases":
        """The series of the latest round that `config_file` made with the config's variables."""
        stored = PeriodRounds(config, config_file)
        released = [one for one in stored.found if is_released(one.folder)]
        own = [one for one in released if one.config_file == config_file]
        if not own:
            raise InputError(
                f"{config.output} holds no released round of {config_file.name} that has a period. "
                "Set `period`, and seal each round with `smallwood release`."
            )
        given = {(name, value) for name, value in config.variables.items() if value is not None}
        own = [one for one in own if given <= one.config.variables.items()] or own
        latest = max(own, key=lambda one: one.period)
        stored.require(latest.kind, stored.gone.values())
        rounds: list[PeriodRound] = []
        for period in sorted({one.period for one in released}, reverse=True):
            candidates = [
                one
                for one in released
                if one.period == period and period.frequency == latest.period.frequency
            ]
            named = [latest.config.round, *(one.config.series.previous for one in rounds)]
            if found := of_series(candidates, config_file, latest.kind, named):
                rounds.insert(0, found)
        if others := [one.config.round for one in own if one not in rounds]:
            raise InputError(
                f"{config_file.name} has made rounds of several series, such as {latest.config.round} and "
                f"{others[-1]}. Choose one with the variable that tells them apart: --set NAME=VALUE."
            )
        return cls(rounds, stored)

    @cached_property
    def results(self) -> dict[Period, Results]:
        """Their tables are read on use."""
        return {one.period: open_round(one.folder) for one in self.rounds}

    @cached_property
    def variables(self) -> list[str]:
        """The columns that name the domains in any of them."""
        return list(dict.fromkeys(name for one in self.rounds for name in one.config.breakdown_variables()))

    @cached_property
    def outdated(self) -> dict[tuple[Period, str], Period]:
        """By period and indicator of change, the base period whose last release the round did not use."""
        latest = {one.period: one.folder for one in self.rounds}
        found = {}
        for one in (one for one in self.rounds if _measures_change(one)):
            for indicator, base in one.period.bases().items():
                if base in latest and not _rests_on(
                    one.folder / layout.HISTORY, indicator, base, latest[base]
                ):
                    found[one.period, indicator] = base
        return found

    def to_rerun(self) -> list[PeriodRound]:
        """In order: the outdated rounds, and those that rest on one of them."""
        due = {period for period, _ in self.outdated}
        for one in self.rounds:
            if _measures_change(one) and due.intersection(one.period.bases().values()):
                due.add(one.period)
        return [one for one in self.rounds if one.period in due]

    def current(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows without the outdated changes, which are no longer the ratio of the levels beside them."""
        keys = pd.MultiIndex.from_frame(rows[["period", "indicator"]])
        return rows[~keys.isin([(str(period), indicator) for period, indicator in self.outdated])]

    def vintages(self) -> pd.DataFrame:
        """The estimates of every release in the output folder or the archives, with its `revision`."""
        tables = []
        for one in self.rounds:
            revisions = Revisions(self.stored.places[0], one.config.round)
            for number in range(1, revisions.last_released + 1):
                if folder := self.stored.release(revisions.name, number):
                    table = load(folder / layout.GATHERED, "estimates")
                    tables.append(table.assign(period=str(one.period), revision=number))
        return in_order(pd.concat(tables, ignore_index=True), self.variables)


def in_order(table: pd.DataFrame, variables: Sequence[str]) -> pd.DataFrame:
    """The columns that name a figure come first."""
    names = ["period", "round", "revision", "target", "indicator", "breakdown", *variables, "estimator"]
    first = [name for name in names if name in table]
    return table[[*first, *table.columns.drop(first)]].astype(dict.fromkeys(variables, "str"))


def _measures_change(one: PeriodRound) -> bool:
    """The config of a round in format 1 has no such key."""
    return one.config.series.change and "change" in one.config.series.model_fields_set


def _rests_on(history: Path, indicator: str, base: Period, release: Path) -> bool:
    """Whether a round used this release's estimates, and knew what it had published."""
    used = history / f"{layout.EARLIER}{base}" / GATHERED
    was_released = (history / f"{BASE_RECORD}{indicator}").exists() or not (
        release / layout.PROTECTED
    ).exists()
    return was_released and used.exists() and file_digest(used) == file_digest(release / GATHERED)


def revision_summary(vintages: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """For each series and indicator, the mean and the mean absolute revision from first to last release.

    A change is revised by a difference, and any other figure by a fraction of its first release. Periods
    with one release are left out.
    """
    figure = [*key, "indicator"]
    ordered = vintages.sort_values("revision", kind="stable")
    releases = ordered.groupby([*figure, "period"], sort=False, dropna=False)["estimate"]
    ends = releases.agg(["first", "last", "count"]).query("count > 1").reset_index()
    scale = ends["first"].abs().where(~ends["indicator"].str.startswith("change"), 1)
    revision = (ends["last"] - ends["first"]) / scale.where(scale > 0)
    return (
        ends.assign(revision=revision, absolute=revision.abs())
        .groupby(figure, sort=False, dropna=False)
        .agg(
            periods=("revision", "count"),
            mean_revision=("revision", "mean"),
            mean_absolute_revision=("absolute", "mean"),
        )
        .reset_index()
    )
