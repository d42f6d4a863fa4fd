"""What needs attention: the stages' findings and the report's own checks, the gravest first."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.arrays import Bools
from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.report.page import Block, Details, Notice, Notices, Table
from smallwood.report.page.formats import count, counted
from smallwood.report.views import View, first_indicator

LEVELS = ["error", "warning", "note"]
NAMED_PLACES = 3


def blocks(findings: list[Finding], views: list[View], config: Config) -> list[Block]:
    findings = sorted(findings, key=lambda finding: LEVELS.index(finding.level))
    grave = grouped([finding for finding in findings if finding.level != "note"])
    notices = [*grave, *_about_the_round(views, config), *_about_domains(views, config)]
    notices.sort(key=lambda notice: LEVELS.index(notice.level))
    if all(notice.level == "note" for notice in notices):
        notices.insert(0, Notice("good", "No check of this round raised a warning."))
    listed = [Details(f"All findings and notes ({count(len(findings))})", [findings_table(findings)])]
    return [Notices(notices), *(listed if findings else [])]


def grouped(findings: list[Finding]) -> list[Notice]:
    """One notice for each kind of finding, however many targets and estimators raised it."""
    kinds: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        kinds.setdefault((finding.level, finding.code), []).append(finding)
    notices = []
    for first, *others in kinds.values():
        places = list(dict.fromkeys(f"{other.source} {other.column}".strip() for other in others))
        more = f"{count(len(others))} more like this: {_some(places)}." if others else ""
        notices.append(Notice(first.level, str(replace(first, remedy="")), f"{first.remedy} {more}".strip()))
    return notices


def findings_table(findings: list[Finding]) -> Table:
    rows = [(item.level, item.source, str(replace(item, source=""))) for item in findings]
    return Table("Findings", pd.DataFrame(rows, columns=["level", "source", "finding"]))


def _some(places: list[str]) -> str:
    rest = len(places) - NAMED_PLACES
    return "; ".join(places[:NAMED_PLACES]) + (f"; and {count(rest)} more" if rest > 0 else "")


def _about_the_round(views: list[View], config: Config) -> Iterator[Notice]:
    lead = views[0].lead
    if lead != "final":
        text = f"No estimator is named final, so nothing is published. This report leads with {lead}."
        yield Notice("note", text)
    if not config.bootstrap.replicates and not np.isfinite(views[-1].figures[lead]["rmse"]).any():
        text = f"The round ran without bootstrap replicates, so {lead} has no errors or intervals."
        yield Notice("warning", text, "Set bootstrap.replicates, for instance to 200, before release.")


def _about_domains(views: list[View], config: Config) -> Iterator[Notice]:
    lead, main, limits = views[0].lead, first_indicator(views), config.publish.reliability
    unreliable, caution = f"{100 * limits.unreliable:g}%", f"{100 * limits.caution:g}%"

    def cv(view: View) -> np.ndarray:
        return view.figures[lead]["cv"]

    if found := _tally(views, lambda view: np.isnan(view.figures[lead]["estimate"])):
        yield Notice("warning", f"{lead} gives no value for {found[0]}. Their flags say why.", found[1])
    if found := _tally(main, lambda view: cv(view) > limits.unreliable):
        yield Notice(
            "warning", f"The CV is above {unreliable} for {found[0]}: they are unreliable.", found[1]
        )
    if found := _tally(main, lambda view: (cv(view) > limits.caution) & (cv(view) <= limits.unreliable)):
        text = f"The CV is between {caution} and {unreliable} for {found[0]}: use them with caution."
        yield Notice("note", text, found[1])
    if found := _tally(main, lambda view: (view.n_sample == 0) & np.isfinite(view.figures[lead]["estimate"])):
        yield Notice(
            "note", f"There is no respondent behind {found[0]}: they rest on the model alone.", found[1]
        )


def _tally(views: list[View], test: Callable[[View], Bools]) -> tuple[str, str] | None:
    """How many estimates meet the test, and where most of them are."""
    hits = sorted(((int(test(view).sum()), view) for view in views), key=lambda hit: -hit[0])
    places = [f"{count(n)} in {view.target}, {view.indicator}, {view.breakdown}" for n, view in hits if n]
    among = counted(sum(len(view.domains) for view in views), "estimate")
    return (f"{count(sum(n for n, _ in hits))} of {among}", f"{_some(places)}.") if places else None
