"""The opening: headline figures and what needs attention."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.page import Block, Column, Figure, Figures, Heading, Section, Table, formats
from smallwood.report.sections.response import response_rate
from smallwood.report.statistics import median
from smallwood.report.views import View, first_indicator, overall
from smallwood.stages.results import Results
from smallwood.survey.domains import OVERALL
from smallwood.survey.linked import INACTIVE

MAX_FIGURES = 3


def subtitle(config: Config, provenance: Mapping[str, Any]) -> str:
    revision = f", revision {provenance['revision']}" if "revision" in provenance else ""
    return f"Methodologist's report on round {config.round}{revision}"


def section(results: Results, views: list[View], attention: list[Block]) -> Section:
    main = first_indicator(views)
    headlines = overall(main)
    # With many targets the table is long, and would push the warnings off the first screen.
    is_short = len(headlines) <= MAX_FIGURES
    table = _headline_table(overall(views) if is_short else headlines)
    figures = [*map(_headline, headlines if is_short else []), *_round_figures(results, main)]
    needs = [Heading("What needs attention"), *attention]
    return Section("Summary", [Figures(figures), *([table, *needs] if is_short else [*needs, table])])


def _headline(view: View) -> Figure:
    estimate, lower, upper = (view.figures[view.lead][name][0] for name in ["estimate", "lower", "upper"])
    interval = f"95% interval {formats.rounded(lower)} to {formats.rounded(upper)}"
    detail = interval if np.isfinite(lower) else "no error measure"
    return Figure(f"{view.target}, {view.indicator}", formats.rounded(estimate), detail)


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
    lead, direct = views[0].lead, views[0].direct
    own, others = (
        np.concatenate([view.figures[name]["cv"] for view in views]) for name in [lead, direct or lead]
    )
    known, estimates = int(np.isfinite(own).sum()), formats.counted(len(own), "domain estimate")
    detail = f"over {estimates}" if known == len(own) else f"known for {formats.count(known)} of {estimates}"
    if direct and direct != lead:
        detail += f"; {direct}: {formats.percent(median(others))}"
    return Figure(f"Median CV of {lead}", formats.percent(median(own)), detail)


def _headline_table(views: list[View]) -> Table:
    lead, direct = views[0].lead, views[0].direct
    columns = [
        Column("target"),
        Column("indicator"),
        Column("estimate"),
        Column("lower", "95% lower"),
        Column("upper", "95% upper"),
        Column("cv", format="percent"),
    ]
    rows = [
        {"target": view.target, "indicator": view.indicator}
        | {name: values[0] for name, values in view.figures[lead].items()}
        for view in views
    ]
    if direct and direct != lead:
        columns += [Column("direct", "Direct estimate"), Column("direct_cv", "Direct CV", "percent")]
        for row, view in zip(rows, views, strict=True):
            row.update(direct=view.figures[direct]["estimate"][0], direct_cv=view.figures[direct]["cv"][0])
    return Table(f"The whole population, by {lead}", pd.DataFrame(rows), columns)
