"""Which jobs have to run. Only content counts: a job is up to date while all that it used is unchanged."""

import json
from collections.abc import Collection, Iterable

from smallwood.audit.code import code_digest, version_of
from smallwood.audit.lineage import changed_outputs, input_digests
from smallwood.audit.trail import Trail
from smallwood.storage.digests import Digests
from smallwood.workflow.plan import Job
from smallwood.workflow.rounds import Round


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


def _change(round_: Round, job: Job, trail: Trail, digests: Digests) -> str | None:
    record = trail.done.get(job.name)
    if record is None:
        return "it has not run yet"
    inputs = input_digests(round_.folder, job.needs, job.sources, digests)
    settings = job.config(round_).model_dump(mode="json", include=set(record["settings"]))
    libraries = {name: version_of(name) for name in record["libraries"]}
    changed = [
        *(f"the input {name}" for name in _differing(record["inputs"], inputs)),
        *(f"the setting {name}" for name in _differing(record["arguments"], job.arguments)),
        *(f"the setting {name}" for name in _differing(record["settings"], settings)),
        *(["the code"] if code_digest(record["code"]["files"]) != record["code"]["digest"] else []),
        *(f"the version of {name}" for name in _differing(record["libraries"], libraries)),
    ] or [f"the output {name}" for name in changed_outputs(round_.folder, record, digests)]
    return f"{changed[0]} has changed" if changed else None


def _differing(old: dict, new: dict) -> list[str]:
    # As text, because the order of keys counts: the first breakdown is the default model domain.
    return [key for key in old | new if json.dumps(old.get(key)) != json.dumps(new.get(key))]
