"""Puts the report's sections in order."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from smallwood.page import Atlas, Notices, Page, Section, Switch
from smallwood.page.maps import Rings
from smallwood.report.items import placed
from smallwood.report.sections import (
    attention,
    changes,
    comparison,
    domains,
    influence,
    inputs,
    models,
    monte_carlo,
    precision,
    queries,
    response,
    summary,
)
from smallwood.report.sections.disclosure import Disclosure, disclosure_items, disclosure_section
from smallwood.report.sections.provenance import provenance_section
from smallwood.report.sections.revisions import Revisions
from smallwood.report.targets import target_parts
from smallwood.report.views import KEYS, by_target, cut
from smallwood.stages.results import Results
from smallwood.survey.classifications import code_labels

SCRIPTS = sorted((Path(__file__).parent / "scripts").glob("*.js"))


def report_page(
    results: Results,
    provenance: Mapping[str, Any],
    previous: pd.DataFrame | None = None,
    disclosure: Disclosure | None = None,
    boundaries: Mapping[str, Rings] | None = None,
) -> Page:
    """The whole report. `previous` is an earlier table of estimates, and `boundaries` are by variable."""
    config = results.config
    combined = results.combined
    views = cut(
        combined.estimates, config, code_labels(results.linked), disclosure.figures if disclosure else None
    )
    of_change = [view for view in views if view.is_change]
    parts = {target: target_parts(results, target) for target in config.targets}
    earlier = None if previous is None else Revisions.of(views, previous, config.round)
    if earlier and earlier.other_round and of_change and not config.series.previous:
        earlier = None  # The changes say the same, with errors.

    def part(name: str) -> Switch:
        return by_target(config, lambda target: getattr(parts[target], name))

    items = [
        *disclosure_items(disclosure, config),
        *placed(combined.findings, "Estimators compared"),
        *inputs.items(results.linked),
        *(item for own in parts.values() for item in own.items),
        *monte_carlo.items(combined.tables, views[0].lead),
        *changes.items(of_change, config),
        *(earlier.items() if earlier else []),
        *domains.map_items(views, boundaries or {}),
    ]
    sections = [
        summary.section(results, views, attention.blocks(list(queries.items(results)), items, views, config)),
        queries.section(results),
        Section("Choice of model", [part("choice")]) if any(own.choice for own in parts.values()) else None,
        domains.section(views),
        domains.map_section(views, Atlas(boundaries or {})),
        changes.section(of_change, config),
        earlier.section() if earlier else None,
        comparison.section(views, combined.tables, config),
        precision.section(views, config),
        response.section(results.linked, part("response")),
        inputs.section(results.linked),
        Section(influence.TITLE, [part("influence")], influence.INTRO),
        Section(models.TITLE, [part("models")], models.INTRO),
        monte_carlo.section(combined.tables, config),
        disclosure_section(disclosure, views, config),
        provenance_section(provenance, config),
    ]
    return Page(
        config.report.title or f"Round {config.round}",
        [section for section in sections if section],
        subtitle=summary.subtitle(config, provenance),
        banner="Confidential: holds unit data and unprotected cells. Not for release.",
        toolbar=KEYS,
        scripts=SCRIPTS,
    )


def render(*arguments: Any, **keywords: Any) -> str:
    """The `report_page` as HTML."""
    return report_page(*arguments, **keywords).html()


def warnings_of(page: Page) -> list[str]:
    """The errors and warnings at the top of a report, each with what to do."""
    return [
        f"{notice.text} {notice.detail}".strip()
        for block in page.sections[0].blocks
        if isinstance(block, Notices)
        for notice in block.notices
        if notice.level in ("error", "warning")
    ]
