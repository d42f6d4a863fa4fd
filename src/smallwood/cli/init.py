"""Look at a frame, a survey and any registers, and write a short config to edit."""

import argparse
from pathlib import Path

from smallwood.cli.check import show_progress
from smallwood.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The input files, and the config to write."""
    parser.add_argument("frame", help="the business register: one row for each population unit")
    parser.add_argument("survey", help="one row for each selected unit")
    parser.add_argument("registers", nargs="*", metavar="register", help="an administrative source")
    parser.add_argument(
        "-o", "--output", type=Path, default="round.yaml", help="the config to write (%(default)s)"
    )


def run(arguments: argparse.Namespace) -> int:
    """Write the guessed config, and print it."""
    from smallwood.config.inputs import File
    from smallwood.inputs.draft.guess import guess
    from smallwood.inputs.draft.text import config_text
    from smallwood.inputs.reading import read_table

    output: Path = arguments.output
    if output.exists():
        raise InputError(f"{output} exists, and is left as it is. Name another file with --output.")
    paths = [Path(path) for path in [arguments.frame, arguments.survey, *arguments.registers]]
    tables = []
    for path in paths:
        show_progress(f"Reading {path}")
        tables.append(read_table(File(path=str(path)), path.name))
    show_progress("Looking for ids, strata, targets and covariates")
    text = config_text(guess(*tables), paths, output)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{output}: cannot be written: {error.strerror}.") from None
    print(f"{text}\nWrote {output}. Go through the lines marked CHECK, then run `smallwood check` on it.")
    return 0
