"""What needs attention: the stages' findings and the report's own checks, the gravest first."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.page import Block, Details, Notice, Notices, Table
from smallwood.page.formats import count, counted
from smallwood.report.views import View, first_indicator, joined
from smallwood.survey.domains import OVERALL

LEVELS = ["error", "warning", "note"]
NAMED_PLACES = 3


def blocks(findings: list[Finding], views: list[View], config: Config) -> list[Block]:
    # A warning about the leading estimator must not hide behind the same one about another.
    findings = sorted(findings, key=lambda item: (LEVELS.index(item.level), views[0].lead not in str(item)))
    grave = grouped([finding for finding in findings if finding.level != "note"])
    notices = [*grave, *_about_the_round(views, config), *_about_domains(views, config)]
    notices.sort(key=lambda notice: LEVELS.index(notice.level))
    if all(notice.level == "note" for notice in notices):
        notices.insert(0, Notice("good", "No check of this round raised a warning."))
    listed = [Details(f"All findings and notes ({count(len(findings))})", [findings_table(findings)])]
    return [Notices(notices), *(listed if findings else [])]


def grouped(findings: list[Finding]) -> list[Notice]:
    """A notice for each finding, but only one for a kind that many targets or estimators raised."""
    kinds: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        kinds.setdefault((finding.level, finding.code), []).append(finding)
    notices: list[Notice] = []
    for first, *others in kinds.values():
        if len(others) < NAMED_PLACES:
            notices += map(_notice, [first, *others])
        else:
            places = list(dict.fromkeys(f"{other.source} {other.column}".strip() for other in others))
            notices.append(_notice(first, f"{count(len(others))} more like this: {_some(places)}."))
    return notices


def _notice(finding: Finding, more: str = "") -> Notice:
    return Notice(finding.level, str(replace(finding, remedy="")), f"{finding.remedy} {more}".strip())


def findings_table(findings: list[Finding]) -> Table:
    rows = [(item.level, item.source, str(replace(item, source=""))) for item in findings]
    return Table("Findings", pd.DataFrame(rows, columns=["level", "source", "finding"]))


def _some(places: list[str]) -> str:
    rest = len(places) - NAMED_PLACES
    return "; ".join(places[:NAMED_PLACES]) + (f"; and in {counted(rest, 'other place')}" if rest > 0 else "")


def _about_the_round(views: list[View], config: Config) -> Iterator[Notice]:
    lead = views[0].lead
    if lead != "final":
        text = f"No estimator is named final, so nothing is published. This report leads with {lead}."
        yield Notice("note", text)
    if not config.bootstrap.replicates and not np.isfinite(views[-1].figures[lead]["rmse"]).any():
        text = f"The round ran without bootstrap replicates, so {lead} has no errors or intervals."
        yield Notice("warning", text, "Set `bootstrap.replicates`, for instance to 200, before release.")


def _about_domains(views: list[View], config: Config) -> Iterator[Notice]:
    lead, main, limits = views[0].lead, first_indicator(views), config.publish.reliability
    high, low = f"{100 * limits.unreliable:g}%", f"{100 * limits.caution:g}%"

    def of(view: View, measure: str) -> Floats:
        return view.figures[lead][measure]

    yield from _tally(
        views,
        lambda view: np.isnan(of(view, "estimate")),
        Notice("warning", "There is no value for {}. The flags say why."),
    )
    yield from _tally(
        main,
        lambda view: of(view, "cv") > limits.unreliable,
        Notice("warning", f"Unreliable: the CV is above {high} for {{}}."),
    )
    yield from _tally(
        main,
        lambda view: (of(view, "cv") > limits.caution) & (of(view, "cv") <= limits.unreliable),
        Notice("note", f"To be used with caution: the CV is between {low} and {high} for {{}}."),
    )
    yield from _tally(
        main,
        lambda view: (view.n_sample == 0) & np.isfinite(of(view, "estimate")),
        Notice("note", "There is no respondent behind {}, only the model."),
    )


def _tally(views: list[View], test: Callable[[View], Bools], notice: Notice) -> Iterator[Notice]:
    """The notice, if any estimates meet the test, with their number filled in and where most of them are."""
    hits = [(view, rows) for view in views if len(rows := np.flatnonzero(test(view)))]
    if hits:
        hits.sort(key=lambda hit: -len(hit[1]))
        among = counted(sum(len(view.domains) for view in views), "estimate")
        text = notice.text.format(f"{count(sum(len(rows) for _, rows in hits))} of {among}")
        yield Notice(notice.level, text, f"{_some([_place(*hit) for hit in hits])}.")


def _place(view: View, rows: Ints) -> str:
    """Names the domains with the largest estimates."""
    place = f"{view.target} {view.indicator} {view.breakdown}"
    if view.breakdown == OVERALL:
        return place
    order = np.argsort(-np.abs(view.figures[view.lead]["estimate"][rows]), kind="stable")
    names = joined(view.domains.drop(columns="n_population").iloc[rows[order[:NAMED_PLACES]]])
    rest = f" and {count(len(rows) - len(names))} more" if len(rows) > len(names) else ""
    return f"{place}: {', '.join(names)}{rest}"
