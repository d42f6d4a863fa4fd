"""The jobs of a round, and what each depends on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from smallwood.config import Config
from smallwood.config.estimators import METHODS, EstimatorEntry
from smallwood.config.needs import input_settings
from smallwood.errors import InputError
from smallwood.rounds.history import PREVIOUS_ESTIMATES, RELEASED
from smallwood.rounds.round import Round
from smallwood.rounds.specifications import PREVIOUS_SPECIFICATIONS
from smallwood.storage import layout


@dataclass(frozen=True)
class Job:
    stage: str
    name: str
    """The folder of its artefact."""
    needs: list[str] = field(default_factory=list)
    """The jobs whose artefacts it reads."""
    sources: dict[str, Path] = field(default_factory=dict)
    """The files that it reads and no job makes."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """What it depends on besides the sections of the config that it is seen to read."""
    extra_outputs: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    estimator: EstimatorEntry | None = None
    replicates: range = range(0)

    @property
    def manifest(self) -> str:
        return f"{self.name}/{layout.MANIFEST}"

    @property
    def outputs(self) -> list[str]:
        return [self.name, *self.extra_outputs]

    def config(self, round_: Round) -> Config:
        """The config as this job sees it: a block knows nothing of the other targets."""
        config = round_.config
        if not self.targets:
            return config
        targets = {name: target for name, target in config.targets.items() if name in self.targets}
        identities = [identity for identity in config.identities if identity.total in targets]
        return config.model_copy(update={"targets": targets, "identities": identities})


COMPILE = Job("compile", "compile/estimators")
"""No part of a plan, as no result rests on it. It runs whenever an estimator is about to."""

Plan = dict[str, Job]
"""By name. A job comes after all that it needs."""


def plan_of(round_: Round) -> Plan:
    settings = input_settings(round_.config)
    jobs = [
        Job("validate", layout.VALIDATED, sources=round_.inputs, arguments=settings),
        Job("link", layout.LINKED, [layout.VALIDATED], arguments=settings),
    ]
    for targets in round_.config.blocks():
        jobs += _block_jobs(round_, targets)
    return {job.name: job for job in [*jobs, *_closing_jobs(round_, jobs)]}


def jobs_named(plan: Plan, selector: str) -> list[str]:
    """The jobs of a stage, or those whose names start with `selector`."""
    by_stage = [name for name, job in plan.items() if job.stage == selector]
    by_name = [name for name in plan if f"{name}/".startswith(selector.rstrip("/") + "/")]
    if not by_stage + by_name:
        stages = ", ".join(dict.fromkeys(job.stage for job in plan.values()))
        raise InputError(f"The round has no stage or job `{selector}`. Its stages are {stages}.")
    return by_stage or by_name


def _block_jobs(round_: Round, targets: list[str]) -> Iterator[Job]:
    block = layout.transformed(targets)
    yield Job("transform", block, [layout.LINKED], targets=targets)
    parts = []
    for listed in round_.config.estimators:
        entry = round_.entry_for(listed, targets)
        fit = layout.fitted(targets, entry.name)
        own: dict[str, Any] = {"arguments": {"estimator": entry.model_dump(mode="json")}}
        own |= {"targets": targets, "estimator": entry}
        parts.append(Job("fit", fit, [block], **own))
        for start, stop in pairwise([0, *round_.shard_ends] if METHODS[entry.method].bootstrapped else []):
            name = layout.shard(targets, entry.name, range(start, stop))
            parts.append(Job("bootstrap", name, [block, fit], replicates=range(start, stop), **own))
    yield from parts
    yield Job("combine", layout.combined(targets), [block, *(job.name for job in parts)], targets=targets)


def _closing_jobs(round_: Round, earlier: list[Job]) -> Iterator[Job]:
    def names(stage: str, method: str | None = None) -> list[str]:
        jobs = [job for job in earlier if job.stage == stage]
        return [job.name for job in jobs if not method or (job.estimator and job.estimator.method == method)]

    def history(prefix: str) -> dict[str, Path]:
        return {name: path for name, path in round_.history.files.items() if name.startswith(prefix)}

    previous = {"previous": round_.history.previous}
    yield Job(
        "gather",
        layout.GATHERED,
        names("combine") + names("fit", "final"),
        history(PREVIOUS_SPECIFICATIONS),
        previous,
        extra_outputs=[layout.ESTIMATES, layout.SPECIFICATIONS],
    )
    results = [layout.LINKED, *names("transform"), *names("fit"), layout.GATHERED]
    if any(entry.name == "final" for entry in round_.config.estimators):
        yield Job("protect", layout.PROTECTED, results, history(RELEASED))
        yield Job("publish", layout.PUBLISHED, [layout.PROTECTED], extra_outputs=[layout.PUBLISH])
        results = [*results, layout.PROTECTED]
    yield Job(
        "report",
        layout.REPORTED,
        results,
        round_.inputs | history(PREVIOUS_ESTIMATES),
        previous | {"revision": round_.revision},
        extra_outputs=[layout.REPORT],
    )
