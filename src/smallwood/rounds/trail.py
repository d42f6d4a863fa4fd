"""The audit trail: one JSON record a line, each holding the hash of the one before."""

import getpass
import json
import os
import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from smallwood.rounds.locks import in_turn
from smallwood.storage import FORMAT
from smallwood.storage.digests import json_digest
from smallwood.storage.layout import QUERIED, TRAIL

Record = dict[str, Any]


def now() -> str:
    """The time in UTC."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def user() -> str:
    """The user's name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return str(os.getuid())


def append(folder: Path, event: str, content: Record) -> Record:
    """Add a record, chained to the last one, and return it."""
    with in_turn(folder / TRAIL) as file:
        file.seek(0)
        written = file.read()
        # A line without its end was cut short by a kill or a full disk, and never counted.
        end = written.rfind(b"\n") + 1
        last = _parse(written[written.rfind(b"\n", 0, max(end - 1, 0)) + 1 : end])
        record = {"format": FORMAT, "event": event, "time": now(), "user": user(), "host": platform.node()}
        record |= {**content, "previous": last.get("hash")}
        record["hash"] = json_digest(record)
        file.truncate(end)
        file.write(json.dumps(record).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
    return record


class Trail:
    """A round's records, as they were when this was made."""

    def __init__(self, folder: Path) -> None:
        path = folder / TRAIL
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        self.records = [_parse(line) for line in lines]
        self.done = {
            record["job"]: record for record in self.events("job") if record.get("outcome") == "done"
        }
        """The record that vouches for each job's outputs."""

    @cached_property
    def last_run(self) -> Record:
        """The record that the latest run began with."""
        return next(reversed(self.events("run")), {})

    def is_done_since(self, job: str, run: Record) -> bool:
        """Whether the job's outputs were made after `run` began."""
        return self.records.index(self.done[job]) > self.records.index(run)

    def events(self, event: str) -> list[Record]:
        """The records of one kind, oldest first."""
        return [record for record in self.records if record.get("event") == event]

    def input_digests(self, keys: Iterable[str]) -> dict[str, str]:
        """The hash of each input file, by config key, as the last job to read it found it."""
        done = [record for record in self.events("job") if record.get("outcome") == "done"]
        found = {key: digest for record in done for key, digest in record["inputs"].items()}
        return {key: found[key] for key in keys if key in found}

    @property
    def open_queries(self) -> str | None:
        """The list of those that the last `query` job found, as the console shows it."""
        return self.done.get(QUERIED, {}).get("open_queries")

    @property
    def head(self) -> str | None:
        """The hash of the last record."""
        return self.records[-1].get("hash") if self.records else None

    def breaks(self) -> list[str]:
        """Where the chain doesn't hold."""
        found = []
        previous = None
        for line, record in enumerate(self.records, 1):
            content = {key: value for key, value in record.items() if key != "hash"}
            if record.get("hash") != json_digest(content):
                found.append(f"{TRAIL}: line {line} has been altered")
            elif record["previous"] != previous:
                found.append(f"{TRAIL}: a record before line {line} has been removed, added or altered")
            previous = record.get("hash")
        return found


def _parse(line: bytes) -> Record:
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}
