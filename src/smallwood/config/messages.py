"""Pydantic's errors in the user's words."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

MAX_LISTED = 12
EXPECTED = {
    "model_type": "keys with values",
    "dict_type": "keys with values",
    "list_type": "a list, such as [a, b]",
    "string_type": "text (in quotes, if it holds braces or is true, false or null)",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}


def listing(names: Iterable[object], limit: int = MAX_LISTED) -> str:
    """The first names with commas between them, and a count of the rest."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit:,} more" if len(texts) > limit else "")


def suggestion(name: object, choices: Iterable[str]) -> str:
    """A sentence, with its leading space, that offers the nearest choice or else lists them."""
    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(name).lower(), by_lower, n=1):
        return f" Did you mean `{by_lower[nearest[0]]}`?"
    return f" Choose from: {listing(by_lower.values())}." if by_lower else ""


def explain(error: ValidationError, model: type[BaseModel]) -> list[str]:
    """A line for each key at fault."""
    causes: dict[str, str] = {}
    for fault in error.errors():
        key, keys_beside = _follow(model, fault["loc"])
        causes.setdefault(key, _cause(fault, keys_beside))
    # A value that fits no alternative of a union fails once for each: the deepest failure says most.
    deepest = [key for key in causes if not any(other.startswith((f"{key}.", f"{key}[")) for other in causes)]
    return [f"{key}: {causes[key]}" if key else causes[key] for key in deepest]


def _cause(fault: Mapping[str, Any], keys_beside: list[str]) -> str:
    kind = fault["type"]
    given = fault["input"]
    shown = "nothing" if given is None else f"{given!r:.60}"
    if kind == "extra_forbidden":
        return f"unknown key.{suggestion(fault['loc'][-1], keys_beside)}"
    if kind == "missing":
        return "this key is required."
    if kind == "too_short":
        return f"needs at least {fault['ctx']['min_length']} entry."
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
        return f"{shown} is not allowed.{suggestion(given, choices)}"
    if kind in EXPECTED:
        return f"expected {EXPECTED[kind]}, but got {shown}."
    if kind == "value_error":
        return f"{str(fault['ctx']['error']).rstrip('.')}."
    return f"{fault['msg'].removeprefix('Input ')}, but is {shown}."


def _follow(model: type[BaseModel], location: tuple[int | str, ...]) -> tuple[str, list[str]]:
    """The dotted key without pydantic's labels of union members, and the keys allowed beside it."""
    key = ""
    keys_beside: list[str] = []
    annotation: Any = model
    for step in location:
        options = list(alternatives(annotation))
        if len(options) > 1:
            annotation = next((option for option in options if _is_label(step, option)), Any)
            continue
        annotation = options[0]
        key += f"[{step + 1}]" if isinstance(step, int) else f".{step}"
        if is_section(annotation):
            keys_beside = list(annotation.model_fields)
            annotation = annotation.model_fields[step].annotation if step in keys_beside else Any
        else:
            annotation = (get_args(annotation) or [Any])[-1]
    return key.removeprefix("."), keys_beside


def _is_label(step: int | str, option: Any) -> bool:
    return getattr(get_origin(option) or option, "__name__", "?") in str(step)


def is_section(annotation: Any) -> bool:
    """Whether a key of this type holds further keys."""
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def alternatives(annotation: Any) -> Iterator[Any]:
    """The members of a union but None, without their metadata."""
    origin = getattr(get_origin(annotation), "__name__", None)
    if origin == "Annotated":
        yield from alternatives(get_args(annotation)[0])
    elif origin in ("Union", "UnionType"):
        for member in get_args(annotation):
            yield from alternatives(member)
    elif annotation is not type(None):
        yield annotation
