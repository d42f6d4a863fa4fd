"""The rounds of a series by period, and the files that a round takes from the earlier ones."""

import os
import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from smallwood.config import Config
from smallwood.config.period import Period
from smallwood.errors import InputError
from smallwood.rounds.revisions import ENTRY, REGISTER, Revisions
from smallwood.rounds.round import is_released
from smallwood.storage import layout
from smallwood.storage.documents import read_document
from smallwood.storage.layout import EARLIER

BASE_RECORD = "base_record/"
"""Among a round's history, what the released round behind each indicator of change has published."""


@dataclass(frozen=True)
class PeriodRound:
    """A finished round that has a period: its last release, or else its working revision."""

    folder: Path
    config: Config
    config_file: Path
    period: Period

    @property
    def kind(self) -> str:
        """What the names of its series' rounds have in common."""
        return undated(self.config.round, self.period)


def undated(name: str, period: Period) -> str:
    """A round's name without its period, as `retail-#` for `retail-2018q1`, or else without any digits."""
    year = period.year
    number = f"0?{period.number}"
    spellings = (
        [rf"{year}\D{{0,2}}{number}(?!\d)", rf"(?<!\d){number}\D{{0,2}}{year}"]
        if period.per_year > 1
        else [str(year)]
    )
    return re.sub(next((each for each in spellings if re.search(each, name)), r"\d+"), "#", name)


class PeriodRounds:
    """The finished rounds with a period in a config's output folder, and its releases in the archives."""

    def __init__(self, config: Config, config_file: Path) -> None:
        output = Path(config.output)
        self.places = [output, *(config_file.parent / archive for archive in config.series.archives)]
        self.found: list[PeriodRound] = []
        self.gone: dict[str, Period] = {}
        """By name, the rounds whose last release is in none of these places."""
        names = {re.sub(r"\.r\d+$", "", path.parent.name) for path in output.glob(f"[!.]*/{layout.SNAPSHOT}")}
        names |= {path.parent.name for path in output.glob(f"{REGISTER}/*/{ENTRY}")}
        for name in sorted(names):
            self._add(Revisions(output, name))

    def release(self, name: str, revision: int) -> Path | None:
        """The folder of a released revision, wherever it is now."""
        folders = (Revisions(place, name).folder(revision) for place in self.places)
        return next(filter(is_released, folders), None)

    def require(self, kind: str, periods: Container[Period]) -> None:
        """Refuse to pass over a round of this `kind` for one of these periods because it was moved."""
        for other, period in self.gone.items():
            if period in periods and undated(other, period) == kind:
                raise InputError(
                    f"The last release of the round {other} is no longer in {self.places[0]}. "
                    "Name the folder that it was moved to in `series.archives`."
                )

    def _add(self, revisions: Revisions) -> None:
        number = revisions.last_released
        folder = self.release(revisions.name, number) if number else revisions.folder(revisions.latest)
        if folder is None:
            entry = revisions.entry / ENTRY
            noted = read_document(entry)["period"] if entry.is_file() else None
            if period := Period.read(noted or revisions.name):
                self.gone[revisions.name] = period
        elif (folder / layout.GATHERED / layout.MANIFEST).is_file():
            snapshot = read_document(folder / layout.SNAPSHOT)
            config = Config.model_validate(snapshot["config"])
            # The snapshot names its config file from where the round was made.
            config_file = Path(os.path.normpath(revisions.output / folder.name / snapshot["config_file"]))
            if config.round == revisions.name and (period := config.reference_period()):
                self.found.append(PeriodRound(folder, config, config_file, period))


def of_series(
    candidates: list[PeriodRound], config_file: Path, kind: str, named: Container[str | None]
) -> PeriodRound | None:
    """Of the rounds for one period, that which was `named`, or else has a name of this `kind`.

    One config file can serve several surveys, so it decides only between rounds with like names.
    """

    def closeness(one: PeriodRound) -> tuple[bool, ...]:
        return one.config.round in named, one.config_file == config_file, is_released(one.folder)

    candidates = [one for one in candidates if one.config.round in named or one.kind == kind]
    best = max(map(closeness, candidates), default=())
    found = [one for one in candidates if closeness(one) == best]
    if len(found) > 1:
        raise InputError(
            f"The rounds {' and '.join(one.config.round for one in found)} are all for {found[0].period}. "
            "Name the one of this series in `series.previous`, or move the others to another folder."
        )
    return next(iter(found), None)


def earlier_files(config: Config, config_file: Path) -> dict[str, Path]:
    """By their names in the round's history, the files of the rounds that its change is measured from."""
    period = config.reference_period()
    if period is None or not config.series.change:
        return {}
    rounds = PeriodRounds(config, config_file)
    kind = undated(config.round, period)
    rounds.require(kind, period.bases().values())
    files: dict[str, Path] = {}
    for indicator, base in period.bases().items():
        candidates = [one for one in rounds.found if one.period == base and one.config.round != config.round]
        if found := of_series(candidates, config_file, kind, [config.series.previous]):
            files |= {
                f"{EARLIER}{base}/{path.relative_to(found.folder)}": path for path in _parts(found, config)
            }
            if is_released(found.folder) and (found.folder / layout.PROTECTED).is_dir():
                files[f"{BASE_RECORD}{indicator}"] = found.folder / layout.PROTECTED
    return files


def earlier_folders(history: Mapping[str, Path]) -> list[Path]:
    """The folders that `open_round` reads the earlier rounds from."""
    return [path.parent for name, path in history.items() if name.endswith(f"/{layout.SNAPSHOT}")]


def _parts(earlier: PeriodRound, config: Config) -> Iterator[Path]:
    """Only what is read, so that a round never holds what the earlier one took from those before it."""
    artefacts = {
        layout.LINKED: ("linked.ids*", "linked.codes*", "linked.selected*"),
        layout.GATHERED: ("combined.estimates*",),
    }
    finals = [entry.name for entry in earlier.config.estimators if entry.method == "final"]
    for block in (block for block in earlier.config.blocks() if config.targets.keys() & block):
        artefacts[layout.transformed(block)] = ("block.data.*",)
        artefacts |= {layout.fitted(block, name): ("fitted.fits.*.prediction.*",) for name in finals}
    yield earlier.folder / layout.SNAPSHOT
    for artefact, patterns in artefacts.items():
        yield earlier.folder / artefact / layout.MANIFEST
        yield from sorted(path for pattern in patterns for path in (earlier.folder / artefact).glob(pattern))
