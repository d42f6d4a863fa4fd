"""Validate and link a round's inputs, and list all their problems. Nothing is fitted or written."""

import argparse
import sys
from typing import TYPE_CHECKING

from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.rounds.launch import add_config_arguments

if TYPE_CHECKING:
    from smallwood.config import Config
    from smallwood.survey.linked import Linked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The config, and overrides of its keys."""
    add_config_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Print how the inputs were read and what was found. Errors come last, as one `InputError`."""
    from smallwood.config import load_config, parse_overrides
    from smallwood.editing.queries import find_queries
    from smallwood.editing.query_file import describe

    config = load_config(arguments.config, parse_overrides(arguments.set))
    linked, findings = _examine(config)
    findings = list(dict.fromkeys(findings))
    errors = [f"error: {finding}" for finding in findings if finding.level == "error"]
    if linked and not errors:
        print(_summary(linked))
    for level in ("note", "warning"):
        for finding in findings:
            if finding.level == level:
                print(f"{level}: {finding}")
    if errors:
        raise InputError("\n".join([f"{arguments.config}: {len(errors)} error(s) stop this round.", *errors]))
    if linked and len(queries := find_queries(linked, config)):
        print(describe(queries))
    print(f"{arguments.config}: no errors.")
    return 0


def show_progress(step: str) -> None:
    """On the error stream, so that the results can be piped."""
    print(f"{step} ...", file=sys.stderr, flush=True)


def _examine(config: "Config") -> tuple["Linked | None", list[Finding]]:
    """Each stage goes as far as the faults of the earlier ones allow."""
    from smallwood.inputs import read_inputs
    from smallwood.inputs.boundaries import read_boundaries
    from smallwood.inputs.tables import Raw
    from smallwood.stages.link import attempt_link
    from smallwood.stages.validate import examine, option_faults

    read_boundaries(config)
    inputs = read_inputs(config, progress=show_progress)
    for table in inputs.by_key().values():
        if isinstance(table, Raw) and table.read_as:
            print(f"Read {table.name}: {table.read_as}.")
    show_progress("Validating")
    findings = list(option_faults(config))
    validated = examine(inputs, config, screen=True)
    del inputs
    if not validated.complete:
        return None, findings + validated.findings
    show_progress("Linking")
    linked = attempt_link(validated, config)
    del validated
    if not any(finding.level == "error" for finding in linked.findings):
        show_progress("Checking the design")
        findings += _design_findings(linked, config) + _sdmx_findings(linked, config)
    return linked, linked.findings + findings


def _design_findings(linked: "Linked", config: "Config") -> list[Finding]:
    from smallwood.stages.transform import transform

    findings = []
    for targets in config.blocks():
        try:
            findings += [
                finding for data in transform(linked, config, targets).values() for finding in data.findings
            ]
        except InputError as error:
            findings += [Finding("error", "design", line) for line in str(error).splitlines()]
    return findings


def _sdmx_findings(linked: "Linked", config: "Config") -> list[Finding]:
    """Try the config's mapping on blank figures, so that a fault shows before anything is estimated."""
    from smallwood.publish.publication import NO_PERIOD, blank_publication, period_of

    sdmx = config.publish.sdmx
    if all(entry.name != "final" for entry in config.estimators):
        return []
    if period_of(config) is None:
        return [NO_PERIOD]
    if sdmx.structure or sdmx.names or sdmx.constants or sdmx.codes:
        from smallwood.publish.sdmx import sdmx_files

        try:
            sdmx_files(blank_publication(linked, config))
        except InputError as error:
            return [Finding("error", "sdmx", line) for line in str(error).splitlines()]
    return []


def _summary(linked: "Linked") -> str:
    statuses = ", ".join(
        f"{count:,} {status}" for status, count in linked.selected["status"].value_counts().items()
    )
    lines = [f"Frame: {len(linked.ids):,} units. Survey: {len(linked.selected):,} selected ({statuses})."]
    for name, answers in linked.answers.items():
        lines.append(
            f"Target {name}: {answers.count():,} values that sum to {round(answers.sum(), 2):,.15g}."
        )
    for rate in linked.tables["link_rates"].query("by == 'overall'").itertuples():
        lines.append(f"Register {rate.source}: {rate.linked:,} units linked ({rate.rate:.1%}).")
    for column in linked.tables["columns"].itertuples():
        gaps = f", {column.missing:,} missing" if column.missing else ""
        lines.append(
            f"Column {column.column} ({column.source}): {column.used_as}, {column.distinct:,} values{gaps}."
        )
    return "\n".join(lines)
