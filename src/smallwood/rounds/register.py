"""The register of releases, which lets them protect later ones after their folders have been archived.

For each released round, `<output>/.releases/<round>/` holds the confidential record of each revision, and
the answers by which other rounds can tell that they publish the same ones.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from smallwood.config import Config
from smallwood.config.period import Period
from smallwood.errors import InputError
from smallwood.rounds.locks import in_turn
from smallwood.rounds.revisions import ENTRY, REGISTER, Revisions
from smallwood.rounds.round import Round, is_released
from smallwood.storage import layout
from smallwood.storage.atomic import copy, replacing
from smallwood.storage.documents import read_document, write_document

RELEASED = "released_"
RELATED = "released_elsewhere_"
"""The names in a round's history of its own releases' records, and of other rounds' of the same answers."""
_ANSWERS = "answers"


@dataclass(frozen=True)
class Kept:
    """What one place holds of a round's releases."""

    revision: int
    """The last release that it covers."""
    period: Period | None
    records: list[Path]
    entry: Path | None = None
    """Its folder in the register, if that is the place."""


def released_records(config: Config, config_file: Path, revisions: Revisions) -> dict[str, Path]:
    """By name in the round's history, the records that it is protected with. Refuses if one is gone."""
    archives = [config_file.parent / archive for archive in config.series.archives]
    for archive in archives:
        if not archive.is_dir():
            raise InputError(f"series.archives: {archive} is no folder.")
    places = [revisions.output, *archives]
    protects = config.publish.disclosure.enabled and any(each.name == "final" for each in config.estimators)
    own = _kept(revisions, places)
    if own is None and protects:
        raise _gone(revisions, "This revision can't be protected against it.")
    records = own.records if own else []
    files = {f"{RELEASED}{number}": path for number, path in enumerate(records, 1)}
    if not protects:
        return files
    related = {_manifest(path): path for kept in _related(config, revisions, places) for path in kept.records}
    for path in records:
        related.pop(_manifest(path), None)
    return files | {f"{RELATED}{number}": path for number, path in enumerate(related.values(), 1)}


def register_lock(output: Path) -> BinaryIO:
    """Releases take turns, so that two rounds with the same answers can't both go out unaware."""
    return in_turn(output / REGISTER / ".lock")


def enter_releases(output: Path) -> None:
    """Bring the register up to date with the released rounds in `output`."""
    for revisions in _rounds_in(output):
        # A damaged round stays out, and so stops only the rounds that need it.
        with suppress(InputError):
            kept = _kept(revisions, [output])
            if kept and kept.revision and not kept.entry:
                _enter(kept, revisions.entry)


def _enter(kept: Kept, entry: Path) -> None:
    from smallwood.rounds.answers import keep_answers

    for number, record in enumerate(kept.records, 1):
        if not (entry / f"{RELEASED}{number}" / layout.MANIFEST).is_file():
            with replacing(entry / f"{RELEASED}{number}") as partial:
                copy(record, partial)
    if kept.records:
        keep_answers(kept.records[-1], entry / _ANSWERS)
    period = str(kept.period) if kept.period else None
    write_document(entry / ENTRY, {"revision": kept.revision, "period": period, "records": len(kept.records)})


def _related(config: Config, own: Revisions, places: list[Path]) -> Iterator[Kept]:
    """The releases of other rounds that hold the same answers as the survey does."""
    others = [revisions for place in places for revisions in _rounds_in(place) if revisions != own]
    others = [revisions for revisions in others if revisions.last_released]
    if not others:
        return
    # Most runs have nothing to compare, and start faster without pandas.
    from smallwood.rounds.answers import SurveyAnswers

    answers = SurveyAnswers(config)
    period = config.reference_period()
    for revisions in others:
        kept = _kept(revisions, [revisions.output, *places])
        theirs = kept.period if kept else Period.read(revisions.name)
        elsewhen = period is not None and theirs is not None and period != theirs
        if kept is None and not elsewhen:
            raise _gone(
                revisions, f"If it published other answers than this round, delete {revisions.status}."
            )
        if kept and kept.records:
            released = kept.entry / _ANSWERS if kept.entry else kept.records[-1]
            if answers.were_released(released, elsewhen):
                yield kept


def _rounds_in(output: Path) -> list[Revisions]:
    names = {path.parent.name for path in output.glob(f"{REGISTER}/*/{ENTRY}")}
    names |= {path.name.removesuffix(".status.json") for path in output.glob("*.status.json")}
    for release in output.glob(f"*/{layout.RELEASE}"):
        names.add(re.sub(r"\.r\d+$", "", release.parent.name))
    return [Revisions(output, name) for name in sorted(names)]


def _kept(revisions: Revisions, places: list[Path]) -> Kept | None:
    """The first place that holds all of the round's releases."""
    last = revisions.last_released
    if not last:
        return Kept(0, None, [])
    found = (kept for place in places for kept in _holders(Revisions(place, revisions.name)))
    whole = (kept for kept in found if all((path / layout.MANIFEST).is_file() for path in kept.records))
    return next((kept for kept in whole if kept.revision >= last), None)


def _holders(revisions: Revisions) -> Iterator[Kept]:
    if (revisions.entry / ENTRY).is_file():
        entry = read_document(revisions.entry / ENTRY)
        records = [revisions.entry / f"{RELEASED}{number + 1}" for number in range(entry["records"])]
        yield Kept(entry["revision"], Period.read(entry["period"] or ""), records, revisions.entry)
    # Each revision carries the records of those before it.
    for folder in reversed(revisions.existing()):
        if not (folder / layout.SNAPSHOT).is_file():
            continue
        stored = Round.open(folder)
        earlier = stored.history.files.items()
        records = [path for name, path in earlier if name.removeprefix(RELEASED).isdigit()]
        if is_released(folder) and any(entry.name == "final" for entry in stored.config.estimators):
            records.append(folder / layout.PROTECTED)
        yield Kept(stored.revision - (not is_released(folder)), stored.config.reference_period(), records)


def _manifest(record: Path) -> bytes:
    return (record / layout.MANIFEST).read_bytes()


def _gone(revisions: Revisions, consequence: str) -> InputError:
    folder = revisions.folder(revisions.last_released)
    return InputError(
        f"{folder.name} was released, but neither {folder} nor {revisions.entry} holds the record of what it"
        f" published. Put one of them back, or name the archive under `series.archives`. {consequence}"
    )
