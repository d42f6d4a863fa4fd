"""Run a round, or bring it up to date."""

import argparse
import os

from smallwood.workflow.launch import add_config_arguments
from smallwood.workflow.starting import Request, add_run_arguments, round_command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add_run_arguments(parser)
    parser.add_argument("--reason", help="why it is run, for the audit trail")
    parser.add_argument(
        "--take-over", action="store_true", help="adopt a round that another config file began"
    )


def run(arguments: argparse.Namespace) -> int:
    from smallwood.workflow.resolve import Configured

    configured = Configured.load(arguments.config, arguments.set)
    request = Request(str(configured.file), arguments.set, arguments.take_over, reason=arguments.reason)
    command = round_command(request, configured.control(), arguments)
    # This process becomes Snakemake, so that killing it leaves no scheduler behind to hold the lock.
    os.execv(command[0], command)
