"""The public series. It is made from the published figures alone, so it tells nothing that they don't."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config.series import Series
from smallwood.publish.contributors import FINAL
from smallwood.publish.figures import graded
from smallwood.publish.publication import reading_rank
from smallwood.publish.release import CONFIDENTIAL, NUMBERS, PUBLISHED, WITHHELD, Publication
from smallwood.publish.rounding import rounded
from smallwood.series.annual import Benchmarks
from smallwood.series.releases import Releases
from smallwood.series.table import TimeSeries
from smallwood.storage import layout
from smallwood.storage.artefact import load


def public_series(releases: Releases, settings: Series, benchmarks: Benchmarks | None) -> Publication | None:
    """Titled, graded and labelled as the latest round is. None if no round has published anything."""
    published = {
        str(one.period): load(one.folder / layout.PROTECTED, "publication")
        for one in releases.rounds
        if (one.folder / layout.PUBLISH).is_dir()
    }
    if not published:
        return None
    latest = list(published.values())[-1]
    variables = releases.variables
    rows = pd.concat(
        [_rows(each, period, variables) for period, each in published.items()], ignore_index=True
    )
    series = TimeSeries(releases.current(rows), variables)
    derived = series.derived_rows(settings, benchmarks.totals(series) if benchmarks else None)
    figures = pd.concat([series.rows, _graded(derived, series, latest)], ignore_index=True)

    keys = ["breakdown", *variables]
    figures["cell"] = figures.groupby(keys, sort=False, dropna=False).ngroup()
    cells = figures.drop_duplicates("cell")[keys].reset_index(drop=True)
    ranks = [reading_rank(cells[name], latest.code_lists) for name in reversed(variables)]
    position = np.argsort(np.lexsort([*ranks, pd.factorize(cells["breakdown"])[0]]))
    order = [
        figures["period"],
        position[figures["cell"]],
        *(pd.factorize(figures[key])[0] for key in ("indicator", "target")),
    ]
    first = series.periods[0]
    last = series.periods[-1]
    notes = [f"The index is 100 on average in {year}."] if (year := series.base_year(settings)) else []
    return replace(
        latest,
        title=f"Time series from {first} to {last}",
        figures=figures.iloc[np.lexsort(order)]
        .drop(columns=[*variables, "estimator"])
        .reset_index(drop=True),
        labels=cells[variables],
        breakdowns={
            name: columns for each in published.values() for name, columns in each.breakdowns.items()
        },
        indicators=_all_indicators(list(published.values())),
        notes=[*notes, "Indices and annual figures are worked out from the rounded figures of each period."],
        period=None,
    )


def _rows(publication: Publication, period: str, variables: list[str]) -> pd.DataFrame:
    figures = publication.figures.reset_index(drop=True)
    labels = publication.labels.reindex(columns=variables).astype("str").iloc[figures["cell"]]
    own = figures[["target", "indicator", "breakdown", *NUMBERS, "grade", "status"]]
    rows = pd.concat([own, labels.reset_index(drop=True)], axis=1)
    return rows.assign(period=period, round=publication.round, estimator=FINAL)


def _graded(derived: pd.DataFrame, series: TimeSeries, latest: Publication) -> pd.DataFrame:
    """A figure that rests on a hidden one is hidden for the same reason."""
    if derived.empty:
        return series.rows[:0]
    derived = derived.reset_index(drop=True)
    table = rounded(graded(derived, latest.reliability), {})[[*derived.columns, "grade", "status"]]
    totals = series.rows[series.rows["indicator"] == "total"]
    for status in (WITHHELD, CONFIDENTIAL):
        hidden = totals.loc[totals["status"] == status, series.key].drop_duplicates().assign(hidden=True)
        rests_on_hidden = table[series.key].merge(hidden, how="left")["hidden"].notna()
        table.loc[rests_on_hidden & table["estimate"].isna(), "status"] = status
    table.loc[table["status"] != PUBLISHED, NUMBERS] = np.nan
    return table.assign(round="")


def _all_indicators(publications: list[Publication]) -> dict[str, list]:
    indicators: dict[str, dict] = {}
    for publication in publications:
        for target, own in publication.indicators.items():
            indicators.setdefault(target, {}).update({each.name: each for each in own})
    return {target: list(own.values()) for target, own in indicators.items()}
