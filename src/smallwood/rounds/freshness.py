"""Which jobs have to run. Only content counts: a job is up to date while all that it used is unchanged."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from smallwood.rounds.code import code_digest, version_of
from smallwood.rounds.jobs import Jobs, Slice
from smallwood.rounds.round import Round
from smallwood.rounds.trail import Record, Trail
from smallwood.storage.digests import Digests, files_in
from smallwood.storage.layout import EARLIER, MANIFEST

FORCED = "a rerun was asked for"


def stale_jobs(round_: Round, jobs: Jobs, digests: Digests, forced: Collection[str] = ()) -> dict[str, str]:
    """The reason why each job has to run, for those that do.

    A job's last record says what it read. What its rule would add to that follows from its settings.
    """
    trail = Trail(round_.folder)
    reasons: dict[str, str] = {}
    for name, job in jobs.items():
        record = trail.done.get(name)
        if name in forced:
            reasons[name] = FORCED
        elif record is None:
            reasons[name] = "it has not run yet"
        elif change := change_since(
            record, Slice(round_, job, record["settings"]), needs_in(record), digests
        ):
            reasons[name] = change
        elif waiting := [needed for needed in needs_in(record) if needed in reasons]:
            reasons[name] = f"{waiting[0]} has to run"
    return reasons


def change_since(record: Record, slice_: Slice, needs: Iterable[str], digests: Digests) -> str | None:
    """The first thing that differs from a job's record, in words."""
    folder = slice_.round.folder
    inputs = input_digests(folder, needs, slice_.files(), digests)
    libraries = {name: version_of(name) for name in record["libraries"]}
    changed = [
        *(f"the setting {name}" for name in differing(record["settings"], slice_.values())),
        *(["the code"] if code_digest(record["code"]["files"]) != record["code"]["digest"] else []),
        *(f"the input {name}" for name in differing(record["inputs"], inputs)),
        *(f"the version of {name}" for name in differing(record["libraries"], libraries)),
    ] or [f"the output {name}" for name in changed_outputs(folder, record, digests)]
    return f"{changed[0]} has changed" if changed else None


def differing(old: Mapping, new: Mapping) -> list[str]:
    """The keys whose values differ. Order counts: the first breakdown is the default model domain."""
    return [key for key in {**old, **new} if json.dumps(old.get(key)) != json.dumps(new.get(key))]


def needs_in(record: Record) -> list[str]:
    """The jobs whose artefacts a recorded job read."""
    return [
        name.removesuffix(f"/{MANIFEST}")
        for name in record["inputs"]
        if name.endswith(f"/{MANIFEST}") and not name.startswith(EARLIER)
    ]


def input_digests(
    folder: Path, needs: Iterable[str], files: Mapping[str, Path], digests: Digests
) -> dict[str, str | None]:
    """An artefact's manifest holds the hashes of its files, so its own hash stands for them all."""
    manifests = {f"{name}/{MANIFEST}": folder / name / MANIFEST for name in needs}
    return {name: digests(path) for name, path in {**files, **manifests}.items()}


def output_digests(folder: Path, outputs: Iterable[str], digests: Digests) -> dict[str, str | None]:
    """The hash of each file at or under the outputs."""
    files = [file for output in outputs for file in files_in(folder / output)]
    return {file.relative_to(folder).as_posix(): digests(file) for file in files}


def changed_outputs(folder: Path, record: Record, digests: Digests) -> list[str]:
    """The files of a record that are missing or altered."""
    return [name for name, digest in record["outputs"].items() if digests(folder / name) != digest]


def unsound(folder: Path, jobs: Iterable[str], trail: Trail, digests: Digests) -> Iterator[str]:
    """A sentence for each artefact that is missing, not its job's own, or outdated."""
    for job in jobs:
        record = trail.done.get(job)
        manifest = f"{job}/{MANIFEST}"
        run = trail.last_run
        if not (folder / manifest).is_file():
            yield f"{manifest}: missing"
        elif record is None:
            yield f"{job}: the trail has no record of it"
        elif digests(folder / manifest) != record["outputs"][manifest]:
            yield f"{manifest}: differs from its recorded hash"
        elif run.get("due", {}).get(job, "").startswith("the setting") and not trail.is_done_since(job, run):
            yield f"{job}: is outdated, as {run['due'][job]}"  # the last run stopped before it
        else:
            for name in needs_in(record):
                if digests(folder / name / MANIFEST) != record["inputs"][f"{name}/{MANIFEST}"]:
                    yield f"{job}: made from another {name} than the present one"
