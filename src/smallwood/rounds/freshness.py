"""Which jobs have to run. Only content counts: a job is up to date while all that it used is unchanged."""

import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from smallwood.rounds.code import code_digest, version_of
from smallwood.rounds.lineage import changed_outputs, input_digests
from smallwood.rounds.plan import Job, plan_of
from smallwood.rounds.round import Round, is_released
from smallwood.rounds.trail import Record, Trail
from smallwood.storage.digests import Digests


def stale_jobs(
    round_: Round, jobs: Iterable[Job], digests: Digests, forced: Collection[str] = ()
) -> dict[str, str]:
    """The reason why each job has to run, for those that do."""
    trail = Trail(round_.folder)
    reasons: dict[str, str] = {}
    for job in jobs:
        waiting = [name for name in job.needs if name in reasons]
        if job.name in forced:
            reasons[job.name] = "a rerun was asked for"
        elif waiting:
            reasons[job.name] = f"{waiting[0]} has to run"
        elif reason := _change(round_, job, trail, digests):
            reasons[job.name] = reason
    return reasons


def left_behind(folder: Path, jobs: Collection[str]) -> Iterator[str]:
    """A sentence for each artefact of other settings than the round's, as a run that stops early leaves."""
    if is_released(folder):  # it was up to date then, and later versions may plan other jobs
        return
    round_, done = Round.open(folder), Trail(folder).done
    for name, job in plan_of(round_).items():
        if name in jobs and name in done and (changed := _changed_settings(round_, job, done[name])):
            yield f"{name}: made before the setting {changed[0]} was changed"


def _change(round_: Round, job: Job, trail: Trail, digests: Digests) -> str | None:
    record = trail.done.get(job.name)
    if record is None:
        return "it has not run yet"
    inputs = input_digests(round_.folder, job.needs, job.sources, digests)
    libraries = {name: version_of(name) for name in record["libraries"]}
    changed = [
        *(f"the input {name}" for name in differing(record["inputs"], inputs)),
        *(f"the setting {name}" for name in _changed_settings(round_, job, record)),
        *(["the code"] if code_digest(record["code"]["files"]) != record["code"]["digest"] else []),
        *(f"the version of {name}" for name in differing(record["libraries"], libraries)),
    ] or [f"the output {name}" for name in changed_outputs(round_.folder, record, digests)]
    return f"{changed[0]} has changed" if changed else None


def _changed_settings(round_: Round, job: Job, record: Record) -> list[str]:
    settings = job.config(round_).model_dump(mode="json", include=set(record["settings"]))
    return differing(record["arguments"], job.arguments) + differing(record["settings"], settings)


def differing(old: dict, new: dict) -> list[str]:
    # As text, because the order of keys counts: the first breakdown is the default model domain.
    return [key for key in old | new if json.dumps(old.get(key)) != json.dumps(new.get(key))]
