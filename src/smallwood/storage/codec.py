"""Nested values as a JSON tree whose tables and arrays lie in Parquet files beside it.

A JSON scalar or list stands for itself. Any other value is an object whose `kind` says what it is.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from smallwood.storage import parquet
from smallwood.storage.layout import file_name
from smallwood.storage.lazy import on_demand
from smallwood.storage.stored_types import class_named, name_of


def encode(value: Any, stem: Path) -> Any:
    """The tree of `value`. The names of its files start with `stem`, and go on with the way to them."""

    def part(name: object, child: Any) -> Any:
        label = "-".join(map(str, name)) if isinstance(name, tuple) else str(name)
        return encode(child, _unused(stem, file_name(label), taken))

    taken: set[str] = set()
    file = stem.with_name(f"{stem.name}.parquet")
    match value:
        case np.generic():
            return encode(value.item(), stem)
        case float() if not math.isfinite(value):
            return {"kind": "float", "text": repr(value)}
        case None | bool() | int() | float() | str():
            return value
        case pd.DataFrame():
            return {"kind": "table", "file": file.name, **parquet.save_table(value, file)}
        case np.ndarray():
            return {"kind": "array", "file": file.name, **parquet.save_array(value, file)}
        case list():
            return [part(position, child) for position, child in enumerate(value)]
        case tuple() if not hasattr(value, "_fields"):
            return {"kind": "tuple", "items": encode(list(value), stem)}
        case Mapping():
            return {"kind": "dict", "items": [[encode(k, stem), part(k, v)] for k, v in value.items()]}
        case BaseModel():
            return {"kind": "settings", "class": name_of(value), "fields": value.model_dump(mode="json")}
    parts = {name: part(name, getattr(value, name)) for name in _field_names(value)}
    return {"kind": "record", "class": name_of(value), "fields": parts}


def decode(node: Any, locate: Callable[[str], Path]) -> Any:
    """The value of a tree. `locate` gives the path of each file that it names.

    A dataclass reads each of its fields on first use, so that a job holds only what it needs.
    """
    if isinstance(node, list):
        return [decode(child, locate) for child in node]
    if not isinstance(node, dict):
        return node
    match node["kind"]:
        case "float":
            return float(node["text"])
        case "table":
            categories = locate(node["categories"]) if "categories" in node else None
            return parquet.load_table(locate(node["file"]), node["rows"], categories)
        case "array":
            return parquet.load_array(locate(node["file"]), node["dtype"], node["shape"], node["order"])
        case "tuple":
            return tuple(decode(node["items"], locate))
        case "dict":
            return dict(decode(node["items"], locate))
        case "settings":
            return class_named(node["class"]).model_validate(node["fields"])
    readers = {name: partial(decode, child, locate) for name, child in node["fields"].items()}
    kind = class_named(node["class"])
    if _holds_files(node) and is_dataclass(kind) and not hasattr(kind, "__post_init__"):
        return on_demand(kind, readers)
    return kind(**{name: read() for name, read in readers.items()})


def child_of(node: dict[str, Any], key: str) -> Any:
    """The tree of one field of a record, or of one entry of a dict."""
    if node["kind"] == "record":
        return node["fields"][key]
    return next(child for name, child in node["items"] if name == key)


def _holds_files(node: Any) -> bool:
    if isinstance(node, dict):
        return node.get("kind") in ("table", "array") or _holds_files(list(node.values()))
    return isinstance(node, list) and any(map(_holds_files, node))


def _unused(stem: Path, label: str, taken: set[str]) -> Path:
    while label in taken:  # as for the keys 1 and "1"
        label += "_"
    taken.add(label)
    return stem.with_name(f"{stem.name}.{label}")


def _field_names(value: Any) -> list[str]:
    if is_dataclass(value):
        return [field.name for field in fields(value) if field.init]
    if isinstance(value, tuple):
        return list(value._fields)  # type: ignore[attr-defined]
    raise TypeError(f"a {type(value).__name__} can't be stored")
