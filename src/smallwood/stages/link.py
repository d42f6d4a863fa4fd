"""Stage 2: link the survey and the registers to the frame."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.needs import Needs
from smallwood.editing.apply import treated
from smallwood.findings import stop_on_errors
from smallwood.inputs.answers import selection
from smallwood.inputs.births import off_frame_findings, off_frame_shares, with_births
from smallwood.inputs.codes import code_differences
from smallwood.inputs.keys import id_order
from smallwood.inputs.limits import exceeded_limits
from smallwood.inputs.link_rates import link_rate_findings, link_rates, unlinked_rows
from smallwood.inputs.linkage import selection_faults, units_of
from smallwood.inputs.plausibility import parts_above_totals, sample_imbalance, unit_mismatches
from smallwood.inputs.roles import unused_weights
from smallwood.inputs.tables import Validated
from smallwood.inputs.units import UnitColumns
from smallwood.stages.validate import with_registers
from smallwood.survey.linked import BIRTH, BORN, Linked


def link(validated: Validated, config: Config, treatments: pd.DataFrame | None = None) -> Linked:
    """Raises one error that lists all the faults found. Without a survey, no unit is selected.

    `treatments` takes the place of the config's treatments file.
    """
    linked = attempt_link(validated, config, treatments)
    stop_on_errors(linked.findings)
    return linked


def attempt_link(validated: Validated, config: Config, treatments: pd.DataFrame | None = None) -> Linked:
    """Linkage that goes on past an error, which stays in the findings."""
    config = with_registers(config, validated.tables)
    findings = list(validated.findings)
    frame, is_birth = with_births(validated, config, findings)
    order = id_order(frame.ids)
    frame = frame.take(order)
    validated = replace(validated, tables={**validated.tables, "frame": frame})
    needs = Needs.of(config)

    units = {name: units_of(f"registers.{name}", validated.tables, findings) for name in config.registers}
    findings += link_rate_findings(units, validated.tables, config)
    columns = UnitColumns.of(validated, units, config)
    index = frame.ids.index
    codes = pd.DataFrame(columns.domain_codes(needs), index, copy=False)
    if is_birth.any():
        codes[BIRTH] = pd.Categorical.from_codes(
            is_birth[order].astype(int), pd.Index(["frame", BORN], dtype="str")
        )
    covariates = pd.DataFrame({name: columns.covariate(name) for name in needs.covariates}, index, copy=False)
    findings += [*columns.findings, *exceeded_limits(codes, covariates, config)]

    sources = [(key, table.name, len(table)) for key, table in validated.tables.items()]
    tables = {
        "sources": pd.DataFrame(sources, columns=["source", "file", "rows"]),
        "columns": columns.summary(needs),
        "checks": validated.checks,
        "link_rates": link_rates(
            units, codes, _size_for_link_rates(covariates, validated, needs), config.design.strata
        ),
        "unlinked": unlinked_rows(units, validated.tables),
        "off_frame": off_frame_shares(units, validated),
    }
    findings += off_frame_findings(tables["off_frame"], validated.tables)
    if config.classifications:
        tables["classifications"] = columns.classified.code_lists
    ids = frame.ids.set_axis(config.frame.id, axis=1)
    nobody = pd.DataFrame({"unit": np.array([], dtype=int), "status": pd.array([], dtype="str")})
    linked = Linked(
        ids,
        codes,
        covariates,
        nobody,
        pd.DataFrame(columns=list(config.targets), dtype=float),
        tables,
        findings,
    )
    if "survey" not in validated.tables:
        return linked
    linked = _with_survey(linked, validated, columns, config)
    if any(finding.level == "error" for finding in linked.findings):
        return linked
    linked.findings.extend(sample_imbalance(linked, validated.tables["survey"].name, config))
    linked = treated(linked, columns.codes, config, treatments)
    linked.findings.extend(parts_above_totals(linked, validated.tables["survey"].name, config))
    linked.findings.extend(unit_mismatches(linked, validated.tables["survey"].name, config))
    return linked


def _size_for_link_rates(covariates: pd.DataFrame, validated: Validated, needs: Needs) -> pd.Series | None:
    """A size that the frame has, and so unlinked units too."""
    names = [name for name in [*needs.sizes, *needs.covariates] if name in validated.numeric]
    return next((covariates[name] for name in names if validated.places[name][0] == "frame"), None)


def _with_survey(linked: Linked, validated: Validated, columns: UnitColumns, config: Config) -> Linked:
    findings = list(linked.findings)
    unit = units_of("survey", validated.tables, findings)
    findings += selection_faults(validated.tables["survey"], unit)
    order = np.argsort(unit, kind="stable")[np.count_nonzero(unit < 0) :]
    survey = validated.tables["survey"].take(order)
    unit = unit[order]
    selected, answers = selection(survey, unit, config)
    differences, reported = code_differences(survey, unit, columns.codes, config)
    tables = {**linked.tables, "code_differences": differences}
    linked = replace(linked, selected=selected, answers=answers, tables=tables, findings=findings + reported)
    if not any(finding.level == "error" for finding in findings):
        linked.findings.extend(unused_weights(survey, linked, config))
    return linked
