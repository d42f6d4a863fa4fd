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
    """The notices, and a fold with every finding."""
    # A warning about the leading estimator must not hide behind the same one about another.
    findings = sorted(findings, key=lambda item: (LEVELS.index(item.level), views[0].lead not in str(item)))
    grave = grouped([finding for finding in findings if finding.level != "note"])
    notices = [*grave, *_about_the_round(views, config), *_about_domains(views, config)]
    notices.sort(key=lambda notice: LEVELS.index(notice.level))
    if all(notice.level == "note" for notice in notices):
        notices.insert(0, Notice("good", "No check of this round raised a warning."))
    rows = [(item.level, item.source, str(replace(item, source=""))) for item in findings]
    table = Table("Findings", pd.DataFrame(rows, columns=["level", "source", "finding"]))
    return [
        Notices(notices),
        *([Details(f"All findings and notes ({count(len(rows))})", [table])] if rows else []),
    ]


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
    main = first_indicator(views)
    limits = config.publish.reliability
    high = f"{100 * limits.unreliable:g}%"
    low = f"{100 * limits.caution:g}%"
    text = "There is no value for {}. The flags say why."
    yield from _tally(views, lambda own: np.isnan(own["estimate"]), Notice("warning", text))
    text = f"Unreliable: the CV is above {high} for {{}}."
    yield from _tally(main, lambda own: own["cv"] > limits.unreliable, Notice("warning", text))
    text = f"To be used with caution: the CV is between {low} and {high} for {{}}."
    yield from _tally(
        main,
        lambda own: (own["cv"] > limits.caution) & (own["cv"] <= limits.unreliable),
        Notice("note", text),
    )
    text = "There is no respondent behind {}, only the model."
    yield from _tally(
        main, lambda own: (own["n_sample"] == 0) & np.isfinite(own["estimate"]), Notice("note", text)
    )


def _tally(views: list[View], test: Callable[[dict[str, Floats]], Bools], notice: Notice) -> Iterator[Notice]:
    """The notice, if any estimates meet the test, with their number filled in and where most of them are."""
    hits = [(view, rows) for view in views if len(rows := np.flatnonzero(test(view.figures[view.lead])))]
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
