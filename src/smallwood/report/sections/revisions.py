"""The leading estimator's figures against those of the previous round."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.page import Block, Column, Figure, Figures, Section, Table, Text
from smallwood.page.formats import count, percent
from smallwood.report.statistics import Z_95, median, ratio, relative_change
from smallwood.report.views import KEYS, View, first_indicator, overall, switched

TITLE = "Revisions"
WARNING_CHANGE = 0.05
OWN_COLUMNS = {
    *KEYS,
    "round",
    "estimator",
    "estimate",
    "rmse",
    "cv",
    "lower",
    "upper",
    "n_sample",
    "n_population",
    "flags",
}


@dataclass(frozen=True)
class Change:
    before: pd.DataFrame
    """The previous `estimate` and `rmse`, in the order of the view's domains."""
    relative: np.ndarray
    standardised: np.ndarray
    """The change over its error, taking the two rounds as independent."""
    dropped: int
    """Domains that only the previous round has."""

    @classmethod
    def of(cls, view: View, earlier: pd.DataFrame) -> "Change":
        """`earlier` holds the previous round's rows for the view's target, indicator and breakdown."""
        variables = list(view.domains.columns.drop("n_population"))
        used = earlier.drop(columns=list(OWN_COLUMNS), errors="ignore").dropna(axis=1, how="all")
        # A breakdown that kept its name but changed its variables has no domain in common.
        position = np.full(len(view.domains), -1)
        if len(earlier) and set(used) == set(variables):
            position = _index(earlier[variables]).get_indexer(_index(view.domains[variables]))
        before = earlier[["estimate", "rmse"]].astype(float).reset_index(drop=True).reindex(position)
        now, estimate = view.figures[view.lead], before["estimate"].to_numpy()
        standardised = ratio(now["estimate"] - estimate, np.hypot(now["rmse"], before["rmse"].to_numpy()))
        dropped = len(earlier) - int((position >= 0).sum())
        return cls(before, relative_change(now["estimate"], estimate), standardised, dropped)


def _index(labels: pd.DataFrame) -> pd.Index:
    return pd.MultiIndex.from_frame(labels.astype("str")) if labels.shape[1] else pd.RangeIndex(len(labels))


@dataclass(frozen=True)
class Revisions:
    views: list[View]
    changes: dict[tuple[str, str, str], Change]

    @classmethod
    def of(cls, views: list[View], previous: pd.DataFrame) -> "Revisions":
        own = previous[previous["estimator"] == views[0].lead]
        groups = own.groupby(list(KEYS), sort=False).indices
        return cls(views, {view.key: Change.of(view, own.iloc[groups.get(view.key, [])]) for view in views})

    def findings(self) -> list[Finding]:
        return [
            Finding(
                "warning",
                "large_change",
                f"The overall {view.indicator} has changed by {percent(change.relative[0])} since the"
                " previous round, more than the two rounds' errors explain.",
                source=view.target,
                remedy="Make sure that the change is real; see Revisions.",
            )
            for view in overall(first_indicator(self.views))
            if abs((change := self.changes[view.key]).standardised[0]) > Z_95
            and abs(change.relative[0]) > WARNING_CHANGE
        ]

    def overall_table(self) -> Table:
        rows = []
        for view in overall(self.views):
            change, now = self.changes[view.key], view.figures[view.lead]["estimate"][0]
            before = change.before["estimate"].iloc[0]
            rows.append(
                (view.target, view.indicator, before, now, change.relative[0], change.standardised[0])
            )
        columns = [
            *map(Column, ["target", "indicator", "previous", "now"]),
            Column("change", format="percent"),
            Column("standardised", "Change over its error"),
        ]
        return Table(
            "The whole population", pd.DataFrame(rows, columns=[own.name for own in columns]), columns
        )

    def by_domain(self, view: View) -> list[Block]:
        change = self.changes[view.key]
        matched = int(change.before["estimate"].notna().sum())
        if not matched:
            return [Text(f"The previous round has no estimates by {view.lead} for this choice.")]
        unmatched = (
            f"{count(len(view.domains) - matched)} with no previous figure, {count(change.dropped)} gone"
        )
        large = count((np.abs(change.standardised) > Z_95).sum())
        figures = [
            Figure("Domains compared", count(matched), unmatched),
            Figure("Median change", percent(median(change.relative))),
            Figure("Median absolute change", percent(median(np.abs(change.relative)))),
            Figure("Large changes", large, f"over {Z_95} times their error"),
        ]
        return [Figures(figures), view.widget("revisions", previous=change.before)]


def section(revisions: Revisions | None, name: str | None) -> Section:
    if revisions is None:
        return Section(TITLE, [Text("There is no previous round to compare with.")])
    intro = (
        f"The estimates by {revisions.views[0].lead} against {name or 'the previous round'}. The error of a"
        " change takes the two rounds as independent, which overstates it where their samples overlap."
    )
    return Section(TITLE, [revisions.overall_table(), switched(revisions.views, revisions.by_domain)], intro)
