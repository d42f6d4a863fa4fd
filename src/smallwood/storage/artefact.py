"""An artefact is a folder: Parquet files, and a manifest with their structure and their hashes."""

from pathlib import Path
from typing import Any

from smallwood.errors import InputError
from smallwood.storage.atomic import replacing
from smallwood.storage.codec import child_of, decode, encode
from smallwood.storage.digests import file_digest
from smallwood.storage.documents import read_document, write_document
from smallwood.storage.layout import MANIFEST


def save(value: Any, folder: Path) -> None:
    """Store a dataclass, a table or any nesting of these, in place of what `folder` held."""
    with replacing(folder) as partial:
        partial.mkdir()
        tree = encode(value, partial / type(value).__name__.lower())
        files = {file.name: file_digest(file) for file in sorted(partial.iterdir())}
        write_document(partial / MANIFEST, {"files": files, "value": tree})


def load(folder: Path, *keys: str) -> Any:
    """The stored value, or only its part under `keys`. A file that has changed since is refused."""
    manifest = read_document(folder / MANIFEST)

    def checked(name: str) -> Path:
        path = folder / name
        if not (path.is_file() and file_digest(path) == manifest["files"].get(name)):
            raise InputError(f"{path} is missing or has changed since it was written.")
        return path

    node = manifest["value"]
    for key in keys:
        node = child_of(node, key)
    return decode(node, checked)
