"""The `smallwood` command. Each command is a module with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from smallwood.exits import exit_code_of
from smallwood.rounds.environment import keep_private

COMMANDS = [
    "run",
    "init",
    "check",
    "rerun",
    "verify",
    "release",
    "diff",
    "series",
    "export",
    "simulate",
    "sample",
    "trial",
]
EPILOG = """exit codes: 0 done, 1 crash, 2 bad config or input, 3 the round is busy or claimed,
4 a check found differences, 5 queries are open"""


class ShowVersion(argparse.Action):
    """Looks the version up only when it is asked for, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        """Print it and exit."""
        from importlib.metadata import version

        print("smallwood", version("smallwood"))
        parser.exit()


def build_parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    """A parser for these commands, whose modules it imports."""
    parser = argparse.ArgumentParser(
        prog="smallwood", description="Small area estimation for business surveys.", epilog=EPILOG
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in commands:
        module = import_module(f"{__name__}.{name}")
        # Without abbreviations, a flag meant for Snakemake is never taken for one of ours.
        subparser = subparsers.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(subparser)
        subparser.set_defaults(handler=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = build_parser(words[:1] if words and words[0] in COMMANDS else COMMANDS)
    arguments, unknown = parser.parse_known_args(words)
    if hasattr(arguments, "snakemake_flags"):
        arguments.snakemake_flags = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")

    def command() -> int:
        keep_private()
        return arguments.handler(arguments)

    return exit_code_of(command)
