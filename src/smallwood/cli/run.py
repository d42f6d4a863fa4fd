"""Run a round, or bring it up to date."""

import argparse
import runpy
import sys

from smallwood.rounds.launch import Request, add_config_arguments, add_run_arguments, flags_of, round_command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add_run_arguments(parser)
    parser.add_argument("--reason", help="why it is run, for the audit trail")
    parser.add_argument(
        "--take-over", action="store_true", help="adopt a round that another config file began"
    )


def run(arguments: argparse.Namespace) -> int:
    from smallwood.rounds.resolve import Configured

    configured = Configured.load(arguments.config, arguments.set)
    request = Request(str(configured.file), arguments.set, arguments.take_over, reason=arguments.reason)
    command = round_command(request, configured.control(), flags_of(arguments))
    # Snakemake's command line runs in this process, so that a kill leaves no scheduler holding the lock.
    sys.argv = command[command.index("snakemake") :]
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
    return 0
