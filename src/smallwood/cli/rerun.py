"""Rerun one stage, say whether its outputs are identical, and bring the rest up to date."""

import argparse
import subprocess
from dataclasses import replace

from smallwood.errors import InputError
from smallwood.exits import CRASH
from smallwood.rounds.launch import add_config_arguments
from smallwood.rounds.starting import Request, add_run_arguments, round_command

VERDICTS = {True: "identical", False: "DIFFERENT", None: "new"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("stage", help="a stage such as fit, or some of its jobs, such as fit/turnover/merf")
    parser.add_argument("--reason", required=True, help="why it is rerun, for the audit trail")
    add_run_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from smallwood.rounds.plan import jobs_named, plan_of
    from smallwood.rounds.resolve import Configured
    from smallwood.rounds.trail import Trail

    if not arguments.reason.strip():
        raise InputError("--reason is empty. Say why the stage is rerun.")
    configured = Configured.load(arguments.config, arguments.set)
    jobs = jobs_named(plan_of(configured.working()), arguments.stage)
    request = Request(str(configured.file), arguments.set, rerun=arguments.stage, reason=arguments.reason)
    earlier = len(Trail(configured.folder).records)

    def start(request: Request) -> int:
        code = subprocess.run(round_command(request, configured.control(), arguments)).returncode
        return CRASH if code < 0 else code

    if code := start(request):
        return code
    records = [record for record in Trail(configured.folder).records[earlier:] if record.get("job") in jobs]
    if not records:  # as in a dry run
        return 0
    code = start(replace(request, rerun=None))
    identical = {record["job"]: record["identical"] for record in records if record["outcome"] == "done"}
    for job in jobs:
        print(f"{job}: {VERDICTS[identical[job]]}")
    changed = sum(not same for same in identical.values())
    outcome = f"changed in {changed} of {len(jobs)} jobs" if changed else "are identical"
    print(f"The outputs of {arguments.stage} {outcome}.")
    return code
