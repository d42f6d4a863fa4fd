"""From a finished round to what may leave the office, and the confidential record of why it may."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.publish import Disclosure
from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.publish import distribution, errors, figures, record
from smallwood.publish.contributors import FINAL, microdata_of, mostly_take_none
from smallwood.publish.disclosure.control import Control
from smallwood.publish.disclosure.measures import SHARES, Measure
from smallwood.publish.disclosure.rules import SAFE
from smallwood.publish.figures import Figures
from smallwood.publish.publication import NO_PERIOD, period_of, publication_of
from smallwood.publish.quality import quality_sections
from smallwood.publish.release import NUMBERS, Microdata, Publication, Record
from smallwood.stages.results import Results
from smallwood.survey.domains import Domains

_UNPROTECTED = Finding(
    "warning",
    "disclosure_control_off",
    "Disclosure control is off: the published files can give single units' values away.",
    remedy="Remove `publish.disclosure.enabled: false` unless the data are public already.",
)


def prepare(results: Results, released: Sequence[Record] = ()) -> tuple[Publication, Record]:
    """Grade, protect and audit the `final` estimates. `released` holds the round's released revisions.

    Raises `AuditError` if the protection can't be proven.
    """
    config, rules = results.config, results.config.publish.disclosure
    domains = Domains.of(results.linked.codes, config.breakdowns)
    tables = figures.final_figures(results.combined.estimates, domains, config)
    microdata = microdata_of(results, domains)
    control = Control(microdata, released, config)
    cells = dict(control.cells)
    if rules.enabled:
        _require_sums(tables, control, domains)
        tables = _with_safe_errors(tables, microdata, config)
        control.protect({measure: figures.withheld(tables, measure) for measure in control.cells})
        cells |= _protect_distributions(tables, control, microdata, rules)
    else:
        cells = {measure: table.assign(reason=SAFE, protection=0.0) for measure, table in cells.items()}
    tables = _blanked(figures.cautioned(tables, mostly_take_none(results, microdata, domains)), cells)
    disclosed = {measure: figures.disclosed(tables, measure) for measure in control.cells}
    findings = control.audit(disclosed) if rules.enabled else [_UNPROTECTED]
    findings += [] if period_of(config) else [NO_PERIOD]

    labels = domains.labels[config.breakdown_variables()]
    kept = record.cells_table(cells, tables, domains.labels["breakdown"])
    confidential = Record(record.summary(kept), kept, labels, microdata, findings)
    publication = publication_of(figures.stacked(tables), domains, results.linked, config)
    quality = quality_sections(publication, results, record.revisions(confidential, released))
    return replace(publication, quality=quality), confidential


def _require_sums(tables: Figures, control: Control, domains: Domains) -> None:
    """The rules judge the contributions, so these must be what the figures are made of."""
    for (target, indicator), table in tables.items():
        if indicator.kind in ("total", "mean"):
            total = table["estimate"] * (domains.counts if indicator.kind == "mean" else 1)
            cells = control.cells[Measure(target)]
            if ((total - cells["value"]).abs() > 1e-6 * cells["magnitude"]).any():
                raise InputError(
                    f"{target}: the totals of `{FINAL}` are not sums of observed and predicted values, so"
                    f" they can't be protected. Give the name `{FINAL}` to a model-based method."
                )


def _with_safe_errors(tables: Figures, microdata: Microdata, config: Config) -> Figures:
    """Coarsen the errors that follow the total's, and grade them anew, or the grade would tell the rest."""
    settings, safe = config.publish, dict(tables)
    few = {name: errors.few_respondents(name, microdata, settings.disclosure) for name in config.targets}
    signed = ((microdata.values < 0) & microdata.observed).any()
    for (target, indicator), table in tables.items():
        if indicator.kind not in ("gini", *SHARES):
            used = [target, *indicator.other_targets]
            cells = np.any([few[name] for name in used], axis=0)
            coarse = errors.coarsened(table[NUMBERS], cells, -np.inf if signed[used].any() else 0)
            safe[target, indicator] = figures.graded(coarse, settings.reliability)
    return safe


def _protect_distributions(
    tables: Figures, control: Control, microdata: Microdata, rules: Disclosure
) -> dict[Measure, pd.DataFrame]:
    """Round the quantiles in `tables`, and give the reason for each hidden quantile and Gini coefficient."""
    cells = {}
    for (target, indicator), table in tables.items():
        if indicator.kind not in distribution.DISTRIBUTIONAL:
            continue
        totals = control.cells[Measure(target)]
        reasons = {
            "few_contributors": distribution.too_few(indicator, totals, rules),
            "total_hidden": control.hidden(Measure(target)),
        }
        if indicator.kind == "quantile":
            public = tables[target, indicator] = distribution.rounded_quantiles(table, rules.quantile_digits)
            numbers = public[["estimate", "lower", "upper"]].to_numpy().T
            reasons["unit_value"] = np.any(
                [distribution.is_unit_value(column, target, microdata, rules) for column in numbers], axis=0
            )
        else:
            gini = table["estimate"].to_numpy()
            reasons["bounds_largest"] = distribution.bounds_largest(gini, target, microdata, rules)
        reason = np.select(list(reasons.values()), list(reasons), SAFE)
        cells[Measure(target, indicator.name)] = totals[["contributors"]].assign(
            value=table["estimate"], reason=reason
        )
    return cells


def _blanked(tables: Figures, cells: dict[Measure, pd.DataFrame]) -> Figures:
    blanked = {}
    for (target, indicator), table in tables.items():
        measures = [*figures.sources(target, indicator), Measure(target, indicator.name)]
        hidden = [cells[measure]["reason"] != SAFE for measure in measures if measure in cells]
        blanked[target, indicator] = figures.blanked(table, np.any(hidden, axis=0))
    return blanked
