"""The parts of the report that need a target's unit data, made in one pass so that each is read once."""

from dataclasses import dataclass, replace

from smallwood.estimators.base import Fit
from smallwood.findings import Finding
from smallwood.page import Block, Callout, Details, Switch
from smallwood.report.diagnostics import any_table
from smallwood.report.sections import influence, models, response, unobserved
from smallwood.report.views import estimator_order
from smallwood.stages.results import Results


@dataclass(frozen=True)
class TargetParts:
    """One target's share of four sections, and what was found on the way."""

    choice: list[Block]
    response: list[Block]
    influence: list[Block]
    models: list[Block]
    findings: list[Finding]


def target_parts(results: Results, target: str) -> TargetParts:
    """Influence is measured against the leading estimator's predictions."""
    data = results.data[target]
    config = results.config
    methods = {entry.name: entry.method for entry in config.estimators}
    listed = config.report.influential_units
    findings = [replace(finding, source=finding.source or target) for finding in data.findings]
    order = estimator_order(config)
    diagnostics = {}
    for name in order:
        fit = results.fits[target, name]
        findings += [replace(item, source=f"{item.source or target} ({name})") for item in fit.findings]
        has_model = methods[name] != "direct"
        diagnostics[name] = models.blocks(data, fit, has_model)
        if name == order[0]:
            choice = _choice(target, name, fit)
            prediction = fit.prediction if has_model else influence.stratum_means(data)
            predictor = name if has_model else "the mean of the stratum"
            units = influence.unit_effects(data, prediction, results.linked.ids)
            predicted = unobserved.largest(data, prediction, results.linked.ids, listed)
    findings += [*response.findings(data), *influence.findings(units, target)]
    return TargetParts(
        choice,
        response.blocks(data),
        [*influence.blocks(units, predictor, listed), unobserved.table(predicted)],
        [Switch("estimator", diagnostics)],
        findings + unobserved.findings(predicted, target),
    )


def _choice(target: str, estimator: str, fit: Fit) -> list[Block]:
    """What an estimator that chooses among models says of its choice."""
    if not fit.parameters.get("explanation"):
        return []
    blocks: list[Block] = [
        Callout(f"How {estimator} estimates {target}, and why", fit.parameters["explanation"])
    ]
    if len(candidates := fit.tables.get("candidates", ())):
        blocks.append(Details("The candidates that were compared", [any_table("Candidates", candidates)]))
    return blocks
