"""Check a stored round against its audit trail.

Of a released round only hashes and plain JSON are read, so that it can be checked by any later version.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.rounds.freshness import changed_outputs, differing, unsound
from smallwood.rounds.round import inputs_of, is_released, portable, stored_inputs
from smallwood.rounds.trail import Record, Trail
from smallwood.storage import layout
from smallwood.storage.digests import Digests, files_in
from smallwood.storage.documents import read_document


def verify(folder: Path, config: Config | None = None) -> list[str]:
    """What differs. A round that is not released is also held against `config` and its input files."""
    trail = Trail(folder)
    digests = Digests()
    if breaks := trail.breaks():
        return breaks
    if not trail.last_run:
        return [f"{layout.TRAIL}: missing or empty"]
    run = trail.last_run
    records = [run, *(trail.done[job] for job in run["jobs"] if job in trail.done)]
    problems = list(unsound(folder, run["jobs"], trail, digests))
    if problems and trail.open_queries:
        problems.insert(0, f"{layout.QUERIES}: queries are open, so nothing has been published")
    if trail.records[-1]["event"] == "release":
        records.append(trail.records[-1])
    elif is_released(folder):
        problems.append(f"{layout.TRAIL}: does not end with the record of the release")
    for record in records:
        problems += [_altered(folder, name, name) for name in changed_outputs(folder, record, digests)]
    problems += _unrecorded(folder, records)
    problems += _links(folder)
    try:
        problems += _cut_short(folder, trail)
        problems += _changed_sources(folder, trail, None if is_released(folder) else config, digests)
    except InputError as error:
        problems.append(str(error))
    return list(dict.fromkeys(problems))


def _altered(folder: Path, name: str | Path, label: str) -> str:
    return f"{label}: {'differs from its recorded hash' if (folder / name).exists() else 'missing'}"


def _unrecorded(folder: Path, records: list[Record]) -> Iterator[str]:
    recorded = {name for record in records for name in record["outputs"]}
    done = [record["job"] for record in records if "job" in record]
    for place in [*done, layout.PUBLISH, layout.RELEASE, layout.HISTORY]:
        for file in files_in(folder / place):
            if (name := file.relative_to(folder).as_posix()) not in recorded:
                yield f"{name}: not in the audit trail"


def _links(folder: Path) -> Iterator[str]:
    """A program that sends out publish/ would follow a link, to whatever it points at by then."""
    for path in [folder / layout.PUBLISH, *sorted((folder / layout.PUBLISH).rglob("*"))]:
        if path.is_symlink():
            yield f"{path.relative_to(folder)}: is a link"


def _cut_short(folder: Path, trail: Trail) -> Iterator[str]:
    """A chain with its last records removed is still a chain, so its head is also kept outside it."""
    if (folder / layout.STATUS).exists():
        head = read_document(folder / layout.STATUS)["trail_head"]
        if head not in {None, *(record["hash"] for record in trail.records)}:
            yield f"{layout.TRAIL}: its last records have been removed"


def _changed_sources(folder: Path, trail: Trail, config: Config | None, digests: Digests) -> Iterator[str]:
    snapshot: dict[str, Any] = read_document(folder / layout.SNAPSHOT)
    inputs = stored_inputs(folder, snapshot)
    if config:
        inputs |= inputs_of(config)
        now = portable(config).model_dump(mode="json")
        then = Config.model_validate(snapshot["config"])
        for key in differing(then.model_dump(mode="json"), now):
            yield f"the setting {key}: differs from the one that the round ran with"
    for key, digest in trail.input_digests(inputs).items():
        if digests(inputs[key]) != digest:
            yield _altered(folder, inputs[key], f"{inputs[key]} (the input {key})")
