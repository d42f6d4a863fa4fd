"""From a finished round to what may leave the office, and the confidential record of why it may."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.publish import distribution, errors, figures, record
from smallwood.publish.changes import with_changes
from smallwood.publish.contributors import FINAL, microdata_of, mostly_take_none
from smallwood.publish.disclosure.control import Control
from smallwood.publish.disclosure.measures import Measure
from smallwood.publish.disclosure.releases import Release
from smallwood.publish.disclosure.rules import SAFE
from smallwood.publish.figures import Figures
from smallwood.publish.publication import NO_PERIOD, period_of, publication_of
from smallwood.publish.quality import quality_sections
from smallwood.publish.release import Publication, Record
from smallwood.stages.results import Results
from smallwood.survey.domains import Domains

_UNPROTECTED = Finding(
    "warning",
    "disclosure_control_off",
    "Disclosure control is off: the published files can give single units' values away.",
    remedy="Remove `publish.disclosure.enabled: false` unless the data are public already.",
)


def prepare(
    results: Results,
    released: Sequence[Record] = (),
    related: Sequence[Record] = (),
    bases: Mapping[str, Record] | None = None,
) -> tuple[Publication, Record]:
    """Grade, protect and audit the `final` estimates. Raises `AuditError` if the protection isn't proven.

    `released` holds the round's released revisions, and `related` other rounds' releases of the same answers.
    `bases` holds, for each indicator of change, the release that it is measured from.
    """
    config = results.config
    rules = config.publish.disclosure
    domains = Domains.of(results.linked.codes, config.breakdowns)
    computed = figures.final_figures(results.combined.estimates, domains, config)
    microdata = microdata_of(results, domains)
    releases = [Release.of(old, microdata, is_revision=True) for old in released]
    releases += [Release.of(old, microdata, is_revision=False) for old in related]
    control = Control(microdata, releases, config)
    if rules.enabled:
        _require_sums(computed, control, domains)
        told = figures.disclosed({key: figures.blanked(table) for key, table in computed.items()})
        control.protect({measure: ~cells for measure, cells in told.items()}, figures.exact_errors(computed))
        tables = errors.protected(computed, control, microdata, config.publish.reliability)
        tables, distributions = distribution.protected(tables, control, microdata, rules)
        cells = control.cells | distributions
    else:
        tables = computed
        cells = {
            key: table.assign(reason=SAFE, rule="", protection=0.0) for key, table in control.cells.items()
        }
    cut_off = mostly_take_none(results, microdata, domains)
    tables = _blanked(figures.cautioned(tables, cut_off), cells)
    disclosed = figures.disclosed(tables) | figures.exact_errors(tables)
    if rules.enabled:
        control.check(disclosed)
    findings = control.findings if rules.enabled else [_UNPROTECTED]

    breakdown = domains.labels["breakdown"]
    kept = record.cells_table(cells, tables, disclosed, breakdown)
    confidential = Record(
        summary=record.summary(kept),
        cells=kept,
        labels=domains.labels[config.breakdown_variables()],
        microdata=microdata,
        findings=findings + ([] if period_of(config) else [NO_PERIOD]),
        figures=record.figures_table(tables, computed, breakdown),
    )
    confidential = with_changes(confidential, bases or {}, results, domains, cut_off)
    publication = publication_of(confidential.figures, domains, results.linked, config)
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


def _blanked(tables: Figures, cells: dict[Measure, pd.DataFrame]) -> Figures:
    blanked = {}
    for (target, indicator), table in tables.items():
        measures = [*figures.sources(target, indicator), Measure(target, indicator.name)]
        hidden = [cells[measure]["reason"] != SAFE for measure in measures if measure in cells]
        blanked[target, indicator] = figures.blanked(table, np.any(hidden, axis=0))
    return blanked
