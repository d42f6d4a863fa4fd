"""How a command or a stage script ends, so that a scheduler can tell bad input from a crash."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from smallwood.errors import InputError

DONE = 0
CRASH = 1
BAD_INPUT = 2
BUSY = 3
DIFFERS = 4
QUERIES = 5
INTERRUPTED = 130


class BusyError(InputError):
    """The round is running already, or belongs to another config."""


class OpenQueriesError(InputError):
    """Implausible values await a decision, so nothing is published or released."""


def exit_code_of(work: Callable[[], int | None]) -> int:
    """Do the work. Only a fault of the program itself is left to show a traceback."""
    try:
        return work() or DONE
    except (InputError, OSError) as error:
        return _reported(error)
    except KeyboardInterrupt:
        return INTERRUPTED


@contextmanager
def stopping() -> Iterator[None]:
    """End the process on an error that users are meant to read, where no exit code can be returned."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(_reported(error))


def exit_code_for(error: Exception) -> int:
    """The code that tells a scheduler what kind of error it was."""
    if isinstance(error, BusyError):
        return BUSY
    if isinstance(error, OpenQueriesError):
        return QUERIES
    return BAD_INPUT if isinstance(error, InputError) else CRASH


def _reported(error: Exception) -> int:
    print(f"error: {error}", file=sys.stderr)
    return exit_code_for(error)
