"""Classifications: codes with their parents and labels."""

from typing import Any

from pydantic import Field, model_validator

from smallwood.config.base import Names, Settings
from smallwood.config.inputs import File


class Aggregate(Settings):
    """A list of codes, or `{codes, label}`."""

    codes: Names = Field(min_length=1)
    """The codes, of any levels, that it adds up."""
    label: str | None = None
    """Its name for readers. Default: its code."""

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, entry: Any) -> Any:
        return {"codes": entry} if isinstance(entry, list) else entry


class Classification(File):
    """A file with a row for each `code` and, where it has them, its `parent`, `label` and `level`."""

    column: str | None = None
    """The frame or register column, or the derived code, with each unit's code. Default: named as the
    classification."""
    levels: Names = []
    """The levels to estimate, from the top down. Default: all, down to that of the units' codes."""
    aggregates: dict[str, Aggregate] = {}
    """Further groups of codes to estimate, by their own code, such as `B-E`. They may overlap."""
    headers: dict[str, str] = {}
    """The file's own names for the columns `code`, `parent`, `label` and `level`."""

    @model_validator(mode="after")
    def _known_headers(self) -> "Classification":
        if unknown := sorted(set(self.headers) - {"code", "parent", "label", "level"}):
            raise ValueError(f"`headers` takes code, parent, label and level, but not {unknown[0]}")
        return self
