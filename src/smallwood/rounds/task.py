"""One job at work: its inputs are checked, its artefact is stored, and the trail gets its record."""

import argparse
import gc
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.estimators import design_based, model_based  # noqa: F401 (see `warm.PRELOADED`)
from smallwood.exits import exit_code_for, stopping
from smallwood.rounds import trail
from smallwood.rounds.code import code_digest, library_versions, loaded_code, source_digests
from smallwood.rounds.environment import keep_private, reuse_memory
from smallwood.rounds.freshness import FORCED, change_since, input_digests, output_digests, unsound
from smallwood.rounds.jobs import COMPILE, Job, Slice, jobs_of
from smallwood.rounds.launch import Request, add_config_arguments, run_round
from smallwood.rounds.locks import in_turn
from smallwood.rounds.resolve import Configured
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import Round, is_released
from smallwood.rounds.status import STATES
from smallwood.storage import layout
from smallwood.storage.artefact import load, save
from smallwood.storage.atomic import discard_partials, remove
from smallwood.storage.digests import Digests

RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class StaleArtefactError(OSError):
    """A job's input is not what the trail says it should be. Running the round again rebuilds it."""


@dataclass(frozen=True)
class Task:
    """What a stage script gets: the artefacts and the slice of the config that its rule names."""

    slice: Slice
    needs: dict[str, Job]
    notes: trail.Record = field(default_factory=dict)
    """What the script adds to the job's record in the trail."""

    @property
    def job(self) -> Job:
        """The job, with its targets, estimator and replicates."""
        return self.slice.job

    @property
    def folder(self) -> Path:
        """The round's folder."""
        return self.slice.round.folder

    @cached_property
    def config(self) -> Config:
        """The config, with only the keys of the rule's `settings`."""
        return self.slice.config()

    def load(self, name: str, *keys: str) -> Any:
        """An artefact among the rule's inputs, or its part under `keys`."""
        assert name in self.needs, f"{name} is not among the inputs of the rule {self.job.stage}"
        return load(self.folder / name, *keys)

    def needed(self, stage: str) -> list[Job]:
        """The jobs of a stage whose artefacts are among the rule's inputs."""
        return [job for job in self.needs.values() if job.stage == stage]


Work = Callable[[Task], Any]
"""Returns the value to store as the job's artefact."""


def main(stage: str, work: Work, description: str | None, outputs: tuple[str, ...] = ()) -> None:
    """The command line of a stage script. `outputs` are what `work` writes beside the artefact."""
    gc.freeze()  # searching the imported modules for garbage would cost each job a tenth of a second
    parser = argparse.ArgumentParser(description=description)
    add_config_arguments(parser)
    parser.add_argument("--target", help="only the jobs of this target's block")
    parser.add_argument("--estimator", help="only the jobs of this estimator")
    parser.add_argument("--replicate", type=int, help="only the shard with this replicate, counted from 1")
    parser.add_argument("--reason", help="why it is run, for the audit trail")
    from_rule = parser.add_argument_group(
        "what a rule passes, with the round's folder in place of the config"
    )
    from_rule.add_argument("--job")
    from_rule.add_argument("--settings", nargs="*", default=[])
    from_rule.add_argument("--inputs", nargs="*", default=[], type=Path)
    arguments = parser.parse_args()

    with stopping():
        keep_private()
        reuse_memory()
        if not arguments.job:
            sys.exit(_by_hand(stage, arguments))
        _perform(_task(arguments), work, outputs)


def _task(arguments: argparse.Namespace) -> Task:
    folder = Path(arguments.config).resolve()
    if is_released(folder):
        raise InputError(f"{folder} is released, and is never changed.")
    round_ = Round.open(folder)
    jobs = jobs_of(round_)
    artefacts = {path.parent.resolve() for path in arguments.inputs if path.name == layout.MANIFEST}
    needs = {name: job for name, job in jobs.items() if folder / name in artefacts}
    return Task(Slice(round_, (jobs | {COMPILE.name: COMPILE})[arguments.job], arguments.settings), needs)


def _by_hand(stage: str, arguments: argparse.Namespace) -> int:
    """Have the workflow run just the selected jobs, as only the rules know what each reads."""
    configured = Configured.load(arguments.config, arguments.set)
    names = [
        job.name
        for job in [*jobs_of(configured.working()).values(), COMPILE]
        if job.stage == stage
        and arguments.target in (None, *job.targets)
        and arguments.estimator in (None, job.estimator and job.estimator.name)
        and (arguments.replicate is None or arguments.replicate - 1 in job.replicates)
    ]
    if not names:
        raise InputError(f"{arguments.config}: the round has no such {stage} job.")
    request = Request(str(configured.file), arguments.set, rerun=names, reason=arguments.reason, by_hand=True)
    return run_round(request, configured.revisions.make_control(), ["--cores", "1", "--quiet", "all"])


def _perform(task: Task, work: Work, outputs: tuple[str, ...]) -> None:
    source_digests()  # before the estimators are imported
    folder = task.folder
    name = task.job.name
    config = task.slice.round.config
    digests = Digests(Revisions(folder.parent, config.round).digest_cache)
    # A job of a killed run may still be at work.
    with in_turn(folder / layout.WORK / f"{name}.lock"):
        history = trail.Trail(folder)
        run = history.last_run
        record: trail.Record = {"job": name, "stage": task.job.stage, "run": run["hash"]}
        if _can_keep(task, history, digests):
            print("Its inputs have come out as before, so the job keeps its artefact.")
            trail.append(folder, "kept", record)
            return
        record |= {"started": trail.now(), "reason": run["reason"], "seed": config.seed}
        try:
            record["inputs"] = input_digests(folder, task.needs, task.slice.files(), digests)
            if problems := list(unsound(folder, task.needs, history, digests)):
                raise StaleArtefactError("; ".join(problems) + ". Run the round again to rebuild it.")
            for output in (name, *outputs):
                discard_partials(folder / output)
            _produce(task, work, record["inputs"], digests)
            record["outputs"] = output_digests(folder, (name, *outputs), digests)
        except Exception as error:
            record["outcome"] = STATES[exit_code_for(error)]
            record["error"] = str(error) if isinstance(error, InputError | OSError) else repr(error)
            with suppress(OSError):  # on a full disk, the first error is the one to show
                trail.append(folder, "job", record | _used(task))
            raise
        before = history.done.get(name)
        record["identical"] = before and before["outputs"] == record["outputs"]
        if record["identical"] is False and task.job.stage not in ("compile", "publish", "report"):
            remove(folder / layout.PUBLISH)  # it rests on what this job has replaced
        trail.append(folder, "job", record | _used(task) | {"outcome": "done"})


def _can_keep(task: Task, history: trail.Trail, digests: Digests) -> bool:
    """Snakemake starts each job that follows one that ran, even if that one's outputs are as before."""
    name = task.job.name
    asked = [run for run in history.events("run") if run["due"].get(name) == FORCED]
    if name not in history.done or (asked and not history.is_done_since(name, asked[-1])):
        return False
    return change_since(history.done[name], task.slice, task.needs, digests) is None


def _produce(task: Task, work: Work, inputs: dict, digests: Digests) -> None:
    value = work(task)
    for key, path in task.slice.files().items():
        if digests(path) != inputs[key]:
            raise InputError(f"{path} changed while it was being read. Run the round again.")
    save(value, task.folder / task.job.name)


def _used(task: Task) -> trail.Record:
    files = loaded_code(f"scripts/{task.job.stage}.py")
    return {
        **task.notes,
        "settings": task.slice.values(),
        "code": {"digest": code_digest(files), "files": files},
        "libraries": library_versions(sys.modules),
        "cpu_seconds": round(time.process_time(), 2),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // RSS_PER_MB,
    }
