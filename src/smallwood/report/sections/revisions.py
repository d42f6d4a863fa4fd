"""The leading estimator's figures against those of the previous round."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.page import Block, Column, Figure, Figures, Section, Table, Text
from smallwood.page.formats import count, percent
from smallwood.report.statistics import Z_95, median, ratio, relative_change
from smallwood.report.views import KEYS, MEASURES, View, first_indicator, overall, switched

TITLE = "Revisions"
WARNING_CHANGE = 0.05
OWN_COLUMNS = [*KEYS, *MEASURES, "round", "estimator", "cv", "n_sample", "n_population", "flags"]


@dataclass(frozen=True)
class Change:
    """One view against the previous round."""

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
        used = earlier.drop(columns=OWN_COLUMNS, errors="ignore").dropna(axis=1, how="all")
        # A breakdown that kept its name but changed its variables has no domain in common.
        position = np.full(len(view.domains), -1)
        if len(earlier) and set(used) == set(variables):
            position = _index(earlier[variables]).get_indexer(_index(view.domains[variables]))
        before = earlier[["estimate", "rmse"]].astype(float).reset_index(drop=True).reindex(position)
        now = view.figures[view.lead]
        estimate = before["estimate"].to_numpy()
        standardised = ratio(now["estimate"] - estimate, np.hypot(now["rmse"], before["rmse"].to_numpy()))
        dropped = len(earlier) - int((position >= 0).sum())
        return cls(before, relative_change(now["estimate"], estimate), standardised, dropped)


def _index(labels: pd.DataFrame) -> pd.Index:
    return pd.MultiIndex.from_frame(labels.astype("str")) if labels.shape[1] else pd.RangeIndex(len(labels))


@dataclass(frozen=True)
class Revisions:
    """The changes, by the key of their view."""

    views: list[View]
    changes: dict[tuple[str, str, str], Change]

    @classmethod
    def of(cls, views: list[View], previous: pd.DataFrame) -> "Revisions":
        """`previous` is the earlier round's table of estimates."""
        own = previous[previous["estimator"] == views[0].lead]
        groups = own.groupby(list(KEYS), sort=False).indices
        return cls(views, {view.key: Change.of(view, own.iloc[groups.get(view.key, [])]) for view in views})

    def findings(self) -> list[Finding]:
        """A warning for each overall figure that changed by much, and by more than its error."""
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
        """Each target and indicator for the whole population."""
        rows = [
            view.first_row(view.lead)
            | {"previous": change.before["estimate"].iloc[0]}
            | {"change": change.relative[0], "z": change.standardised[0]}
            for view in overall(self.views)
            if (change := self.changes[view.key])
        ]
        columns = [*map(Column, ["target", "indicator", "previous"]), Column("estimate", "Now")]
        columns += [Column("change", format="percent"), Column("z", "Change over its error")]
        return Table("The whole population", pd.DataFrame(rows), columns)

    def by_domain(self, view: View) -> list[Block]:
        """Key figures, a chart and a table."""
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
    """`name` is the previous round's."""
    if revisions is None:
        return Section(TITLE, [Text("There is no previous round to compare with.")])
    intro = (
        f"The estimates by {revisions.views[0].lead} against {name or 'the previous round'}. The error of a"
        " change takes the two rounds as independent, which overstates it where their samples overlap."
    )
    return Section(TITLE, [revisions.overall_table(), switched(revisions.views, revisions.by_domain)], intro)
