"""How a command or a stage script ends, so that a scheduler can tell bad input from a crash."""

import sys
from collections.abc import Callable

from smallwood.errors import InputError

DONE, CRASH, BAD_INPUT, BUSY, DIFFERS, INTERRUPTED = 0, 1, 2, 3, 4, 130


class BusyError(InputError):
    """The round is running already, or belongs to another config."""


def exit_code_of(work: Callable[[], int | None]) -> int:
    """Do the work. Only a fault of the program itself is left to show a traceback."""
    try:
        return work() or DONE
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        if isinstance(error, InputError):
            return BUSY if isinstance(error, BusyError) else BAD_INPUT
        return CRASH
    except KeyboardInterrupt:
        return INTERRUPTED
