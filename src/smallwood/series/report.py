"""The methodologist's report on a series. It is confidential."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import pandas as pd

from smallwood.config import Config
from smallwood.page import (
    Bars,
    Block,
    Column,
    Lines,
    Notice,
    Notices,
    Page,
    Row,
    Section,
    Switch,
    Table,
    Text,
)
from smallwood.page.columns import Format
from smallwood.series.movers import LARGE_MOVE, contributions, firms_behind
from smallwood.series.releases import Releases
from smallwood.series.table import TimeSeries
from smallwood.survey.classifications import code_labels

CHARTED = {
    "total": "Total",
    "change": "Change on the period before",
    "index": "Index",
    "change_year": "Change on the year before",
    "total_benchmarked": "Benchmarked total",
}
MOST_CHARTS = 100
"""A breakdown with more domains shows its largest ones. The tables have them all."""
MOST_BARS = 20
DETAILED_PERIODS = 4
"""Contributions and firms are shown for the latest periods only."""


def series_report(releases: Releases, series: TimeSeries, revisions: pd.DataFrame, advice: list[str]) -> Page:
    """`series` holds the rounds' rows and the derived ones. `advice` says what to rerun."""
    config = releases.rounds[-1].config
    estimator = "final" if (series.rows["estimator"] == "final").any() else config.estimators[0].name
    rows = series.rows[series.rows["estimator"] == estimator]
    labels = code_labels(releases.results[releases.rounds[-1].period].linked)

    def named(table: pd.DataFrame) -> pd.DataFrame:
        names = pd.Series("", table.index)
        for variable in series.variables:
            codes = table[variable]
            label = codes.map(labels.get(variable, {})).astype("str")
            names = names + (" / " + (codes + " " + label).fillna(codes)).fillna("")
        return table.assign(domain=names.str[3:].replace("", "All"))

    periodic = TimeSeries(rows[~rows["indicator"].str.startswith("annual")], series.variables)
    annual = named(rows[rows["indicator"].str.startswith("annual")])
    notices = [Notice("warning", line) for line in advice]
    sections = [
        Section(
            "What to rerun",
            [Notices(notices or [Notice("good", "Each change rests on the last release of its base.")])],
        ),
        Section(
            "Series",
            [_by_target(named(periodic.rows), config, _charts)],
            f"Of `{estimator}`, with 95% intervals.",
        ),
    ]
    if len(periodic.periods) > 1:
        intro = "A domain's contribution is its move over the overall total of the period before."
        sections.append(
            Section("Contributions", [_by_target(named(contributions(periodic)), config, _bars)], intro)
        )
        intro = f"Where a domain moved by {LARGE_MOVE:.0%} or more, these are the units that moved most."
        sections.append(Section("Firms behind the large moves", list(_firms(releases, estimator)), intro))
    if len(annual):
        columns: list[Column | str] = [
            "target",
            "breakdown",
            "domain",
            "period",
            "indicator",
            Column("estimate", error="rmse"),
        ]
        sections.append(Section("Annual figures", [Table("Annual figures", annual, columns)]))
    sections.append(Section("Revisions", [_revisions(named(revisions[revisions["estimator"] == estimator]))]))
    first = periodic.periods[0]
    last = periodic.periods[-1]
    return Page(
        f"Time series from {first} to {last}",
        sections,
        banner="Confidential",
        toolbar=["target", "breakdown"],
    )


def _by_target(rows: pd.DataFrame, config: Config, draw: Callable[[pd.DataFrame], list[Block]]) -> Switch:
    options = {
        target: [
            Switch("breakdown", {name: draw(part) for name, part in own.groupby("breakdown", sort=False)})
        ]
        for target, own in rows.groupby("target", sort=False)
    }
    return Switch("target", options, {target: config.title_of(target) for target in options})


def _charts(rows: pd.DataFrame) -> list[Block]:
    totals = rows[rows["indicator"] == "total"]
    largest = totals.groupby("domain", sort=False)["estimate"].last().nlargest(MOST_CHARTS).index
    shown = rows[rows["domain"].isin(largest)].sort_values("period", kind="stable")
    charts = {
        domain: [_chart(own, *each) for each in CHARTED.items() if (own["indicator"] == each[0]).any()]
        for domain, own in shown.groupby("domain", sort=False)
    }
    wide = totals.set_index(["domain", "period"])[["estimate", "rmse"]]
    columns: list[Column | str] = ["domain", "period", Column("estimate", "Total", error="rmse")]
    for name in (name for name in CHARTED if name != "total" and (rows["indicator"] == name).any()):
        own = rows[rows["indicator"] == name].set_index(["domain", "period"])
        wide[name] = own["estimate"]
        wide[f"{name}_rmse"] = own["rmse"]
        wide[f"{name}_mark"] = ((own["lower"] > 0) | (own["upper"] < 0)).map({True: "significant", False: ""})
        is_change = name.startswith("change")
        mark = f"{name}_mark" if is_change else ""
        columns.append(Column(name, CHARTED[name], _format(name), error=f"{name}_rmse", mark=mark))
    table = Table("All periods", wide.reset_index(), columns, "Significant changes are highlighted.")
    return [
        *(
            [Switch("domain", {name: [Row(own[:2]), Row(own[2:])] for name, own in charts.items()})]
            if charts
            else []
        ),
        table,
    ]


def _chart(rows: pd.DataFrame, indicator: str, title: str) -> Lines:
    y = Column("estimate", title, _format(indicator))
    reference = {"change": 0.0, "change_year": 0.0, "index": 100.0}.get(indicator)
    return Lines(
        title,
        rows[rows["indicator"] == indicator],
        "period",
        y,
        bounds=("lower", "upper"),
        reference=reference,
    )


def _format(indicator: str) -> Format:
    return "percent" if indicator.startswith("change") else "number"


def _bars(rows: pd.DataFrame) -> list[Block]:
    options: dict[str, list[Block]] = {}
    contribution = Column("contribution", "Contribution", "percent")
    for period in sorted(rows["period"].unique(), reverse=True)[:DETAILED_PERIODS]:
        own = rows[rows["period"] == period]
        largest = own.loc[own["contribution"].abs().nlargest(MOST_BARS).index].sort_values("contribution")
        note = f"All domains together: {own['contribution'].sum():+.1%}."
        options[period] = [
            Bars("Largest contributions", largest, contribution, "domain", reference=0.0, note=note)
        ]
    return [Switch("period", options), Table("Contributions", rows, ["period", "domain", contribution])]


def _firms(releases: Releases, estimator: str) -> Iterator[Block]:
    tables = [
        firms_behind(before, after, target, estimator).assign(target=target, period=str(period))
        for (base, before), (period, after) in list(pairwise(releases.results.items()))[::-1][
            :DETAILED_PERIODS
        ]
        for target in after.data
        if base == period.shifted(-1) and all((target, estimator) in each.fits for each in (before, after))
    ]
    if not any(map(len, tables)):
        yield Text("No domain moved that much.")
        return
    columns: list[Column | str] = [
        "period",
        "target",
        "domain",
        Column("domain_change", "Its change", "percent"),
        "id",
        "before",
        Column("source_before", "From"),
        "after",
        Column("source_after", "Now from"),
        Column("contribution", "Share of the change, in points", "percent"),
    ]
    yield Table("Firms", pd.concat(tables, ignore_index=True), columns)


def _revisions(summary: pd.DataFrame) -> Block:
    if summary.empty:
        return Text("No period has been released twice.")
    columns: list[Column | str] = ["target", "indicator", "breakdown", "domain", "periods"]
    columns += [Column(name, format="percent") for name in ("mean_revision", "mean_absolute_revision")]
    note = "From first to last release: as a share of the first for a level, and in points for a change."
    return Table("Revisions", summary, columns, note)
