"""One config for a series of rounds: overrides from the command line, and `{variable}` substitution."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

from smallwood.config.messages import suggestion
from smallwood.config.plain_yaml import parse_yaml
from smallwood.config.round import Config
from smallwood.errors import InputError

PLACEHOLDER = re.compile(r"\{([^\W\d]\w*)\}")


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` pairs as typed on a command line. A value is plain text unless it is a YAML collection."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not key or not equals:
            raise InputError(f"Write the setting {assignment!r} as KEY=VALUE, such as round=2018q2.")
        collection = value.startswith(("[", "{")) and not PLACEHOLDER.match(value)
        try:
            overrides[key] = parse_yaml(value) if collection else value
        except yaml.YAMLError:
            raise InputError(f"The value of the setting {assignment!r} is not valid YAML.") from None
    return overrides


def overridden(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A key may be dotted (`survey.path`), or be the name of a variable."""
    declared = settings.get("variables")
    variables = {*PLACEHOLDER.findall(repr([settings, overrides]))}
    variables.update(declared if isinstance(declared, Mapping) else [])
    for key, value in overrides.items():
        is_variable = key in variables and key not in Config.model_fields
        for part in reversed(["variables", key] if is_variable else key.split(".")):
            value = {part: value}
        settings = _merged(settings, value)
    return dict(settings)


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}
    return new


def filled(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Substitute the variables in the round's name, then both in all other text."""
    declared = settings.get("variables")
    given = declared.items() if isinstance(declared, Mapping) else []
    values = {name: value for name, value in given if value is not None}
    values["round"] = _substitute(settings.get("round", Config.model_fields["round"].default), values)
    return {**_substitute(settings, values), **({"round": values["round"]} if "round" in settings else {})}


def _substitute(value: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(value, str):
        return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), value)
    if isinstance(value, Mapping):
        return {_substitute(key, values): _substitute(item, values) for key, item in value.items()}
    return [_substitute(item, values) for item in value] if isinstance(value, list) else value


def unfilled(settings: Mapping[str, Any]) -> Iterator[str]:
    """A problem for each placeholder that is left in the round's name or a path."""
    declared = settings.get("variables")
    known = ["round", *(declared if isinstance(declared, Mapping) else [])]
    for key, text in _texts(settings):
        if key in ("round", "output") or key.endswith(".path"):
            for name in PLACEHOLDER.findall(text):
                hint = "" if name in known else suggestion(name, known)
                yield (
                    f"{key}: the variable {{{name}}} has no value.{hint} "
                    f"Give it under `variables`, or as {name}=... on the command line."
                )


def _texts(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _texts(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield f"{prefix}{key}", value
