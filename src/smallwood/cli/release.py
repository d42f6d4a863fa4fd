"""Seal a round with copies of its inputs. Later changes make a new revision beside it."""

import argparse

from smallwood.rounds.launch import add_config_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The config and the reason."""
    add_config_arguments(parser)
    parser.add_argument("--reason", help="a note for the audit trail, such as who signed the round off")


def run(arguments: argparse.Namespace) -> int:
    """Release the latest revision."""
    from smallwood.rounds.release import release
    from smallwood.rounds.resolve import Configured

    configured = Configured.load(arguments.config, arguments.set)
    sealed_now = release(configured, arguments.reason)
    print(f"{configured.folder} {'is now' if sealed_now else 'was already'} released.")
    return 0
