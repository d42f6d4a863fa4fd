"""The names of a round's jobs, and the part of the round that each may see. The rules say what each reads."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from smallwood.config import Config
from smallwood.config.estimators import METHODS, EstimatorEntry
from smallwood.errors import InputError
from smallwood.rounds.round import Round, with_paths
from smallwood.storage import layout

Section = TypeVar("Section", bound=BaseModel)

HISTORY = "history."
"""In a slice, `history.released` stands for the files from earlier rounds whose names start so."""
ROUND_FACTS = ("previous", "revision", "shard_ends")
"""Attributes of the round that a slice can name beside the keys of the config."""


@dataclass(frozen=True)
class Job:
    """A job is named after the folder of its artefact."""

    stage: str
    name: str
    targets: list[str] = field(default_factory=list)
    estimator: EstimatorEntry | None = None
    replicates: range = range(0)

    def is_named_by(self, selector: str) -> bool:
        """Whether `selector` is the job's stage, its name or a folder above it."""
        return selector == self.stage or f"{self.name}/".startswith(selector.rstrip("/") + "/")


COMPILE = Job("compile", "compile/estimators")
"""Not among a round's jobs, as no result rests on it. It runs whenever an estimator is about to."""

Jobs = dict[str, Job]
"""By name. A job comes after all those whose artefacts it reads."""


def jobs_of(round_: Round) -> Jobs:
    """All the jobs that the round's config calls for."""
    jobs = [Job("validate", layout.VALIDATED), Job("link", layout.LINKED), Job("query", layout.QUERIED)]
    for targets in round_.config.blocks():
        jobs += _block_jobs(round_, targets)
    jobs.append(Job("gather", layout.GATHERED))
    if any(entry.name == "final" for entry in round_.config.estimators):
        jobs += [Job("protect", layout.PROTECTED), Job("publish", layout.PUBLISHED)]
    jobs.append(Job("report", layout.REPORTED))
    return {job.name: job for job in jobs}


def _block_jobs(round_: Round, targets: list[str]) -> Iterator[Job]:
    yield Job("transform", layout.transformed(targets), targets)
    for listed in round_.config.estimators:
        entry = round_.entry_for(listed, targets)
        yield Job("fit", layout.fitted(targets, entry.name), targets, entry)
        for ends in pairwise([0, *round_.shard_ends] if METHODS[entry.method].bootstrapped else []):
            name = layout.shard(targets, entry.name, range(*ends))
            yield Job("bootstrap", name, targets, entry, range(*ends))
    yield Job("combine", layout.combined(targets), targets)


def jobs_named(jobs: Jobs, selector: str) -> list[str]:
    """The jobs of a stage, or else those whose names start with `selector`."""
    by_stage = [name for name, job in jobs.items() if job.stage == selector]
    names = by_stage or [name for name, job in jobs.items() if job.is_named_by(selector)]
    if not names:
        stages = ", ".join(dict.fromkeys(job.stage for job in jobs.values()))
        raise InputError(f"The round has no stage or job `{selector}`. Its stages are {stages}.")
    return names


@dataclass(frozen=True)
class Slice:
    """What a rule's `settings` give a job: those keys of the config, and the files that they name."""

    round: Round
    job: Job
    keys: Collection[str]
    """Such as `seed`, `design.strata`, one of `ROUND_FACTS`, or `history.released`."""

    def config(self) -> Config:
        """The config without its other keys, so that reading one of those is an AttributeError."""
        return _pruned(self._narrowed(with_paths(self.round.config, self.round.inputs)), self.keys)

    def files(self) -> dict[str, Path]:
        """The input files by config key, and the files from earlier rounds by name."""
        files = {key: path for key, path in self.round.inputs.items() if key.split(".")[0] in self.keys}
        return files | self.history()

    def history(self) -> dict[str, Path]:
        """The files from earlier rounds, by name."""
        prefixes = tuple(key.removeprefix(HISTORY) for key in self.keys if key.startswith(HISTORY))
        return self.round.history.starting_with(prefixes)

    def values(self) -> dict[str, Any]:
        """The value of each key as JSON, for the trail."""
        config = self._narrowed(self.round.config)
        return {key: to_jsonable_python(self._value(config, key)) for key in self.keys}

    def _value(self, config: Config, key: str) -> Any:
        if key.startswith(HISTORY):
            return list(self.round.history.starting_with(key.removeprefix(HISTORY)))
        if key in ROUND_FACTS:
            return getattr(self.round, key)
        value: Any = config
        for name in key.split("."):
            value = getattr(value, name, None)  # an earlier version's trail may name a key that has gone
        return value

    def _narrowed(self, config: Config) -> Config:
        """A block knows nothing of the other targets, and a fit nothing of the other estimators."""
        own: dict[str, Any] = {}
        if targets := self.job.targets:
            own["targets"] = {name: target for name, target in config.targets.items() if name in targets}
            own["identities"] = [identity for identity in config.identities if identity.total in targets]
        if self.job.estimator:
            own["estimators"] = [self.job.estimator]
        return config.model_copy(update=own)


def _pruned(section: Section, keys: Iterable[str]) -> Section:
    pruned = section.model_copy()
    for name, value in section:
        inner = [key.removeprefix(f"{name}.") for key in keys if key.startswith(f"{name}.")]
        if name not in keys:
            del vars(pruned)[name]
            if inner:
                vars(pruned)[name] = value and _pruned(value, inner)
    return pruned
