"""Find the columns that a config names in the tables' headers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from smallwood.config import Config
from smallwood.config.inputs import Source
from smallwood.config.messages import listing, suggestion
from smallwood.config.needs import Needs
from smallwood.findings import Finding
from smallwood.inputs.headers import ALL_OTHERS, columns_named
from smallwood.inputs.tables import Raw


@dataclass
class Request:
    """The columns wanted of one table, by the type that they get."""

    ids: list[str]
    text: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    """Text that the table need not have."""

    @property
    def names(self) -> list[str]:
        """Each of the columns once."""
        return list(dict.fromkeys([*self.ids, *self.text, *self.numbers]))


def own_requests(config: Config) -> dict[str, Request]:
    """What each table must have itself. Codes and covariates may be in the frame or in any register."""
    requests = {key: _of_source(source) for key, source in config.sources().items()}
    survey = config.survey
    requests["survey"].text += [*([survey.status.column] if survey.status else []), *survey.reported.values()]
    requests["survey"].numbers += [*config.targets, *survey.weight_columns]
    for key, register in config.register_keys().items():
        requests[key].numbers += filter(None, [register.rank_by])
        requests[key].text += register.row_id
    for key, source in config.linked_sources().items():
        if walk := source.crosswalk:
            requests[f"{key}.crosswalk"] = Request(
                walk.source_id or source.id, [*(walk.frame_id or config.frame.id)]
            )
    for name, code in config.codes.items():
        if mapping := code.mapping:
            requests[f"codes.{name}.mapping"] = Request([mapping.key or code.column], [mapping.value or name])
    for name, classification in config.classifications.items():
        headers = classification.headers
        named = [header for role, header in headers.items() if role != "code"]
        usual = [role for role in ("parent", "label", "level") if role not in headers]
        requests[f"classifications.{name}"] = Request([headers.get("code", "code")], named, optional=usual)
    return requests


def _of_source(source: Source) -> Request:
    numbers = [name for check in source.checks for name in check.numeric_columns]
    text = [check.column for check in source.checks if check.values or not check.numeric_columns]
    return Request(source.id, text, numbers)


def root_of(name: str, config: Config) -> str:
    """The input column that a code is derived from, or else the name itself."""
    whole = name.partition(":")[0]
    if whole in config.classifications:
        name = whole
    derived = config.derived_codes()
    return root_of(derived[name], config) if name in derived else name


def code_columns(config: Config) -> set[str]:
    """The input columns that are used as codes."""
    names = [*Needs.of(config).codes, *config.codes, *config.classifications]
    return {root_of(name, config) for name in names}


def unit_columns(config: Config) -> list[str]:
    """The columns to take from the frame and the registers."""
    needs = Needs.of(config)
    names = [*needs.codes, *needs.covariates, *config.codes, *config.classifications]
    return list(dict.fromkeys(root_of(name, config) for name in names))


def _local_names(name: str, key: str) -> list[str]:
    """`vat.turnover` is the column `turnover` of the register `vat`, or any column of that whole name."""
    return list(dict.fromkeys([name, name.removeprefix(key.removeprefix("registers.") + ".")]))


def names_to_read(config: Config, key: str) -> list[str]:
    """All the columns that the round could want of the table with this config key."""
    request = own_requests(config)[key]
    own = [*request.names, *request.optional]
    if key == "survey":
        # A status or a weight that the config forgets is told by its values.
        is_complete = config.survey.status and config.survey.weight_columns
        return [*own, *comparable_codes(config), *([] if is_complete else [ALL_OTHERS])]
    if key in config.register_keys() and config.register_keys()[key].may_sum_repeats:
        own.append(ALL_OTHERS)
    if key in birth_registers(config):
        own += [local for name in unit_columns(config) for local in _local_names(name, "frame")]
    if key in config.sources():
        return [*own, *(local for name in unit_columns(config) for local in _local_names(name, key))]
    return own


def comparable_codes(config: Config) -> list[str]:
    """The strata and domain codes, and their roots, that the survey may report too."""
    variables = config.domain_and_stratum_variables()
    names = dict.fromkeys([*variables, *(root_of(name, config) for name in variables)])
    return [name for name in names if name not in config.targets]


def resolved(request: Request, raw: Raw, findings: list[Finding]) -> Request:
    """The request in the table's own spelling, without the columns that it lacks."""
    present = [name for name in request.optional if columns_named(name, raw.header)]
    request = replace(request, text=[*request.text, *present])
    labels = {}
    for name in request.names:
        found = columns_named(name, raw.header)
        if len(found) == 1:
            labels[name] = found[0]
        elif found:
            message = f"{len(found)} columns have this name. Rename one."
            findings.append(Finding("error", "duplicate_column", message, raw.name, name))
        else:
            findings.append(_unknown(name, raw.name, raw.header))
    parts = (request.ids, request.text, request.numbers)
    return Request(*([labels[name] for name in names if name in labels] for names in parts))


def _unknown(name: str, source: str, header: list[str]) -> Finding:
    remedy = suggestion(name, filter(None, map(str.strip, header))).strip()
    return Finding("error", "unknown_column", "There is no such column.", source, name, remedy=remedy)


def misnamed_settings(source: Source, raw: Raw) -> Iterator[Finding]:
    """A setting for a misspelt column would otherwise do nothing, in silence."""
    by_column = [source.missing, getattr(source, "aggregate", None)]
    names = [name for setting in by_column if isinstance(setting, dict) for name in setting]
    for name in dict.fromkeys([*names, *source.categorical, *source.numeric]):
        if not columns_named(name, raw.header):
            yield _unknown(name, raw.name, raw.header)


def birth_registers(config: Config) -> list[str]:
    """The keys of the registers whose new units join the frame."""
    return [key for key, register in config.register_keys().items() if register.births]


def locate(config: Config, raws: Mapping[str, Raw], findings: list[Finding]) -> dict[str, tuple[str, str]]:
    """The one table, and its column, for each of the units' columns."""
    holders = {key: raws[key] for key in ["frame", *config.register_keys()]}
    places = {}
    for name in unit_columns(config):
        found = _places(name, holders)
        if any(key == "frame" for key, _ in found):
            # A register of births has the frame's columns for those alone.
            found = [place for place in found if place[0] not in birth_registers(config)]
        if len(found) == 1:
            places[name] = found[0]
        elif found:
            findings.append(_shared(name, found, raws))
        else:
            findings.append(_nowhere(name, holders, raws.get("survey")))
    for name, column in config.derived_codes().items():
        shadowed = [
            place
            for place in _places(name, holders)
            if place != places.get(column) and place[0] not in birth_registers(config)
        ]
        for key, label in shadowed[:1]:
            message = "A derived code or a classification has the same name. Rename it in the config."
            findings.append(Finding("error", "shared_column", message, raws[key].name, label))
    return places


def _places(name: str, holders: Mapping[str, Raw]) -> list[tuple[str, str]]:
    return [
        (key, label)
        for key, raw in holders.items()
        for local in _local_names(name, key)
        for label in columns_named(local, raw.header)
    ]


def _shared(name: str, found: list[tuple[str, str]], raws: Mapping[str, Raw]) -> Finding:
    keys = list(dict.fromkeys(key for key, _ in found))
    choices = " or ".join(f"`{key.removeprefix('registers.')}.{name}`" for key in keys)
    remedy = f"Say which is meant: write {choices}." if len(keys) > 1 else "Rename one."
    source = listing(raws[key].name for key in keys)
    return Finding("error", "shared_column", f"{len(found)} columns have this name. {remedy}", source, name)


def _nowhere(name: str, holders: Mapping[str, Raw], survey: Raw | None) -> Finding:
    source = listing(raw.name for raw in holders.values())
    if survey and columns_named(name, survey.header):
        message = "Only the survey has this column, but it is needed for all units."
        return Finding("error", "unknown_column", message, source, name, remedy="Add it to the frame.")
    return _unknown(name, source, [label for raw in holders.values() for label in raw.header])
