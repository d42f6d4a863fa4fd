"""The leading estimator's figures against those of an earlier release, or of another round."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.estimators.base import LEVEL_COLUMNS
from smallwood.findings import Finding
from smallwood.numerics.arrays import Floats
from smallwood.page import Block, Column, Figure, Figures, Link, Section, Table, Text
from smallwood.page.formats import count, percent
from smallwood.report.items import Item
from smallwood.report.statistics import median
from smallwood.report.views import KEYS, View, first_indicator, overall, switched
from smallwood.survey.domains import matching_rows

TITLE = "Revisions"
WARNING_REVISION = 0.01
"""A revision of the overall figure beyond this, and beyond its RMSE, is one that users notice."""
OWN_COLUMNS = [*KEYS, *LEVEL_COLUMNS, "round", "estimator", "cv", "n_sample", "n_population", "flags"]
REVISED = (
    "The estimates by {lead} against the last release of this round. Both are for the same period and rest on"
    " much the same answers, so a revision is no growth and has no sampling error to be tested against. One"
    " that exceeds the figure's RMSE is large: find the answers, treatments or settings that caused it."
)
COMPARED = (
    "The estimates by {lead} against those of round {name}. These differences have no error, because that"
    " depends on the units that the two samples share. Give both rounds a `period` to get changes with"
    " errors."
)


@dataclass(frozen=True)
class Difference:
    """One view against the earlier estimates."""

    before: Floats
    """In the order of the view's domains."""
    relative: Floats
    dropped: int
    """Domains that only the earlier estimates have."""

    @classmethod
    def of(cls, view: View, earlier: pd.DataFrame) -> "Difference":
        """`earlier` holds the rows for the view's target, indicator and breakdown."""
        variables = list(view.codes)
        used = earlier.drop(columns=OWN_COLUMNS, errors="ignore").dropna(axis=1, how="all")
        # A breakdown that kept its name but changed its variables has no domain in common.
        position = np.full(len(view.domains), -1)
        if len(earlier) and set(used) == set(variables):
            position = matching_rows(view.codes, earlier[variables])
        before = earlier["estimate"].astype(float).reset_index(drop=True).reindex(position).to_numpy()
        dropped = len(earlier) - int((position >= 0).sum())
        return cls(before, view.difference(view.leading["estimate"], before), dropped)


@dataclass(frozen=True)
class Revisions:
    """The differences, by the key of their view."""

    views: list[View]
    differences: dict[tuple[str, str, str], Difference]
    other_round: str | None
    """The earlier estimates' round, unless it is this one."""

    @classmethod
    def of(cls, views: list[View], previous: pd.DataFrame, round_: str) -> "Revisions":
        """`previous` is the earlier table of estimates, and `round_` the name of the present round."""
        own = previous[previous["estimator"] == views[0].lead]
        groups = own.groupby(list(KEYS), sort=False).indices
        differences = {view.key: Difference.of(view, own.iloc[groups.get(view.key, [])]) for view in views}
        return cls(views, differences, next((name for name in previous["round"][:1] if name != round_), None))

    @property
    def word(self) -> str:
        """What to call a difference."""
        return "Difference" if self.other_round else "Revision"

    def items(self) -> list[Item]:
        """A warning for each overall figure that was revised by much."""
        found = []
        for view in [] if self.other_round else overall(first_indicator(self.views)):
            revision = self.differences[view.key].relative[0]
            if abs(revision) > np.fmax(WARNING_REVISION, view.leading["cv"][0]):
                message = (
                    f"The overall {view.indicator} is revised by {percent(revision)}, more than its RMSE."
                )
                remedy = "Find the domains that moved, and explain the cause in `publish.notes`."
                finding = Finding("warning", "large_revision", message, view.target, remedy=remedy)
                choices = {"target": view.target, "indicator": view.indicator}
                choices["breakdown"] = self.views[0].breakdown
                found.append(Item(finding, Link(TITLE, choices, "Revisions by domain")))
        return found

    def section(self) -> Section:
        """The whole population's figures, and each domain's."""
        lead = self.views[0].lead
        rows = [
            view.first_row(lead) | {"previous": own.before[0], "difference": own.relative[0]}
            for view in overall(self.views)
            if not view.is_change and (own := self.differences[view.key])
        ]
        columns = [*map(Column, ["target", "indicator", "previous"]), Column("estimate", "Now")]
        columns += [Column("difference", self.word, "percent"), Column("cv", "CV now", "percent")]
        blocks = [
            Table("The whole population", pd.DataFrame(rows), columns),
            switched(self.views, self._domains),
        ]
        if self.other_round:
            return Section("Against another round", blocks, COMPARED.format(lead=lead, name=self.other_round))
        return Section(TITLE, blocks, REVISED.format(lead=lead))

    def _domains(self, view: View) -> list[Block]:
        own = self.differences[view.key]
        matched = int(np.isfinite(own.before).sum())
        if not matched:
            return [Text(f"The earlier estimates have none by {view.lead} for this choice.")]
        unmatched = f"{count(len(view.domains) - matched)} with no previous figure, {count(own.dropped)} gone"
        figures = [
            Figure("Domains compared", count(matched), unmatched),
            Figure(f"Median {self.word.lower()}", percent(median(own.relative))),
            Figure(f"Median absolute {self.word.lower()}", percent(median(np.abs(own.relative)))),
        ]
        if not self.other_round:
            large = np.abs(view.leading["estimate"] - own.before) > view.leading["rmse"]
            figures.append(Figure("Large revisions", count(large.sum()), "beyond the figure's RMSE"))
        widget = view.widget(
            "revisions", {"previous": pd.DataFrame({"estimate": own.before})}, word=self.word
        )
        return [Figures(figures), widget]
