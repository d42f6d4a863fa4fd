"""SHA-256 of files, folders and JSON values."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from smallwood.storage.atomic import write_json

SETTLED_NS = 2 * 10**9  # the coarsest clock of a common file system


def json_digest(value: Any) -> str:
    """The hash of a value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(path: Path) -> list[Path]:
    """The file itself, or the files under a folder."""
    return sorted(file for file in [path, *path.rglob("*")] if file.is_file())


class Digests:
    """Hashes each file once. With a `cache` file, an untouched file is not read again by later runs.

    A file counts as untouched while its inode and change time stay the same. Unlike the modification
    time, no program can set these back.
    """

    def __init__(self, cache: Path | None = None) -> None:
        self.cache = cache
        self.known: dict[str, list] = {}
        if cache:
            with suppress(OSError, ValueError):
                self.known = json.loads(cache.read_bytes())

    def __call__(self, path: Path) -> str | None:
        """The digest of a file or a folder; None if there is none."""
        if path.is_dir():
            return json_digest({file.relative_to(path).as_posix(): self(file) for file in files_in(path)})
        if not path.is_file():
            return None
        stat = path.stat()
        identity = [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        known_identity, digest = self.known.get(str(path), (None, None))
        if known_identity != identity:
            settled = time.time_ns() - stat.st_ctime_ns > SETTLED_NS
            digest = file_digest(path)
            if settled:
                self.known[str(path)] = [identity, digest]
        return digest

    def save(self) -> None:
        """Write the cache, if there is one."""
        if self.cache:
            write_json(self.cache, self.known)
