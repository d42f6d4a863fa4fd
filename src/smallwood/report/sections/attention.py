"""What needs attention: the stages' findings and the report's own checks, the gravest first."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.numerics.arrays import Bools, Ints
from smallwood.page import Block, Details, Link, Notice, Notices, Table
from smallwood.page.formats import count, counted
from smallwood.report.items import NAMED_PLACES, Item, notices
from smallwood.report.sections.domains import estimates_link
from smallwood.report.views import View, first_indicator
from smallwood.survey.domains import OVERALL, joined

LEVELS = ["error", "warning", "note"]


def blocks(first: list[Item], items: list[Item], views: list[View], config: Config) -> list[Block]:
    """The notices, led by those of `first`, and a fold with every finding."""
    lead = views[0].lead
    items = [_for_readers(item, views, config) for item in items]
    # A warning about the leading estimator must not hide behind the same one about another.
    items = sorted(items, key=lambda item: (LEVELS.index(item.finding.level), lead not in str(item.finding)))
    grave = notices(item for item in items if item.finding.level != "note")
    own = [*_about_the_round(views, config), *_about_domains(views, config)]
    shown = notices(first) + sorted(grave + own, key=lambda notice: LEVELS.index(notice.level))
    if all(notice.level == "note" for notice in shown):
        shown.insert(0, Notice("good", "No check of this round raised a warning."))
    findings = [item.finding for item in first + items]
    rows = [(finding.level, finding.source, str(replace(finding, source=""))) for finding in findings]
    table = Table("Findings", pd.DataFrame(rows, columns=["level", "source", "finding"]))
    fold = Details(f"All findings and notes ({count(len(rows))})", [table])
    return [Notices(shown), *([fold] if rows else [])]


def _for_readers(item: Item, views: list[View], config: Config) -> Item:
    """With its target's title, and a link that chooses the breakdown which its message names."""
    words = {word.strip("(),.") for word in item.finding.message.split()}
    named = next(({"breakdown": view.breakdown} for view in views if view.breakdown in words - {OVERALL}), {})
    finding = replace(item.finding, source=config.title_of(item.finding.source))
    return Item(finding, replace(item.link, choices={**named, **item.link.choices}))


def _about_the_round(views: list[View], config: Config) -> Iterator[Notice]:
    lead = views[0].lead
    if lead != "final":
        text = f"No estimator is named final, so nothing is published. This report leads with {lead}."
        yield Notice("note", text, "To publish, add `final` to `estimators`.", Link("Estimators compared"))
    if not config.bootstrap.replicates and not np.isfinite(views[-1].figures[lead]["rmse"]).any():
        text = f"The round ran without bootstrap replicates, so {lead} has no errors or intervals."
        remedy = "Set `bootstrap.replicates`, for instance to 200, before release."
        yield Notice("warning", text, remedy, Link("Precision"))


def _about_domains(views: list[View], config: Config) -> Iterator[Notice]:
    main = first_indicator(views)
    limits = config.publish.reliability
    withheld = "They are withheld." if limits.withhold else "Or set `publish.reliability.withhold`."
    yield from _tally(
        views,
        lambda view: np.isnan(view.leading["estimate"]),
        {"Estimate": "blank"},
        Notice("warning", "There is no value for {}.", "Their flags say why. Coarser domains may mend it."),
    )
    yield from _tally(
        main,
        lambda view: view.published["grade"].to_numpy() == "C",
        {"Grade": "C"},
        Notice(
            "warning",
            f"Unreliable, with grade C: the CV is above {100 * limits.unreliable:g}% for {{}}.",
            f"Merge these domains with others, or sample more of their units next time. {withheld}",
        ),
    )
    yield from _tally(
        main,
        lambda view: view.published["grade"].to_numpy() == "B",
        {"Grade": "B"},
        Notice(
            "note",
            "To be used with caution, with grade B: {}.",
            "They are published with that mark. Look at those that readers will quote.",
        ),
    )
    yield from _tally(
        main,
        lambda view: (view.leading["n_sample"] == 0) & np.isfinite(view.leading["estimate"]),
        {"Respondents": "0"},
        Notice("note", "There is no respondent behind {}, only the model.", "Check that they are plausible."),
    )
    yield from _tally(
        main,
        lambda view: view.published["cv"].notna().to_numpy(),
        {"Published CV": "not blank"},
        Notice(
            "note",
            "The published error is above the computed one for {}, so that it tells nothing about"
            " respondents.",
            "Quote the published error outside the office.",
        ),
    )


def _tally(
    views: list[View], test: Callable[[View], Bools], filters: dict[str, str], notice: Notice
) -> Iterator[Notice]:
    """The notice, if any estimates meet the test, with their number and links to most of them."""
    hits = [(view, rows) for view in views if len(rows := np.flatnonzero(test(view)))]
    if hits:
        hits.sort(key=lambda hit: -len(hit[1]))
        among = counted(sum(len(view.domains) for view in views), "estimate")
        text = notice.text.format(f"{count(sum(len(rows) for _, rows in hits))} of {among}")
        places = {_place(view, rows): estimates_link(view, filters) for view, rows in hits[:NAMED_PLACES]}
        more = (
            f" They are in {count(len(hits))} tables, most of them in these:" if hits[NAMED_PLACES:] else ""
        )
        yield replace(notice, text=text, detail=notice.detail + more, places=places)


def _place(view: View, rows: Ints) -> str:
    """Names the domain with the largest estimate."""
    place = " \N{MIDDLE DOT} ".join(view.titles.values())
    if view.breakdown == OVERALL:
        return place
    largest = rows[np.argsort(-np.abs(view.leading["estimate"][rows]), kind="stable")[0]]
    rest = f" and {count(len(rows) - 1)} more" if len(rows) > 1 else ""
    return f"{place}: {joined(view.names.iloc[[largest]], 'all')[0]}{rest}"
