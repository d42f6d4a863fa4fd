"""Change since earlier periods, whose errors allow for the units that the samples share."""

import pandas as pd

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.page import Block, Column, Figure, Figures, Link, Section, Table
from smallwood.page.formats import count, percent
from smallwood.report.items import Item
from smallwood.report.statistics import median
from smallwood.report.views import View, overall, switched

TITLE = "Change between periods"
SIGNIFICANT = "significant"
WARNING_CHANGE = 0.05
"""A change of this size in the whole population is news, so it should be checked before release."""
INTRO = (
    "How the total has grown or shrunk. The error of a change allows for the units that are in both samples,"
    " and a change is significant if its 95% interval leaves out zero. Nothing is seasonally adjusted."
)
COLUMNS = [
    Column("target"),
    Column("against"),
    Column("estimate", "Change", "percent"),
    Column("lower", "95% lower", "percent"),
    Column("upper", "95% upper", "percent"),
    Column(SIGNIFICANT),
]


def base_of(view: View, config: Config) -> str:
    """The period that a view's changes start from."""
    period = config.reference_period()
    return str(period.bases()[view.indicator]) if period else "the earlier period"


def section(views: list[View], config: Config) -> Section | None:
    """`views` are those of changes."""
    if not views:
        return None
    rows = [
        view.first_row(view.lead) | {"against": base_of(view, config), SIGNIFICANT: _significant(view)[0]}
        for view in overall(views)
    ]
    table = Table(f"The whole population in {config.reference_period()}", pd.DataFrame(rows), COLUMNS)
    by_domain = switched(views, lambda view: _by_domain(view, config), renamed={"indicator": "change"})
    return Section(TITLE, [table, by_domain], INTRO)


def _significant(view: View) -> pd.Series:
    """A gap where a change has no error."""
    flagged = pd.Series([SIGNIFICANT in flags for flags in view.leading["flags"]], dtype="boolean")
    return flagged.mask(pd.isna(view.leading["rmse"]))


def _by_domain(view: View, config: Config) -> list[Block]:
    change = view.leading["estimate"]
    significant = _significant(view)
    figures = [
        Figure(
            "Significant rises", count((significant & (change > 0)).sum()), f"of {count(len(change))} domains"
        ),
        Figure("Significant falls", count((significant & (change < 0)).sum())),
        Figure("Median change", percent(median(change)), f"since {base_of(view, config)}"),
        Figure("Median RMSE", percent(median(view.leading["rmse"])), "in percentage points"),
    ]
    return [Figures(figures), view.widget("domainChanges")]


def items(views: list[View], config: Config) -> list[Item]:
    """A warning for each overall change that is both large and significant."""
    found = []
    for view in overall(views):
        change = view.leading["estimate"][0]
        if abs(change) > WARNING_CHANGE and _significant(view).any():
            message = f"The overall total has changed by {percent(change)} since {base_of(view, config)}."
            remedy = "Make sure that the change is real or seasonal: start with the domains that moved most."
            finding = Finding("warning", "large_change", message, view.target, remedy=remedy)
            choices = {"target": view.target, "change": view.indicator, "breakdown": views[0].breakdown}
            found.append(Item(finding, Link(TITLE, choices, "Changes", {"Significant": "yes"})))
    return found
