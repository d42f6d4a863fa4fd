"""The parts of the report that need a target's unit data, made in one pass so that each is read once."""

from dataclasses import dataclass, replace

import pandas as pd

from smallwood.estimators.base import Fit
from smallwood.page import Block, Callout, Switch
from smallwood.page.formats import labelled
from smallwood.report.items import RESPONSE, Item, placed
from smallwood.report.sections import influence, models, response, unobserved
from smallwood.report.views import estimator_order
from smallwood.stages.results import Results
from smallwood.survey.classifications import code_labels
from smallwood.survey.domains import joined


@dataclass(frozen=True)
class TargetParts:
    """One target's share of four sections, and what was found on the way."""

    choice: list[Block]
    response: list[Block]
    influence: list[Block]
    models: list[Block]
    items: list[Item]


def target_parts(results: Results, target: str) -> TargetParts:
    """Influence is measured against the leading estimator's predictions."""
    data = results.data[target]
    config = results.config
    methods = {entry.name: entry.method for entry in config.estimators}
    listed = config.report.influential_units
    codes = data.population.domain_labels
    names = dict(zip(joined(codes), joined(labelled(codes, code_labels(results.linked))), strict=True))
    findings = [replace(finding, source=finding.source or target) for finding in data.findings]
    items = placed(findings, RESPONSE, {"target": target})
    order = estimator_order(config)
    diagnostics = {}
    for name in order:
        fit = results.fits[target, name]
        fit = replace(fit, tables={title: _named(table, names) for title, table in fit.tables.items()})
        findings = [replace(item, source=f"{item.source or target} ({name})") for item in fit.findings]
        items += placed(findings, models.TITLE, {"target": target, "estimator": name})
        has_model = methods[name] != "direct"
        diagnostics[name] = models.blocks(data, fit, has_model)
        if name == order[0]:
            choice = _choice(config.title_of(target), name, fit)
            prediction = fit.prediction if has_model else influence.stratum_means(data)
            predictor = name if has_model else "the mean of the stratum"
            units = _named(influence.unit_effects(data, prediction, results.linked.ids), names)
            predicted = _named(unobserved.largest(data, prediction, results.linked.ids, listed), names)
    return TargetParts(
        choice,
        response.blocks(data),
        [*influence.blocks(units, predictor, listed), unobserved.table(predicted)],
        [Switch("estimator", diagnostics)],
        [
            *items,
            *response.items(data),
            *influence.items(units, target),
            *unobserved.items(predicted, target),
        ],
    )


def _named(table: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """With labels in its column of model domains, if it has one."""
    return (
        table.assign(domain=table["domain"].map(names).fillna(table["domain"]))
        if "domain" in table
        else table
    )


def _choice(target: str, estimator: str, fit: Fit) -> list[Block]:
    """What an estimator that chooses among models says of its choice."""
    if not fit.parameters.get("explanation"):
        return []
    title = f"How {estimator} estimates {target}, and why"
    return [Callout(title, fit.parameters["explanation"])]
