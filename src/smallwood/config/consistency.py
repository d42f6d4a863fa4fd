"""Faults that lie between the keys of a config."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from smallwood.config.estimators import METHODS
from smallwood.config.messages import suggestion
from smallwood.config.period import CHANGES
from smallwood.config.round import Config

RESULT_COLUMNS = [
    *["round", "target", "indicator", "breakdown", "estimator", "estimate", "rmse", "cv", "lower", "upper"],
    *["n_sample", "n_population", "flags"],
]
FOLDER_NAME = re.compile(r"\w([\w .,+=@'()-]*[\w)'])?")
MAX_NAME_BYTES = 100
MAX_TARGETS = 200
MAX_COVARIATES = 500
"""Each target has its own fits and bootstrap, and each covariate a value for every unit in memory."""


def inconsistencies(config: Config) -> list[str]:
    """A line for each fault."""
    if too_many := list(_too_many(config)):
        return too_many
    checks = [
        _round_name,
        _sources,
        _codes,
        _breakdowns,
        _targets,
        _identities,
        _estimators,
        _publish,
        _design,
    ]
    checks += [_classifications, _maps]
    return [problem for check in checks for problem in check(config)]


def _too_many(config: Config) -> Iterator[str]:
    covariates = {name for target in config.targets.values() for name in target.covariates}
    if len(config.targets) > MAX_TARGETS:
        yield f"targets: {len(config.targets):,} targets are more than the limit of {MAX_TARGETS}."
    if len(covariates) > MAX_COVARIATES:
        yield f"targets: {len(covariates):,} covariates are more than the limit of {MAX_COVARIATES}."


def _twice(key: str, names: Iterable[str]) -> Iterator[str]:
    yield from (f"{key}: `{name}` is given twice." for name, count in Counter(names).items() if count > 1)


def _round_name(config: Config) -> Iterator[str]:
    if not FOLDER_NAME.fullmatch(config.round) or len(config.round.encode()) > MAX_NAME_BYTES:
        yield (
            f"round: {config.round!r} cannot name a folder. Use up to {MAX_NAME_BYTES} letters, digits, "
            "spaces and _ - . , + = @ ' ( ), and start and end with a letter or a digit."
        )


def _sources(config: Config) -> Iterator[str]:
    for name in config.registers:
        if name in ("frame", "survey", "crosswalk", "mapping") or "." in name:
            yield f"registers.{name}: this name is reserved or holds a dot. Choose another."
    for key, source in config.linked_sources().items():
        walk = source.crosswalk
        pairs = [(source.id, config.frame.id)]
        if walk:
            pairs = [
                (walk.source_id or source.id, source.id),
                (walk.frame_id or config.frame.id, config.frame.id),
            ]
            if {*pairs[0][0]} == {*pairs[1][0]}:
                yield f"{key}.crosswalk: name its two identifiers with `source_id` and `frame_id`."
        for own, other in pairs:
            if len(own) != len(other):
                yield f"{key}: the key {own} cannot link to the key {other}: they need as many columns."
    for name in config.survey.reported:
        if name not in (variables := config.domain_and_stratum_variables()):
            yield f"survey.reported.{name}: no stratum or domain uses it.{suggestion(name, variables)}"


def _codes(config: Config) -> Iterator[str]:
    names = list(config.codes)
    for position, (name, code) in enumerate(config.codes.items()):
        if code.column in names[position:]:
            yield f"codes.{name}: `{code.column}` must be an input column or a code defined above this one."


def _classifications(config: Config) -> Iterator[str]:
    for name, classification in config.classifications.items():
        if ":" in name:
            yield f"classifications.{name}: a colon stands before a level. Choose a name without one."
        if name in config.codes and classification.column not in (None, name):
            yield f"classifications.{name}: a derived code has the same name. Rename one of them."
        if (column := classification.column) != name and column in config.classifications:
            yield f"classifications.{name}.column: `{column}` must be an input column or a derived code."
        for column in [code.column for code in config.codes.values()]:
            if column.startswith(f"{name}:") or (
                column == name and classification.column not in (None, name)
            ):
                yield f"codes: `{column}` is a classification. Derive the code from an input column."
    for name in config.breakdowns:
        if config.classifications and ":" in name:
            yield f"breakdowns.{name}: a colon stands before a level. Choose a name without one."


def _maps(config: Config) -> Iterator[str]:
    for name in config.maps:
        if name not in (variables := config.breakdown_variables()):
            yield f"maps.{name}: no breakdown uses this variable.{suggestion(name, variables)}"


def _breakdowns(config: Config) -> Iterator[str]:
    yield from _twice("design.strata", config.design.strata)
    for name, columns in config.breakdowns.items():
        key = f"breakdowns.{name}"
        yield from _twice(key, columns)
        if name.lower() == "overall":
            yield f"{key}: this name is reserved for the whole population, which is always estimated."
        if not columns:
            yield f"{key}: list at least one column. The whole population is always estimated."
        if set(config.frame.id) <= set(columns):
            yield f"{key}: a breakdown by the unit id has a domain for each unit. Use a classification."
        for column in sorted(set(columns) & set(RESULT_COLUMNS)):
            yield (
                f"{key}: `{column}` is reserved for a column of the results. "
                f"Give it another name with `codes: {{my_{column}: {{column: {column}}}}}`."
            )


def _targets(config: Config) -> Iterator[str]:
    for name, target in config.targets.items():
        key = f"targets.{name}"
        yield from _twice(f"{key}.covariates", target.covariates)
        yield from _twice(f"{key}.indicators", (indicator.name for indicator in target.indicators))
        if name in [*target.covariates, target.size]:
            yield (
                f"{key}: the target is among its own covariates. If the frame or a register has "
                f"another column of this name, write `frame.{name}` or `<register>.{name}`."
            )
        if target.size in config.codes:
            yield f"{key}.size: `{target.size}` is a code, and a size measure must be a number."
        if name in config.survey.id:
            yield f"{key}: this is the survey's id column."
        for other in (other for indicator in target.indicators for other in indicator.other_targets):
            if other not in config.targets:
                yield f"{key}.indicators: `{other}` is not a target.{suggestion(other, config.targets)}"


def _publish(config: Config) -> Iterator[str]:
    titled = [*config.targets, *config.breakdowns, *config.breakdown_variables(), *config.classifications]
    for name in config.publish.titles:
        if name not in titled:
            yield f"publish.titles: `{name}` is no target, breakdown or variable.{suggestion(name, titled)}"
    for target, indicator in config.publish.rounding_units():
        if target not in config.targets:
            yield f"publish.rounding: `{target}` is not a target.{suggestion(target, config.targets)}"
            continue
        known = [it.name for it in config.targets[target].indicators if it.kind != "quantile"]
        if indicator not in (known := [*known, *CHANGES]):
            yield f"publish.rounding.{target}: `{indicator}` can't be rounded.{suggestion(indicator, known)}"
    for name in config.publish.units:
        if name not in config.targets:
            yield f"publish.units: `{name}` is not a target.{suggestion(name, config.targets)}"


def _identities(config: Config) -> Iterator[str]:
    for number, identity in enumerate(config.identities, start=1):
        yield from _twice(f"identities[{number}]", identity.targets)
        for name in identity.targets:
            if name not in config.targets:
                yield f"identities[{number}]: `{name}` is not a target.{suggestion(name, config.targets)}"


def _design(config: Config) -> Iterator[str]:
    design = config.design
    survey = config.survey
    if design.selection == "poisson" and not (survey.weight or survey.inclusion_probability):
        yield "design.selection: a Poisson sample needs `survey.inclusion_probability` or `survey.weight`."
    if survey.calibrated_weight and not (design.calibration or survey.replicate_weights):
        yield (
            "survey.calibrated_weight: the errors depend on what the weights were calibrated to. List that "
            "in `design.calibration.variables`, or supply `survey.replicate_weights`."
        )
    if (
        survey.calibrated_weight
        and design.calibration
        and (design.calibration.totals or design.calibration.bounds)
    ):
        yield "design.calibration: `survey.calibrated_weight` is used as it stands, so give only `variables`."
    refused = [
        entry.name
        for entry in config.estimators
        if entry.method in METHODS and not METHODS[entry.method].design_based
    ]
    if refused and (design.cluster or survey.replicate_weights):
        key = "design.cluster" if design.cluster else "survey.replicate_weights"
        yield (
            f"estimators: the errors of {', '.join(refused)} take units to be drawn singly, and would be too "
            f"small under `{key}`, where they may come in clusters. List design-based estimators only, "
            "as in `estimators: [direct, greg]`."
        )


def _estimators(config: Config) -> Iterator[str]:
    yield from _twice("estimators", (entry.name for entry in config.estimators))
    for entry in config.estimators:
        if entry.method not in METHODS:
            yield f"estimators: `{entry.method}` is not a method.{suggestion(entry.method, METHODS)}"
        elif entry.name in METHODS and entry.name not in (entry.method, "final"):
            yield f"estimators: `{entry.name}` names another method than `{entry.method}`. Rename it."
