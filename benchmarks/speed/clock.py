"""CPU time of a call, and CPU time and memory of a command."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    """CPU time, with that of all children."""
    megabytes: float
    """The peak of the largest process."""


def seconds_of(work, *arguments, repeats=1):
    """The least of the repeats: other work on the machine only ever adds time."""

    def once():
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def smallwood(*arguments):
    """Run the command as a user does, and return what it used."""
    return usage_of(sys.executable, "-m", "smallwood", *arguments)


def usage_of(*command):
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{process.args} failed:\n{log.read()[-3000:]}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
