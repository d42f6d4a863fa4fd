"""What the study's scripts share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from smallwood.errors import InputError
from smallwood.exits import exit_code_of
from smallwood.rounds.environment import keep_private, prepare
from smallwood.storage.atomic import write_text
from smallwood.study.folder import REFUSAL, StudyFolder


def run_job(work: Callable[..., None], description: str | None, **arguments: str) -> None:
    """Call `work(folder, **arguments)` from the command line. `arguments` holds the help of each."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="the study's output folder, which holds study.json")
    for name, meaning in arguments.items():
        parser.add_argument(name, help=meaning)
    given = vars(parser.parse_args())
    path = given.pop("folder")

    def job() -> None:
        keep_private()
        prepare(threads=1)
        folder = StudyFolder.open(path)
        try:
            work(folder, **given)
        except InputError as error:
            write_text(path / REFUSAL, str(error))
            raise

    sys.exit(exit_code_of(job))
