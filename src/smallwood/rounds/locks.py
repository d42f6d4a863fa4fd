"""Locks that the system frees when their process ends, however it ends."""

import fcntl
from pathlib import Path
from typing import BinaryIO

from smallwood.exits import BusyError


def exclusive(path: Path, message: str) -> BinaryIO:
    """Lock `path` until the returned file is closed, or refuse at once with `message`."""
    return _lock(path, fcntl.LOCK_EX | fcntl.LOCK_NB, message)


def shared(path: Path, message: str) -> BinaryIO:
    """Like `exclusive`, but other holders of a shared lock are welcome."""
    return _lock(path, fcntl.LOCK_SH | fcntl.LOCK_NB, message)


def in_turn(path: Path) -> BinaryIO:
    """Wait for the lock."""
    return _lock(path, fcntl.LOCK_EX, "")


def _lock(path: Path, mode: int, message: str) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+b")
    try:
        fcntl.flock(file, mode)
    except BlockingIOError:
        file.close()
        raise BusyError(message) from None
    return file
