"""Write config/schema.json and docs/config.md from the model: `python -m smallwood.cli.reference`."""

import inspect
import json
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

One config can serve a series. A value with braces needs quotes:

```yaml
round: "{year}q{quarter}"
variables: {year: 2018, quarter: null}
frame: {path: "frames/{year}.csv"}
survey: {path: "surveys/{round}.csv"}
targets: {turnover: {covariates: [employees]}}
```

    smallwood run series.yaml --set quarter=2 --set bootstrap.replicates=50
"""
SHARED: dict[type[BaseModel], str] = {Source: "Keys of any source", File: "Keys of any file"}
TYPE_NAMES = {str: "text", int: "whole number", float: "number", bool: "true or false"}
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def config_reference() -> str:
    """The text of docs/config.md."""
    seen: dict[type[BaseModel], str] = {}
    sections = [INTRODUCTION, "## Top level\n", _table(Config), *_subsections(Config, "", seen)]
    for model, title in SHARED.items():
        sections += [f"## {title}\n", _table(model), *_subsections(model, "", seen)]
    sections.append(
        "## Estimator options\n\nWrite an entry of `estimators` as `{name, method, ...options}`.\n"
    )
    for method in METHODS:
        model = estimator_class(method)
        sections += [
            f"### `{method}`\n",
            _summary(model),
            _table(model),
            *_subsections(model, f"{method}.", seen),
        ]
    return "\n".join(filter(None, sections))


def _shared_base(model: type[BaseModel]) -> type[BaseModel] | None:
    return next((base for base in SHARED if issubclass(model, base) and base is not model), None)


def _own_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    inherited = base.model_fields if (base := _shared_base(model)) else {}
    return {name: field for name, field in model.model_fields.items() if name not in inherited}


def _subsections(model: type[BaseModel], prefix: str, seen: dict[type[BaseModel], str]) -> Iterator[str]:
    level = "###" if prefix or model in SHARED else "##"
    for name, field in _own_fields(model).items():
        for key, section in sections_in(field.annotation, prefix + name):
            yield f"{level} `{key}`\n"
            if section in seen:
                yield f"As `{seen[section]}`.\n"
                continue
            seen[section] = key
            yield from (_summary(section), _table(section), *_subsections(section, f"{key}.", seen))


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
    return inspect.cleandoc(model.__doc__).split("\n\n")[0] + "\n" if model.__doc__ else ""


def _table(model: type[BaseModel]) -> str:
    rows = []
    for name, field in _own_fields(model).items():
        meaning = " ".join((field.description or "").split())
        cells = [f"`{name}`", _kind(field.annotation) + _bounds(field), _default(model, field), meaning]
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n")
    parts = ["| key | value | default | meaning |\n|---|---|---|---|\n" + "".join(rows)] if rows else []
    if base := _shared_base(model):
        title = SHARED[base].lower()
        parts.append(f"It takes the [{title}](#{title.replace(' ', '-')}).\n")
    return "\n".join(parts) or "No options.\n"


def _kind(annotation: Any) -> str:
    def one(option: Any) -> str:
        origin, arguments = get_origin(option), get_args(option)
        if origin is Literal:
            return ", ".join(f"`{json.dumps(choice).strip(chr(34))}`" for choice in arguments)
        if origin is tuple:
            return f"[{', '.join('...' if item is ... else _kind(item) for item in arguments)}]"
        if origin in (list, dict):
            return f"[{_kind(arguments[0])}, ...]" if origin is list else f"{{name: {_kind(arguments[1])}}}"
        return "section" if is_section(option) else TYPE_NAMES.get(option, "any")

    return " or ".join(map(one, alternatives(annotation)))


def _bounds(field: FieldInfo) -> str:
    limits = [(sign, getattr(item, name, None)) for item in field.metadata for name, sign in BOUNDS.items()]
    return "".join(f", {sign} {limit:,}" for sign, limit in limits if limit is not None)


def _default(model: type[BaseModel], field: FieldInfo) -> str:
    if field.is_required():
        return "" if model is EstimatorEntry else "required"
    default = field.get_default(call_default_factory=True)
    if default in (None, [], {}) or isinstance(default, BaseModel):
        return ""
    if isinstance(default, list):
        default = [getattr(entry, "name", entry) for entry in default]
    spelt = json.dumps(to_jsonable_python(default), ensure_ascii=False).replace('"', "")
    return f"`{spelt}`"


def generated_files() -> dict[str, str]:
    """The text of each file, by its path from the repository's root."""
    schema = json.dumps(config_schema(), indent=1, ensure_ascii=False) + "\n"
    return {"config/schema.json": schema, "docs/config.md": config_reference()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
