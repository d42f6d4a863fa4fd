"""One run of the workflow, as the rules see it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NoReturn

from smallwood.exits import BAD_INPUT, CRASH, DONE, exit_code_of
from smallwood.rounds.freshness import stale_jobs
from smallwood.rounds.lineage import changed_outputs, unsound
from smallwood.rounds.plan import COMPILE, Job, Plan, plan_of
from smallwood.rounds.resources import Resources, resources_of
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import Round, is_released
from smallwood.rounds.runs import begin_run, withdraw_publication
from smallwood.rounds.sizes import input_megabytes
from smallwood.rounds.status import Status
from smallwood.rounds.trail import Record, Trail
from smallwood.storage import layout
from smallwood.storage.digests import Digests
from smallwood.storage.documents import read_document

DUE = f"{layout.WORK}/due"
"""Newer than any output, and an input of just the jobs that are due: this is how Snakemake is told."""


@dataclass
class Session:
    round: Round
    revisions: Revisions
    digests: Digests
    sealed: bool = False
    """The round is released and unchanged."""
    forced: list[str] = field(default_factory=list)
    reason: str | None = None
    demo: bool = False
    lock: BinaryIO | None = None
    due: dict[str, str] = field(default_factory=dict)
    undecided: set[str] = field(default_factory=set)
    """Blocks with stored fits, which stay if their transform job turns out to make the same data again."""
    run: Record = field(default_factory=dict)

    @cached_property
    def plan(self) -> Plan:
        return plan_of(self.round)

    @cached_property
    def status(self) -> Status:
        return Status(self.revisions)

    @cached_property
    def megabytes(self) -> float:
        return input_megabytes(self.round.inputs.values())

    @property
    def directory(self) -> Path:
        return self.revisions.control if self.sealed else self.round.folder

    def job(self, name: str) -> Job:
        return COMPILE if name == COMPILE.name else self.plan[name]

    def resources(self, name: str, cores: int) -> Resources:
        return resources_of(self.job(name), self.plan, self.megabytes, cores)

    def inputs(self, name: str) -> list[str]:
        """The files that a job waits for."""
        job = self.job(name)
        files = [self.plan[needed].manifest for needed in job.needs]
        if name in self.due:
            files += [DUE, COMPILE.manifest] if job.estimator else [DUE]
        return files

    def goals(self) -> list[str]:
        ends = self.forced or [name for name in (layout.PUBLISHED, layout.REPORTED) if name in self.plan]
        return [] if self.sealed else [self.plan[name].manifest for name in ends]

    def schedule(self, dry_run: bool) -> None:
        if not self.sealed:
            self.due = stale_jobs(self.round, self.plan.values(), self.digests, self.forced)
        if any(self.plan[name].estimator for name in self.due):
            self.due[COMPILE.name] = "estimators are about to run"
        if self.due and not is_released(self.directory):
            (self.directory / layout.WORK).mkdir(parents=True, exist_ok=True)
            (self.directory / DUE).touch()
        for job in self.plan.values():
            if job.stage == "fit" and job.needs[0] in self.due and (self.directory / job.manifest).exists():
                self.undecided.add(layout.block_name(job.targets))
        if dry_run:
            for name, reason in self.due.items():
                print(f"{name} is due, as {reason}.", file=sys.stderr)
        elif not self.due:
            self._note_unchanged()

    def await_blocks(self, name: str, transformed: Callable[[str], object]) -> None:
        """Decide on the fits that a job reads. `transformed` raises until a block's transform job is done."""
        parts = [self.plan[needed] for needed in self.job(name).needs if self.plan[needed].estimator]
        for block in sorted(self.undecided.intersection(layout.block_name(job.targets) for job in parts)):
            transformed(block)
            self.undecided.remove(block)
            jobs = [job for job in self.plan.values() if layout.block_name(job.targets) == block]
            for job in jobs:
                self.due.pop(job.name, None)
            later = [job for job in jobs if job.stage != "transform"]
            self.due |= stale_jobs(self.round, later, self.digests, self.forced)

    def start(self) -> None:
        if self.sealed:
            _stop(BAD_INPUT, [f"{self.round.folder} is released. `smallwood rerun` opens a revision."])

        def begin() -> None:
            # A job that is only rerun on request outdates nothing yet.
            withdraw_publication(self.round, stale_jobs(self.round, self.plan.values(), self.digests))
            self.run = begin_run(self.round, self.plan, self.due, self.reason)
            self.digests.save()
            self.status.write("running")

        if code := exit_code_of(begin):
            self.status.fail("crashed", code, ["The run could not be recorded in the round's folder."])
            sys.exit(code)

    def succeed(self, narrowed: bool) -> None:
        """Check that Snakemake has left nothing undone, unless it was asked for a part only."""
        trail = Trail(self.round.folder)
        done = {record["job"] for record in self._records(trail) if record["outcome"] == "done"}
        left = [f"{name}: did not run" for name in self.plan if name in self.due and name not in done]
        left = left or list(unsound(self.round.folder, self.plan, trail, self.digests))
        if not left:
            self.status.write("done", DONE)
            print(f"The round is in {self.round.folder}", file=sys.stderr)
        elif narrowed or self.forced:
            self.status.write("incomplete", DONE)
        else:
            self.status.fail("incomplete", CRASH, left)
            _stop(CRASH, [*left, "The round is not up to date. Run it again."])

    def fail(self) -> NoReturn:
        latest = {record["job"]: record for record in self._records(Trail(self.round.folder))}
        failed = [record for record in latest.values() if record["outcome"] != "done"]
        refusals = [record["error"] for record in failed if record["outcome"] == "bad_input"]
        crashes = [
            f"{record['job']} crashed: {record['error']} See {self.round.folder / record['job']}.log"
            for record in failed
            if record["outcome"] == "crashed"
        ]
        errors = list(dict.fromkeys(refusals + crashes)) or [
            "A job was stopped. See Snakemake's messages above."
        ]
        state, code = ("bad_input", BAD_INPUT) if refusals and not crashes else ("crashed", CRASH)
        self.status.fail(state, code, errors)
        _stop(code, errors)

    def _records(self, trail: Trail) -> list[Record]:
        return [record for record in trail.events("job") if record["run"] == self.run.get("hash")]

    def _note_unchanged(self) -> None:
        # No job is affected when, say, the config file or an input has moved. The trail should still know.
        if not self.sealed and not self._is_saved():
            begin_run(self.round, self.plan, {}, self.reason)
        self.digests.save()
        self.status.write("done", DONE)

    def _is_saved(self) -> bool:
        folder = self.round.folder
        intact = not changed_outputs(folder, Trail(folder).events("run")[-1], self.digests)
        return intact and read_document(folder / layout.SNAPSHOT) == self.round.snapshot()


def _stop(code: int, errors: list[str]) -> NoReturn:
    print(*(f"error: {error}" for error in errors), sep="\n", file=sys.stderr)
    sys.exit(code)
