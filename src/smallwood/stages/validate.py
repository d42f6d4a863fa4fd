"""Stage 1: find the columns that the round uses, give them their types, and check their values."""

from collections.abc import Iterator, Mapping

import pandas as pd
from pydantic import ValidationError

from smallwood.config import Config
from smallwood.config.estimators import EstimatorEntry
from smallwood.config.inputs import Register, Source
from smallwood.config.messages import explain, suggestion
from smallwood.config.needs import Needs
from smallwood.errors import InputError
from smallwood.estimators import build, estimator_class
from smallwood.findings import Finding, stop_on_errors
from smallwood.inputs import checks, plan
from smallwood.inputs.answers import answer_findings
from smallwood.inputs.expectations import OUTCOME, Checker
from smallwood.inputs.headers import columns_named
from smallwood.inputs.missing_codes import undeclared_codes
from smallwood.inputs.repeated_rows import repeated_rows
from smallwood.inputs.roles import spare_columns, survey_roles, unused_status
from smallwood.inputs.tables import NO_CODE, Inputs, Raw, Table, Validated
from smallwood.inputs.typed import is_amount, typed, without_empty_rows

__all__ = ["Inputs", "Validated", "check_estimators", "examine", "validate"]


def validate(inputs: Inputs, config: Config) -> Validated:
    """Raises one error that lists all the faults found."""
    validated = examine(inputs, config, screen=isinstance(inputs.frame, pd.DataFrame))
    stop_on_errors([*option_faults(config), *validated.findings])
    return validated


def check_estimators(config: Config) -> None:
    """Raises one error that lists all the `option_faults`."""
    stop_on_errors(option_faults(config))


def option_faults(config: Config) -> Iterator[Finding]:
    """Faults in the estimators' options. The defaults need no check, nor the import of their estimator."""
    for entry in (entry for entry in config.estimators if entry.options):
        try:
            faults = list(_unknown_names(entry, config))
        except ValidationError as error:
            faults = explain(error, estimator_class(entry.method))
        for fault in faults:
            yield Finding("error", "estimator_option", fault, f"config, estimator {entry.name}")


def _unknown_names(entry: EstimatorEntry, config: Config) -> Iterator[str]:
    estimator = build(entry)
    for name in estimator.named_targets():
        if name not in config.targets:
            yield f"`{name}` is not a target.{suggestion(name, config.targets)}"
    for name in estimator.named_covariates():
        for target, settings in config.targets.items():
            if name not in (known := [*settings.covariates, *filter(None, [settings.size])]):
                yield f"`{name}` is not a covariate of {target}.{suggestion(name, known)}"


def examine(inputs: Inputs, config: Config, screen: bool) -> Validated:
    """Validation that goes on past an error, which stays in the findings. `Checker` describes `screen`."""
    config = with_registers(config, inputs.by_key())
    raws = _raw_tables(inputs, config)
    findings: list[Finding] = []
    own = plan.own_requests(config)
    requests = {key: plan.resolved(own[key], raw, findings) for key, raw in raws.items()}
    places = plan.locate(config, raws, findings)
    findings += [
        Finding("error", "no_rows", "It has no rows.", raw.name) for raw in raws.values() if not len(raw.rows)
    ]
    complete = not findings
    numeric = _request_unit_columns(requests, places, raws, config)
    tables = {}
    outcomes = []
    for key, request in requests.items():
        source = config.sources().get(key, Source())
        raw = without_empty_rows(raws[key], request)
        checker = Checker(raw.name, raw.rows, screen)
        tables[key] = typed(raw, request, source, checker)
        if all(len(columns_named(name, raw.header)) == 1 for name in own[key].names):
            findings += _signs_of_misreading(key, raw, tables[key], config)
            tables[key] = _checked(key, tables[key], config, checker)
        if len(raws[key].rows) and not len(tables[key]):
            findings.append(Finding("error", "no_rows", "It has no row with an id.", raw.name))
            complete = False
        findings += [
            *_relevant(raw.findings, request),
            *plan.misnamed_settings(source, raw),
            *checker.findings,
        ]
        outcomes += checker.outcomes
    return Validated(tables, places, numeric, pd.DataFrame(outcomes, columns=OUTCOME), findings, complete)


def _relevant(findings: list[Finding], request: plan.Request) -> Iterator[Finding]:
    """Of a reader's findings, those on the file as a whole or on a column as the round uses it."""
    for finding in findings:
        used = [*request.ids, *request.text] if finding.code == NO_CODE else request.names
        if not finding.column or finding.column in used:
            yield finding


def with_registers(config: Config, tables: Mapping[str, object]) -> Config:
    """A register that is given as a DataFrame, and not in the config, links on the frame's id."""
    names = [key.split(".")[1] for key in tables if key.startswith("registers.")]
    undeclared = {name: Register(id=config.frame.id) for name in names if name not in config.registers}
    return config.model_copy(update={"registers": {**config.registers, **undeclared}})


def _raw_tables(inputs: Inputs, config: Config) -> dict[str, Raw]:
    given = inputs.by_key()
    raws = {}
    for key in config.files():
        table = given.get(key)
        if isinstance(table, Raw | pd.DataFrame):
            raws[key] = table if isinstance(table, Raw) else Raw.given(key, table)
        elif inputs.survey is not None or not key.startswith("survey"):
            raise InputError(f"{key}: expected a pandas DataFrame, but got {type(table).__name__}.")
    return raws


def _request_unit_columns(
    requests: dict[str, plan.Request],
    places: Mapping[str, tuple[str, str]],
    raws: Mapping[str, Raw],
    config: Config,
) -> list[str]:
    """Add the codes and the covariates to their tables' requests. Returns the covariates that are numbers."""
    needs = Needs.of(config)
    codes = {places.get(name) for name in plan.code_columns(config)}
    # Later breakdowns have no say in a covariate's type, since appending one must change no estimate.
    first = next(iter(config.breakdowns.values()), [])
    fixed = [*config.design.strata, *first, *config.codes, *config.classifications]
    categories = {places.get(plan.root_of(name, config)) for name in fixed}
    numeric = []
    for name, (key, label) in places.items():
        source = config.sources()[key]
        declared = name in needs.sizes or any(columns_named(column, [label]) for column in source.numeric)
        may_be_number = name in needs.covariates and (key, label) not in categories
        if (name in needs.covariates and declared) or (may_be_number and is_amount(raws[key], label, source)):
            numeric.append(name)
            requests[key].numbers.append(label)
        if (key, label) in codes or name not in numeric:
            requests[key].text.append(label)
    for key in plan.birth_registers(config):
        for own, of_frame in (
            (requests[key].text, requests["frame"].text),
            (requests[key].numbers, requests["frame"].numbers),
        ):
            own.extend(label for name in of_frame for label in columns_named(name, raws[key].header)[:1])
    if "survey" in raws:
        found = (columns_named(name, raws["survey"].header) for name in plan.comparable_codes(config))
        requests["survey"].text += [labels[0] for labels in found if len(labels) == 1]
        if not config.survey.weight_columns:
            roles = survey_roles(spare_columns(raws["survey"], requests["survey"].names, config))
            weights = [label for role, label in roles.items() if role != "status"]
            requests["survey"].numbers += [w for w in weights if is_amount(raws["survey"], w, config.survey)]
    return numeric


def _signs_of_misreading(key: str, raw: Raw, table: Table, config: Config) -> Iterator[Finding]:
    """What would be read without complaint, and give wrong totals."""
    if key in config.sources():
        yield from undeclared_codes(key, table, config)
    if key in config.register_keys():
        yield from repeated_rows(key, raw, table, config.register_keys()[key])
    if key == "survey":
        yield from unused_status(raw, table, config)


def _checked(key: str, table: Table, config: Config, checker: Checker) -> Table:
    for check in config.sources().get(key, Source()).checks:
        checks.check_as_declared(table, check, checker)
    if key == "survey" and len(table):
        checks.check_survey(table, config, checker)
        checker.findings += answer_findings(table, config)
    return checks.with_sound_ids(table, config.files()[key], checker)
