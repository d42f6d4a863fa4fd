"""Dataclasses and mappings that read their parts from disk when these are asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, fields
from functools import cached_property
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")


def on_demand(kind: Any, readers: Mapping[str, Callable[[], Any]]) -> Any:
    """An instance of the dataclass `kind` whose fields are each read once, on first use."""

    def field_read_by(read: Callable[[], Any]) -> cached_property:
        return cached_property(lambda _: read())

    defaults = {
        field.name: field.default_factory for field in fields(kind) if field.default_factory is not MISSING
    }
    attributes = {name: field_read_by(read) for name, read in {**defaults, **readers}.items()}
    return object.__new__(type(kind.__name__, (kind,), {**attributes, "__module__": kind.__module__}))


class LazyMapping(Mapping[K, V]):
    """Reads a value at each look-up and keeps none."""

    def __init__(self, keys: Iterable[K], read: Callable[[K], V]) -> None:
        self._keys = list(keys)
        self._read = read

    def __getitem__(self, key: K) -> V:
        if key not in self._keys:
            raise KeyError(key)
        return self._read(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
