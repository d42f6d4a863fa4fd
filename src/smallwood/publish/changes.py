"""Changes between periods.

A change is the ratio of two levels, so with one of them it gives the other. It is published only where both
are, and then adds nothing to what the audits of the two periods have taken as known.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.period import CHANGES
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools
from smallwood.publish import errors, figures
from smallwood.publish.contributors import FINAL
from smallwood.publish.disclosure.control import REASONS
from smallwood.publish.disclosure.rules import first_broken
from smallwood.publish.record import domain_keys
from smallwood.publish.release import NUMBERS, PRIMARY, PUBLISHED, SECONDARY, WITHHELD, Record
from smallwood.stages.results import Results
from smallwood.survey.domains import Domains


def with_changes(
    record: Record,
    bases: Mapping[str, Record],
    results: Results,
    domains: Domains,
    cut_off: Mapping[str, Bools],
) -> Record:
    """The record of the levels with the changes added. `bases` has each change's released earlier round."""
    config = results.config
    estimates = results.combined.estimates
    protected = config.publish.disclosure.enabled
    rows = estimates[(estimates["estimator"] == FINAL) & estimates["indicator"].isin(CHANGES)]
    if rows.empty:
        return record
    keys = domain_keys(record.labels)
    levels = _levels(record)
    earlier = {indicator: _levels(base) for indicator, base in bases.items()}
    tables = []
    hidden = []
    findings = []
    for (target, indicator), group in rows.groupby(["target", "indicator"], sort=False, observed=True):
        if protected and str(indicator) not in bases:
            findings.append(_unreleased(str(indicator)))
            continue
        computed = figures.by_cell(group, domains, config)
        now = levels[str(target)].reset_index(drop=True).assign(cut_off=cut_off[str(target)])
        then = now
        if protected:
            then = earlier[str(indicator)].get(str(target), now[:0])
            then = then[~then.index.duplicated()].reindex(keys).reset_index(drop=True)
        table, verdict = _protected(computed, now, then, protected, config)
        names = {"target": target, "indicator": indicator, "breakdown": now["breakdown"], "cell": now["cell"]}
        tables.append(table.assign(**names, computed_rmse=computed["rmse"], computed_cv=computed["cv"]))
        hidden.append(verdict.assign(**names))
    return replace(
        record,
        cells=pd.concat([record.cells, *hidden], ignore_index=True),
        findings=[*record.findings, *dict.fromkeys(findings)],
        figures=pd.concat([record.figures, *tables], ignore_index=True),
    )


def _levels(record: Record) -> dict[str, pd.DataFrame]:
    """Each target's totals, by domain."""
    totals = record.cells[record.cells["indicator"] == "total"]
    totals = totals.set_axis(domain_keys(record.labels)[totals["cell"]])
    return {str(target): rows for target, rows in totals.groupby("target")}


def _protected(
    computed: pd.DataFrame, now: pd.DataFrame, then: pd.DataFrame, protected: bool, config: Config
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The figures of one change, and its rows for `Record.cells`."""
    growth = 1 + computed["estimate"]
    factor = np.fmax(now["widening"], then.get("widening", 1.0)).to_numpy()
    lowest = -1.0 if (computed["lower"].dropna() >= -1).all() else -np.inf
    coarse = errors.coarsened(
        computed[NUMBERS], factor > 1, factor, lowest, growth.abs().replace(0, np.nan).to_numpy()
    )
    table = figures.graded(
        coarse, config.publish.reliability, (factor > 1) & (computed["rmse"] > 0).to_numpy()
    )
    table["grade"] = table["grade"].mask(now["cut_off"] & (table["grade"] == "A"), "B")

    withheld: Bools = ((now["status"] == WITHHELD) | (then["status"] == WITHHELD)).to_numpy()
    table["status"] = table["status"].mask(withheld & growth.notna(), WITHHELD)
    # The divisor must be the very level that was published, or the change would tell another.
    same = np.isclose(growth * then["value"], now["value"], rtol=1e-6, atol=0)
    other_level = protected & growth.notna() & ~same
    verdict = first_broken(
        {
            ("total_hidden", REASONS["total_hidden"]): now["status"].isin([PRIMARY, SECONDARY]).to_numpy(),
            ("earlier_level_hidden", "the earlier period's total was not published"): (
                then["status"].isin([PRIMARY, SECONDARY]) | other_level
            ).to_numpy(),
        }
    )
    confidential = verdict["reason"] != ""
    table = figures.blanked(table, confidential)
    shown = table["status"] == PUBLISHED
    status = np.select([confidential, shown], [SECONDARY, PUBLISHED], WITHHELD)
    columns = {"value": computed["estimate"], "status": status, "disclosed": shown, "exact_error": False}
    return table, pd.DataFrame(verdict | columns).astype({"reason": "str", "rule": "str"})


def _unreleased(indicator: str) -> Finding:
    return Finding(
        "warning",
        "base_not_released",
        f"`{indicator}` is left out of publish/, because the round that it is measured from has not been"
        " released. A level that it gave away could not be hidden later.",
        remedy="Release that round, and run this one again.",
    )
