"""The parts of the report that need a target's unit data, made in one pass so that each is read once."""

from dataclasses import dataclass, replace

from smallwood.findings import Finding
from smallwood.page import Block, Switch
from smallwood.report.sections import influence, models, response, unobserved
from smallwood.report.views import estimator_order
from smallwood.stages.results import Results


@dataclass(frozen=True)
class TargetParts:
    choice: list[Block]
    response: list[Block]
    influence: list[Block]
    models: list[Block]
    findings: list[Finding]


def target_parts(results: Results, target: str) -> TargetParts:
    data, config = results.data[target], results.config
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
            choice = models.choice(target, name, fit)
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
