"""Run one step of a simulation study, in the study's output folder."""

import argparse
import sys
from pathlib import Path

from smallwood.errors import InputError
from smallwood.exits import exit_code_of
from smallwood.rounds.environment import keep_private, prepare
from smallwood.storage.atomic import write_text
from smallwood.study.folder import REFUSAL, StudyFolder


def main() -> None:
    """A refusal of the input is left in a file, for `smallwood simulate` to show."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["population", "samples", "summary", "report"])
    parser.add_argument("shard", nargs="*", help="for `samples`: its name, such as designs/main/000010")
    arguments = parser.parse_args()
    keep_private()
    prepare(threads=1)
    # NumPy must be imported after its threads are limited.
    from smallwood.study import steps

    try:
        getattr(steps, arguments.step)(StudyFolder.open(Path.cwd()), *arguments.shard)
    except InputError as error:
        write_text(Path(REFUSAL), str(error))
        raise


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
