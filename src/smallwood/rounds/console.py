"""What `smallwood run` shows: its progress while it runs, and then what came of it."""

import json
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from tqdm import tqdm

from smallwood.rounds.resources import expected_seconds, input_megabytes
from smallwood.rounds.session import Session
from smallwood.rounds.trail import Trail
from smallwood.storage import layout

POLL_SECONDS = 0.5
MOST_LINES = 12
"""Of figures, and of warnings. The report has them all."""
BAR = "{desc:<9} {percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left"


@contextmanager
def diverted() -> Iterator[tuple[TextIO, IO[bytes]]]:
    """Send the standard error of this process and its children to a file. Yields the console and the file."""
    with tempfile.TemporaryFile("a+b") as log, os.fdopen(os.dup(2), "w", errors="replace") as console:
        os.dup2(log.fileno(), 2)
        try:
            yield console, log
        finally:
            sys.stderr.flush()
            os.dup2(console.fileno(), 2)


@contextmanager
def progress(session: Session, console: TextIO) -> Iterator[None]:
    """Follow the run's jobs in the audit trail, once the session has started."""
    over = threading.Event()
    thread = threading.Thread(target=_follow, args=(session, console, over), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _follow(session: Session, console: TextIO, over: threading.Event) -> None:
    while session.status is None:
        if over.wait(POLL_SECONDS):
            return
    megabytes = input_megabytes(session.round.inputs.values())
    left = {
        name: expected_seconds(job, megabytes) for name, job in session.jobs.items() if name in session.due
    }
    total = sum(left.values())
    stage = None
    # In a log, the bar gives way to a line for each stage.
    bar = tqdm(total=total, file=console, bar_format=BAR, smoothing=0, leave=False, disable=None)
    with bar, (session.folder / layout.TRAIL).open("rb") as trail:
        trail.seek(session.trail_size)
        unread = b""
        while left and not over.is_set():
            *lines, unread = (unread + trail.read()).split(b"\n")
            for line in lines:
                bar.update(left.pop(json.loads(line).get("job"), 0))
            earliest = session.jobs[next(iter(left))].stage if left else stage
            if bar.disable and earliest != stage:
                print(
                    f"{earliest}: {1 - sum(left.values()) / total:.0%} of the run done",
                    file=console,
                    flush=True,
                )
            stage = earliest
            bar.set_description_str(stage)
            over.wait(POLL_SECONDS)


def summary(folder: Path, queries: list[str]) -> str:
    """The overall figures, the warnings, the open queries and the paths of a round that has a report."""
    done = Trail(folder).done
    figures = [_figure(**row) for row in done[layout.GATHERED].get("overall", [])]
    warnings = done[layout.REPORTED].get("warnings", [])
    if queries:  # they are listed in full below
        warnings = [warning for warning in warnings if layout.QUERIES not in warning]
    lines = _listed("Overall figures" + (", which rest on queried values" if queries else ""), figures)
    lines += _listed("Warnings", warnings) + queries
    if (folder / layout.PUBLISH).is_dir():
        lines.append(f"To publish: {folder / layout.PUBLISH}")
    return "\n".join([*lines, f"Report: {folder / layout.REPORT}"])


def _figure(target: str, indicator: str, estimator: str, estimate: float | None, cv: float | None) -> str:
    if estimate is None:
        return f"{target}, {indicator} ({estimator}): no estimate"
    amount = f"{estimate:,.0f}" if abs(estimate) >= 1000 else f"{estimate:.4g}"
    return f"{target}, {indicator} ({estimator}): {amount}" + ("" if cv is None else f", CV {cv:.1%}")


def _listed(title: str, lines: list[str]) -> list[str]:
    more = [f"And {len(lines) - MOST_LINES} more, in the report."] if len(lines) > MOST_LINES else []
    return [f"{title}:", *(f"  {line}" for line in lines[:MOST_LINES] + more)] if lines else []
