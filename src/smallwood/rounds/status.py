"""The status file, for monitoring."""

import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import is_released
from smallwood.rounds.trail import Trail, now
from smallwood.storage import layout
from smallwood.storage.documents import write_document


@dataclass(frozen=True)
class Status:
    revisions: Revisions
    started: str = field(default_factory=now)

    def write(self, state: str, exit_code: int | None = None, errors: Sequence[str] = ()) -> None:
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

    def fail(self, state: str, exit_code: int, errors: Sequence[str]) -> None:
        with suppress(OSError):  # a full disk may be the very cause
            self.write(state, exit_code, errors)
