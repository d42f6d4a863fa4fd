"""Puts the report's sections in order."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from smallwood.page import Page, Section, Switch
from smallwood.report.sections import (
    attention,
    comparison,
    domains,
    influence,
    inputs,
    models,
    monte_carlo,
    precision,
    response,
    revisions,
    summary,
)
from smallwood.report.sections.disclosure import Disclosure, disclosure_findings, disclosure_section
from smallwood.report.sections.provenance import provenance_section
from smallwood.report.targets import target_parts
from smallwood.report.views import KEYS, cut
from smallwood.stages.results import Results

SCRIPTS = sorted((Path(__file__).parent / "scripts").glob("*.js"))


def render(
    results: Results,
    provenance: Mapping[str, Any],
    previous: pd.DataFrame | None = None,
    disclosure: Disclosure | None = None,
) -> str:
    """The whole report. `previous` is an earlier round's table of estimates."""
    config = results.config
    combined = results.combined
    views = cut(combined.estimates, config)
    parts = {target: target_parts(results, target) for target in config.targets}
    changes = None if previous is None else revisions.Revisions.of(views, previous)

    def by_target(part: str) -> Switch:
        return Switch("target", {target: getattr(own, part) for target, own in parts.items()})

    findings = [
        *disclosure_findings(disclosure),
        *combined.findings,
        *results.linked.findings,
        *(finding for own in parts.values() for finding in own.findings),
        *monte_carlo.findings(combined.tables, views[0].lead),
        *(changes.findings() if changes else []),
    ]
    choice = Section("Choice of model", [by_target("choice")])
    sections = [
        summary.section(results, views, attention.blocks(findings, views, config)),
        *([choice] if any(own.choice for own in parts.values()) else []),
        domains.section(views),
        comparison.section(views, combined.tables),
        precision.section(views, config),
        response.section(results.linked, by_target("response")),
        inputs.section(results.linked),
        Section("Influential units", [by_target("influence")], influence.INTRO),
        Section("Model diagnostics", [by_target("models")], models.INTRO),
        monte_carlo.section(combined.tables, config),
        revisions.section(changes, provenance.get("previous")),
        disclosure_section(disclosure),
        provenance_section(provenance, config),
    ]
    return Page(
        config.report.title or f"Round {config.round}",
        sections,
        subtitle=summary.subtitle(config, provenance),
        banner="Confidential: holds unit data and unprotected cells. Not for release.",
        toolbar=KEYS,
        scripts=SCRIPTS,
    ).html()
