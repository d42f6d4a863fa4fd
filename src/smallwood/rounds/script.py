"""The command line that all stage scripts share."""

import argparse
import gc
import sys
from pathlib import Path

from smallwood.errors import InputError
from smallwood.exits import exit_code_of
from smallwood.rounds.environment import keep_private
from smallwood.rounds.freshness import stale_jobs
from smallwood.rounds.launch import add_config_arguments
from smallwood.rounds.locks import in_turn
from smallwood.rounds.plan import COMPILE, Job, plan_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import Round, is_released
from smallwood.rounds.runs import begin_run, withdraw_publication
from smallwood.rounds.task import Work, perform
from smallwood.storage import layout
from smallwood.storage.digests import Digests

SELECTORS = {
    "target": (("transform", "fit", "bootstrap", "combine"), str, "only this target's block"),
    "estimator": (("fit", "bootstrap"), str, "only this estimator"),
    "replicate": (("bootstrap",), int, "only the shard that holds this replicate, counted from 1"),
}


def main(stage: str, work: Work, description: str | None) -> None:
    gc.freeze()  # searching the imported modules for garbage would cost each job a tenth of a second
    parser = argparse.ArgumentParser(description=description)
    add_config_arguments(parser)
    for name, (stages, kind, meaning) in SELECTORS.items():
        parser.set_defaults(**{name: None})
        if stage in stages:
            parser.add_argument(f"--{name}", type=kind, help=meaning)
    parser.add_argument("--reason", help="why it is run, for the audit trail")
    parser.add_argument("--job", help="for the workflow, which gives a round's folder in place of the config")
    arguments = parser.parse_args()

    def run() -> None:
        keep_private()
        if arguments.job:
            _scheduled(Path(arguments.config).resolve(), arguments.job, work)
        else:
            _by_hand(stage, arguments, work)

    sys.exit(exit_code_of(run))


def _scheduled(folder: Path, name: str, work: Work) -> None:
    if is_released(folder):
        raise InputError(f"{folder} is released, and is never changed.")
    round_ = Round.open(folder)
    plan = plan_of(round_)
    digests = Digests(Revisions(folder.parent, round_.config.round).digest_cache)
    perform(round_, plan, COMPILE if name == COMPILE.name else plan[name], work, digests)


def _by_hand(stage: str, arguments: argparse.Namespace, work: Work) -> None:
    configured = Configured.load(arguments.config, arguments.set)
    # Shared, so that shards can be run side by side, though not beside the workflow.
    with configured.lock(shared=True):
        configured.check_folder()
        configured.check_claim()
        configured.check_inputs_exist()
        if is_released(configured.folder):
            raise InputError(f"{configured.folder} is released. `smallwood run` or `rerun` opens a revision.")
        round_, digests = configured.working(), Digests(configured.revisions.digest_cache)
        plan = plan_of(round_)
        jobs = [
            job for job in [*plan.values(), COMPILE] if job.stage == stage and _is_selected(job, arguments)
        ]
        if not jobs:
            raise InputError(f"{arguments.config}: the round has no such {stage} job.")
        stale = stale_jobs(round_, plan.values(), digests)
        if waiting := [name for job in jobs for name in job.needs if name in stale]:
            first = waiting[0]
            raise InputError(f"Run scripts/{plan[first].stage}.py first: {first} is due, as {stale[first]}.")
        with in_turn(round_.folder / layout.WORK / "begin.lock"):
            withdraw_publication(round_, stale)
            begin_run(round_, plan, {job.name: "it was run by hand" for job in jobs}, arguments.reason)
        for job in jobs:
            perform(round_, plan, job, work, digests)
            print(round_.folder / job.name)


def _is_selected(job: Job, arguments: argparse.Namespace) -> bool:
    return (
        arguments.target in (None, *job.targets)
        and arguments.estimator in (None, job.estimator and job.estimator.name)
        and (arguments.replicate is None or arguments.replicate - 1 in job.replicates)
    )
