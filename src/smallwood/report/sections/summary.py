"""The opening: headline figures and what needs attention."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.page import Block, Column, Figure, Figures, Heading, Section, Table, formats
from smallwood.report.sections.changes import base_of
from smallwood.report.sections.response import response_rate
from smallwood.report.statistics import median
from smallwood.report.views import View, first_indicator, overall
from smallwood.stages.results import Results
from smallwood.survey.domains import OVERALL
from smallwood.survey.linked import INACTIVE

MAX_FIGURES = 3


def subtitle(config: Config, provenance: Mapping[str, Any]) -> str:
    """The line under the report's title."""
    revision = f", revision {provenance['revision']}" if "revision" in provenance else ""
    period = f", for {config.reference_period()}" if config.reference_period() else ""
    return f"Methodologist's report on round {config.round}{revision}{period}"


def section(results: Results, views: list[View], attention: list[Block]) -> Section:
    """Key figures, the whole population's estimates, and the blocks of `attention`."""
    main = first_indicator(views)
    headlines = overall(main)
    # With many targets the table is long, and would push the warnings off the first screen.
    is_short = len(headlines) <= MAX_FIGURES
    table = _headline_table(
        [view for view in overall(views) if not view.is_change] if is_short else headlines
    )
    changes = [view for view in overall(views) if view.is_change and view.target == views[0].target]
    figures = [_headline(view, results.config) for view in headlines + changes if is_short]
    figures += _round_figures(results, main)
    needs = [Heading("What needs attention"), *attention]
    return Section("Summary", [Figures(figures), *([table, *needs] if is_short else [*needs, table])])


def _headline(view: View, config: Config) -> Figure:
    row = view.first_row(view.lead)
    show = formats.percent if view.is_change else formats.rounded
    interval = f"95% interval {show(row['lower'])} to {show(row['upper'])}"
    what = f"change since {base_of(view, config)}" if view.is_change else view.indicator
    detail = interval if np.isfinite(row["lower"]) else "no error measure"
    return Figure(f"{row['target']}, {what}", show(row["estimate"]), detail)


def _round_figures(results: Results, views: list[View]) -> list[Figure]:
    linked = results.linked
    active = int((linked.selected["status"] != INACTIVE).sum())
    which = "selected" if active == len(linked.selected) else "selected and not inactive,"
    selected = f"of {formats.count(active)} {which} from {formats.count(len(linked.ids))} units"
    figures = [Figure("Response rate", formats.percent(response_rate(linked)), selected)]
    if views := [view for view in views if view.breakdown != OVERALL]:
        figures.append(_median_cv(views))
    return figures


def _median_cv(views: list[View]) -> Figure:
    lead = views[0].lead
    cv = {name: np.concatenate([view.figures[name]["cv"] for view in views]) for name in views[0].figures}
    known = int(np.isfinite(cv[lead]).sum())
    which = "over" if known == len(cv[lead]) else f"known for {formats.count(known)} of"
    detail = f"{which} {formats.counted(len(cv[lead]), 'domain estimate')}"
    if (direct := views[0].direct) and direct != lead:
        detail += f"; {direct}: {formats.percent(median(cv[direct]))}"
    return Figure(f"Median CV of {lead}", formats.percent(median(cv[lead])), detail)


def _headline_table(views: list[View]) -> Table:
    lead = views[0].lead
    frame = pd.DataFrame([view.first_row(lead) for view in views])
    columns: list[Column | str] = ["target", "indicator", "estimate"]
    columns += [Column("lower", "95% lower"), Column("upper", "95% upper"), Column("cv", format="percent")]
    if (direct := views[0].direct) and direct != lead:
        frame = frame.join(pd.DataFrame([view.first_row(direct) for view in views]).add_prefix("direct_"))
        columns += ["direct_estimate", Column("direct_cv", format="percent")]
    return Table(f"The whole population, by {lead}", frame, columns)
