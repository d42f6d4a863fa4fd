"""Write config/schema.json and docs/config.md from the model: `python -m smallwood.cli.reference`."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from smallwood.cli.schema import config_schema
from smallwood.config.estimators import METHODS, EstimatorEntry
from smallwood.config.inputs import File, Source
from smallwood.config.messages import alternatives, is_section
from smallwood.config.round import Config
from smallwood.estimators import estimator_class

INTRODUCTION = """\
# Config reference

<!-- Generated from the config model by `python -m smallwood.cli.reference`. -->

A config is one YAML file. `smallwood init` writes a first one, and `smallwood check` lists its faults.
An unknown or repeated key is an error. Paths are relative to the config file. Codes such as `01`, `47.10`
and `NO` stay as they are typed; only `true`, `false` and `null` need quotes to be text. A list of one name
needs no brackets. An editor can check a config against [config/schema.json](../config/schema.json).

Keys are indented as in the file, and `<name>` stands for a name of your choice. A value is text unless the
brackets say otherwise. `--set bootstrap.replicates=50` changes any key [from the command line](running.md).
"""
SHARED: dict[type[BaseModel], str] = {Source: "Keys of any source", File: "Keys of any file"}
TYPE_NAMES = {str: "text", int: "integer", float: "number", bool: "true or false"}
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
Seen = dict[type[BaseModel], str]


def config_reference() -> str:
    """The text of docs/config.md. Each section and each estimator's option is described once."""
    seen: Seen = {}
    plain = {name: field for name, field in Config.model_fields.items() if not _section(name, field)}
    parts = [INTRODUCTION, "## Top level\n", _entries(Config, plain, "", seen)]
    for name, field in Config.model_fields.items():
        if found := _section(name, field):
            key, section = found
            facts = _default(Config, field)
            introduction = _meaning(field, section) + _shared_keys(section)
            if facts:
                introduction += f" ({facts.capitalize()}.)"
            keys = _entries(section, _own_fields(section), f"{key}.", seen)
            parts += [f"## `{key}`\n", f"{introduction}\n", keys]
    for model, title in SHARED.items():
        introduction = f"{_summary(model)}{_shared_keys(model)}\n"
        parts += [f"## {title}\n", introduction, _entries(model, _own_fields(model), "", seen)]
    parts += ["## Estimator options\n", "[Choosing an estimator](choosing.md) leads to each method.\n"]
    parts += _estimator_options(seen)
    return "\n".join(filter(None, parts))


def _estimator_options(seen: Seen) -> Iterator[str]:
    first_method: dict[str, str] = {}
    for method in METHODS:
        model = estimator_class(method)
        new: dict[str, FieldInfo] = {}
        repeated: dict[str, list[str]] = {}
        for name, field in model.model_fields.items():
            first = first_method.setdefault(_entry(model, name, field), method)
            if first == method:
                new[name] = field
            else:
                repeated.setdefault(first, []).append(f"`{name}`")
        links = "".join(f"- {', '.join(names)}: as for `{first}`.\n" for first, names in repeated.items())
        yield f"### `{method}`\n"
        yield _entries(model, new, f"{method}.", seen) + links


def _entries(model: type[BaseModel], fields: dict[str, FieldInfo], prefix: str, seen: Seen) -> str:
    """A list of the keys, with those of each section indented under it."""
    text = ""
    for name, field in fields.items():
        text += _entry(model, name, field)
        found = _section(prefix + name, field)
        if not found:
            text += "\n"
            continue
        key, section = found
        if section in seen:
            text += f" It takes the keys of `{seen[section]}`.\n"
        elif section in SHARED:
            text += f"{_shared_keys(section, itself=True)}\n"
        else:
            seen[section] = key
            keys = _entries(section, _own_fields(section), f"{key}.", seen)
            text += f"{_shared_keys(section)}\n{textwrap.indent(keys, '  ')}"
    return text


def _entry(model: type[BaseModel], name: str, field: FieldInfo) -> str:
    key, section = _section(name, field) or (name, None)
    default = _default(model, field)
    kind = _kind(field.annotation) + _bounds(field)
    is_obvious = kind == "text" or section or isinstance(field.default, bool)
    facts = "; ".join(filter(None, ["" if is_obvious else kind, default]))
    label = f"`{key}` ({facts})" if facts else f"`{key}`"
    return f"- {label}: {_meaning(field, section)}"


def _meaning(field: FieldInfo, section: type[BaseModel] | None) -> str:
    """A key's description. That of its section repeats it, unless it shows keys or columns."""
    meaning = " ".join((field.description or "").split())
    summary = _summary(section) if section else ""
    return f"{meaning} {summary}" if "`" in summary else meaning


def _shared_base(model: type[BaseModel]) -> type[BaseModel] | None:
    return next((base for base in SHARED if issubclass(model, base) and base is not model), None)


def _shared_keys(model: type[BaseModel], itself: bool = False) -> str:
    base = model if itself else _shared_base(model)
    title = SHARED[base].lower() if base else ""
    return title and f" It takes the [{title}](#{title.replace(' ', '-')})."


def _own_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    inherited = base.model_fields if (base := _shared_base(model)) else {}
    return {name: field for name, field in model.model_fields.items() if name not in inherited}


def _section(key: str, field: FieldInfo) -> tuple[str, type[BaseModel]] | None:
    return next(sections_in(field.annotation, key), None)


def sections_in(annotation: Any, key: str) -> Iterator[tuple[str, type[BaseModel]]]:
    """The sections of the config under a key, each with its own key."""
    for option in alternatives(annotation):
        if is_section(option):
            yield key, option
        elif get_origin(option) in (list, dict):
            yield from sections_in(
                get_args(option)[-1], key + ("[]" if get_origin(option) is list else ".<name>")
            )


def _summary(model: type[BaseModel]) -> str:
    return " ".join(inspect.cleandoc(model.__doc__ or "").split("\n\n")[0].split())


def _kind(annotation: Any) -> str:
    def one(option: Any) -> str:
        origin = get_origin(option)
        arguments = get_args(option)
        if origin is Literal:
            return ", ".join(f"`{json.dumps(choice).strip(chr(34))}`" for choice in arguments)
        if origin is tuple:
            return f"[{', '.join('...' if item is ... else _kind(item) for item in arguments)}]"
        if origin is list and _kind(arguments[0]) == "text":
            return "list"
        if origin in (list, dict):
            return f"[{_kind(arguments[0])}, ...]" if origin is list else f"{{name: {_kind(arguments[1])}}}"
        return "section" if is_section(option) else TYPE_NAMES.get(option, "any")

    return " or ".join(map(one, alternatives(annotation)))


def _bounds(field: FieldInfo) -> str:
    limits = [(sign, getattr(item, name, None)) for item in field.metadata for name, sign in BOUNDS.items()]
    given = {sign: f"{limit:,.10g}" for sign, limit in limits if limit is not None}
    if given.keys() == {"≥", "≤"}:
        return f", {given['≥']} to {given['≤']}"
    return ",".join(f" {sign} {limit}" for sign, limit in given.items())


def _default(model: type[BaseModel], field: FieldInfo) -> str:
    if field.is_required():
        return "" if model is EstimatorEntry else "required"
    default = field.get_default(call_default_factory=True)
    if default in (None, [], {}) or isinstance(default, BaseModel):
        return ""
    if isinstance(default, list):
        default = [getattr(entry, "name", entry) for entry in default]
    spelt = json.dumps(to_jsonable_python(default), ensure_ascii=False).replace('"', "")
    return f"default `{spelt}`"


def generated_files() -> dict[str, str]:
    """The text of each file, by its path from the repository's root."""
    schema = json.dumps(config_schema(), indent=1, ensure_ascii=False) + "\n"
    return {"config/schema.json": schema, "docs/config.md": config_reference()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
