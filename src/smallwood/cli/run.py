"""Run a round, or bring it up to date."""

import argparse
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from smallwood.exits import DONE, QUERIES, OpenQueriesError
from smallwood.rounds.launch import Request, add_config_arguments, add_run_arguments, flags_of, round_command

if TYPE_CHECKING:
    from smallwood.rounds.session import Session

LAST_LINES = 15
"""Of Snakemake's log, where no job tells why the run failed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The config, the flags that all runs share, and those for this command alone."""
    add_config_arguments(parser)
    add_run_arguments(parser)
    parser.add_argument("--reason", help="why it is run, for the audit trail")
    parser.add_argument(
        "--take-over", action="store_true", help="adopt a round that another config file began"
    )
    parser.add_argument(
        "--verbose", action="store_true", help="show Snakemake's messages, not a progress bar"
    )


def run(arguments: argparse.Namespace) -> int:
    """Run the workflow, and say what came of it."""
    from smallwood.rounds.console import summary
    from smallwood.rounds.session import Session

    file = Path(arguments.config)
    path = str(file.parent.resolve() / file.name)
    request = Request(path, tuple(arguments.set), arguments.take_over, reason=arguments.reason)
    session = Session(request, True, False)
    # Without flags for Snakemake this is a real run, which needs no Snakemake if nothing is due.
    if not (arguments.snakemake_flags or arguments.report):
        with suppress(OpenQueriesError):
            session.start(())
    if session.exit_code is None:
        command = round_command(request, session.revisions.make_control(), flags_of(arguments))
        code = _snakemake(command, session) if arguments.verbose else _quietly(command, session)
    else:
        code = session.exit_code
        print(f"{session.folder.name} is {'released and unchanged' if session.sealed else 'up to date'}.")
    if session.has_report:
        print(summary(session.folder, session.errors if code == QUERIES else []))
    return code


def _snakemake(command: list[str], session: "Session") -> int:
    # Its command line runs in this process, so that a kill leaves no scheduler holding the lock.
    sys.argv = command[command.index("snakemake") :]
    code = DONE
    try:
        runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        code = int(stop.code or DONE)
    return session.finish(succeeded=code == DONE, partial=True) or code


def _quietly(command: list[str], session: "Session") -> int:
    from smallwood.rounds.console import diverted, progress
    from smallwood.rounds.session import STOPPED

    with diverted() as (console, log), progress(session, console):
        code = _snakemake(command, session)
        sys.stderr.flush()
        log.seek(0)
        messages = log.read().decode(errors="replace")
    if session.exit_code is None:  # it never started, as with --dag
        sys.stderr.write(messages)
        return code
    with suppress(OSError):
        session.revisions.log.write_text(messages, encoding="utf-8")
    if session.errors == [STOPPED]:
        print(
            *messages.splitlines()[-LAST_LINES:], f"See {session.revisions.log}.", sep="\n", file=sys.stderr
        )
    elif code != QUERIES:
        sys.stderr.writelines(f"error: {error}\n" for error in session.errors)
    return code
