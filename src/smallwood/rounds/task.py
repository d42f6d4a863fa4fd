"""One job at work: its inputs are checked, its artefact is stored, and the trail gets its record."""

import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.rounds import trail
from smallwood.rounds.code import code_digest, library_versions, loaded_code, source_digests
from smallwood.rounds.lineage import input_digests, output_digests, unsound
from smallwood.rounds.locks import in_turn
from smallwood.rounds.plan import Job, Plan
from smallwood.rounds.round import Round
from smallwood.storage import layout
from smallwood.storage.artefact import load, save
from smallwood.storage.atomic import discard_partials
from smallwood.storage.digests import Digests

RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class StaleArtefactError(OSError):
    """A job's input is not what the trail says it should be. Running the round again rebuilds it."""


@dataclass(frozen=True)
class Task:
    """What a stage script gets."""

    round: Round
    plan: Plan
    job: Job
    config: Config
    """The sections that the script reads here become the job's slice of the config."""

    def load(self, name: str, *keys: str) -> Any:
        assert name in self.job.needs, f"{self.job.name} does not declare that it needs {name}"
        return load(self.path(name), *keys)

    def path(self, name: str) -> Path:
        return self.round.folder / name

    def needed(self, stage: str) -> list[Job]:
        return [self.plan[name] for name in self.job.needs if self.plan[name].stage == stage]


Work = Callable[[Task], Any]
"""Returns the value to store as the job's artefact."""


def perform(round_: Round, plan: Plan, job: Job, work: Work, digests: Digests) -> None:
    source_digests()  # before the estimators are imported
    read: set[str] = set()
    task = Task(round_, plan, job, watched(job.config(round_), read))
    # A job of a killed run may still be at work.
    with in_turn(round_.folder / layout.WORK / f"{job.name}.lock"):
        history = trail.Trail(round_.folder)
        run = history.events("run")[-1]
        record: trail.Record = {"job": job.name, "stage": job.stage, "started": trail.now()}
        record |= {"run": run["hash"], "reason": run["reason"], "seed": round_.config.seed}
        try:
            record["inputs"] = input_digests(round_.folder, job.needs, job.sources, digests)
            _produce(task, work, history, record["inputs"], digests)
            outputs = output_digests(round_.folder, job.outputs, digests)
        except Exception as error:
            outcome = "bad_input" if isinstance(error, InputError) else "crashed"
            message = str(error) if isinstance(error, InputError | OSError) else repr(error)
            with suppress(OSError):  # on a full disk, the first error is the one to show
                trail.append(
                    round_.folder, "job", record | _used(task, read) | {"outcome": outcome, "error": message}
                )
            raise
        before = history.done.get(job.name)
        record |= {
            "outputs": outputs,
            "identical": before and before["outputs"] == outputs,
            "outcome": "done",
        }
        trail.append(round_.folder, "job", record | _used(task, read))


def watched(config: Config, read: set[str]) -> Config:
    """A copy of the config that adds to `read` the name of each section that is looked at."""

    class Watched(Config):
        def __getattribute__(self, name: str) -> Any:
            if name in Config.model_fields:
                read.add(name)
            elif name == "__dict__":  # dumped or copied as a whole
                read.update(Config.model_fields)
            return super().__getattribute__(name)

    copy = Watched.model_construct(**dict(config))
    read.clear()
    return copy


def _produce(task: Task, work: Work, history: trail.Trail, inputs: dict, digests: Digests) -> None:
    folder, job = task.round.folder, task.job
    if problems := list(unsound(folder, job.needs, history, digests)):
        raise StaleArtefactError("; ".join(problems) + ". Run the round again to rebuild it.")
    for output in job.outputs:
        discard_partials(folder / output)
    value = work(task)
    for key, digest in input_digests(folder, [], job.sources, digests).items():
        if digest != inputs[key]:
            raise InputError(f"{job.sources[key]} changed while it was being read. Run the round again.")
    save(value, folder / job.name)


def _used(task: Task, read: set[str]) -> trail.Record:
    files = loaded_code(f"scripts/{task.job.stage}.py")
    return {
        "arguments": task.job.arguments,
        "settings": task.job.config(task.round).model_dump(mode="json", include=read),
        "code": {"digest": code_digest(files), "files": files},
        "libraries": library_versions(sys.modules),
        "cpu_seconds": round(time.process_time(), 2),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // RSS_PER_MB,
    }
