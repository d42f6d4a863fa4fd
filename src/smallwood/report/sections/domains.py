"""Estimates and intervals by domain, in a table and on maps."""

from collections.abc import Iterator, Mapping

import pandas as pd

from smallwood.findings import Finding
from smallwood.flags import FLAGS
from smallwood.page import Atlas, Block, Column, Details, Facts, Link, Section, Text
from smallwood.page.maps import Rings, spelled_as
from smallwood.report.items import Item
from smallwood.report.views import KEYS, View, switched

TITLE = "Estimates by domain"
INTRO = (
    "Choose the target, indicator and breakdown in the bar at the top. Click a heading to sort, and type"
    " under it to filter, as in >20, 10-20, >100M or blank. The chart follows the rows on show."
)


def estimates_link(view: View, filters: Mapping[str, str]) -> Link:
    """To some of the leading estimator's rows of a view."""
    choices = {**dict(zip(KEYS, view.key, strict=True)), "estimates of": view.lead}
    return Link(TITLE, choices, "Estimates", filters)


def section(views: list[View]) -> Section:
    """The table and its chart, and the meaning of each flag that occurs."""
    blocks: list[Block] = [switched(views, lambda view: [view.widget("domainEstimates")])]
    combinations = {text for view in views for own in view.figures.values() for text in set(own["flags"])}
    used = {flag for text in combinations for flag in text.split(", ")}
    if meanings := {flag: meaning for flag, meaning in FLAGS.items() if flag in used}:
        blocks.append(Details("What the flags mean", [Facts(meanings)]))
    return Section(TITLE, blocks, INTRO)


def map_section(views: list[View], atlas: Atlas) -> Section | None:
    """It has its own choice of breakdown, since few of them have boundaries."""

    def maps(view: View) -> list[Block]:
        status = view.published["status"]
        figures = view.published[["grade"]].assign(estimate=view.leading["estimate"])
        figures["cv"] = view.published["cv"].fillna(pd.Series(view.leading["cv"]))
        figures["hidden"] = status.str.extract("(primary|secondary|confidential$|withheld)")[0].fillna("")
        measures = [Column("estimate", format=view.format), Column("cv", format="percent")]
        title = f"{view.titles['target']}, {view.indicator}"
        drawn = atlas.maps(title, view.codes, view.names, figures, measures, ["grade"])
        return drawn or [Text("None of these domains has a boundary in the map's file.")]

    mapped = [view for view in views if atlas.covers(view.codes)]
    if not mapped:
        return None
    intro = (
        f"The figures of {views[0].lead} with their published errors, as the public page maps them. The"
        f" values of hidden cells are under {TITLE}."
    )
    return Section("Maps", [switched(mapped, maps, renamed={"breakdown": "mapped breakdown"})], intro)


def map_items(views: list[View], boundaries: Mapping[str, Rings]) -> Iterator[Item]:
    """A warning for each variable with codes that its map lacks. A hierarchy needs only one level drawn."""
    for variable, rings in boundaries.items():
        levels = {view.breakdown: set(view.domains[variable]) for view in views if variable in view.codes}
        lacking = {name: codes - set(spelled_as(rings, codes)) for name, codes in levels.items()}
        best = min(lacking, key=lambda name: len(lacking[name]) / len(levels[name]))
        if lacking[best]:
            message = (
                f"The map has no boundary for {len(lacking[best]):,} of {len(levels[best]):,} codes, such as"
                f" {', '.join(sorted(lacking[best])[:3])}. Its own look like {', '.join(sorted(rings)[:3])}."
            )
            remedy = (
                f"Check `maps.{variable}.property`, or add the areas. A code that is no place needs none."
            )
            finding = Finding("warning", "unmapped_area", message, f"maps.{variable}", remedy=remedy)
            yield Item(finding, Link("Maps", {"mapped breakdown": best}))
