"""What all sections of the config share."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo


class Settings(BaseModel):
    """A section of the config. A docstring under a field is its entry in the config reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


def beside_config(path: str, info: ValidationInfo) -> str:
    """The absolute path, when the config came from a file."""
    if not info.context:
        return path
    return str(_resolved(Path(info.context["folder"], Path(path).expanduser())))


def _resolved(path: Path) -> Path:
    """A link keeps its own name, whose ending tells the file's format."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _as_text(path: Any) -> Any:
    return os.fspath(path) if isinstance(path, os.PathLike) else path


def _as_list(names: Any) -> Any:
    return [names] if isinstance(names, str | int | float) else names


FilePath = Annotated[str, BeforeValidator(_as_text), AfterValidator(beside_config)]
"""A path that is written relative to the config file."""
Names = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)]
"""A list of names or codes, in which a single one needs no brackets."""
