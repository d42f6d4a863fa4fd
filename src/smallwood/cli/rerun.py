"""Rerun one stage, say whether its outputs are identical, and bring the rest up to date."""

import argparse
from dataclasses import replace

from smallwood.errors import InputError
from smallwood.rounds.launch import Request, add_config_arguments, add_run_arguments, flags_of, run_round

VERDICTS = {True: "identical", False: "DIFFERENT", None: "new"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The config, the stage and the reason."""
    add_config_arguments(parser)
    parser.add_argument("stage", help="a stage such as fit, or some of its jobs, such as fit/turnover/merf")
    parser.add_argument("--reason", required=True, help="why it is rerun, for the audit trail")
    add_run_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run the stage alone, and then whatever its outputs have made due."""
    from smallwood.rounds.jobs import jobs_named, jobs_of
    from smallwood.rounds.resolve import Configured
    from smallwood.rounds.trail import Trail

    if not arguments.reason.strip():
        raise InputError("--reason is empty. Say why the stage is rerun.")
    configured = Configured.load(arguments.config, arguments.set)
    jobs = jobs_named(jobs_of(configured.working()), arguments.stage)
    request = Request(str(configured.file), arguments.set, rerun=jobs, reason=arguments.reason)
    earlier = len(Trail(configured.folder).records)

    def start(request: Request) -> int:
        return run_round(request, configured.revisions.make_control(), flags_of(arguments))

    if code := start(request):
        return code
    records = [record for record in Trail(configured.folder).records[earlier:] if record.get("job") in jobs]
    if not records:  # as in a dry run
        return 0
    code = start(replace(request, rerun=()))
    identical = {record["job"]: record["identical"] for record in records if record["outcome"] == "done"}
    for job in jobs:
        print(f"{job}: {VERDICTS[identical[job]]}")
    changed = sum(not same for same in identical.values())
    outcome = f"changed in {changed} of {len(jobs)} jobs" if changed else "are identical"
    print(f"The outputs of {arguments.stage} {outcome}.")
    return code
