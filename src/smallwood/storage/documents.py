"""JSON files that carry the format version."""

import json
from pathlib import Path
from typing import Any

from smallwood.errors import InputError
from smallwood.storage import FORMAT
from smallwood.storage.atomic import write_json


class NewerFormatError(InputError):
    """A later Smallwood wrote the file."""


def write_document(path: Path, content: dict[str, Any]) -> None:
    """Write the content with the present format."""
    write_json(path, {"format": FORMAT, **content})


def read_document(path: Path) -> dict[str, Any]:
    """The content. A missing, damaged or newer file is refused."""
    try:
        content = json.loads(path.read_bytes())
        version = content.pop("format")
    except FileNotFoundError:
        raise InputError(f"{path} is missing.") from None
    except (ValueError, KeyError):
        raise InputError(f"{path} is damaged.") from None
    if version > FORMAT:
        raise NewerFormatError(
            f"{path} has format {version}; this Smallwood reads up to {FORMAT}. Upgrade it."
        )
    return content
