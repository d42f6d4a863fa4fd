"""The status file, for monitoring."""

import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from smallwood.exits import BAD_INPUT, CRASH, QUERIES
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import is_released
from smallwood.rounds.trail import Trail, now
from smallwood.storage import layout
from smallwood.storage.atomic import remove
from smallwood.storage.documents import write_document

STATES = {CRASH: "crashed", BAD_INPUT: "bad_input", QUERIES: "queries"}


@dataclass(frozen=True)
class Status:
    """The status of one run."""

    revisions: Revisions
    started: str = field(default_factory=now)

    def write(self, state: str, exit_code: int | None = None, errors: Sequence[str] = ()) -> None:
        """Write it beside the round's folders, and into the latest unless that is released."""
        revision = self.revisions.latest
        folder = self.revisions.folder(revision)
        content = {
            "round": self.revisions.name,
            "revision": revision,
            "folder": folder.name,
            "released": is_released(folder),
            "state": state,
            "exit_code": exit_code,
            "errors": list(errors),
            "started": self.started,
            "finished": None if exit_code is None else now(),
            "host": platform.node(),
            "pid": os.getpid(),
            "trail_head": Trail(folder).head,
        }
        has_begun = (folder / layout.TRAIL).exists()
        own = [folder / layout.STATUS] if has_begun and not is_released(folder) else []
        for path in [self.revisions.status, *own]:
            write_document(path, content)

    def fail(self, exit_code: int, errors: Sequence[str], withdraw: bool = True) -> None:
        """Record a failure. Unless the caller knows better, an unreleased publish/ counts as outdated."""
        folder = self.revisions.folder(self.revisions.latest)
        with suppress(OSError):  # a full disk may be the very cause
            if withdraw and not is_released(folder) and (folder / layout.TRAIL).exists():
                remove(folder / layout.PUBLISH)
            self.write(STATES[exit_code], exit_code, errors)
