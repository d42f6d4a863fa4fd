"""The rounds of a series by period, and the files that a round takes from the earlier ones."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from smallwood.config import Config
from smallwood.config.period import Period
from smallwood.errors import InputError
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import is_released
from smallwood.storage import layout
from smallwood.storage.documents import read_document

EARLIER = "earlier/"
"""Among a round's history, `earlier/<period>/` holds the parts of that period's round, laid out as it was."""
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
        """Its name without the digits, which the rounds of one series share."""
        return without_digits(self.config.round)


def without_digits(name: str) -> str:
    """What `retail-2018q1` and `retail-2017q4` have in common."""
    return re.sub(r"\d+", "#", name)


def period_rounds(output: Path) -> Iterator[PeriodRound]:
    """All those in an output folder."""
    names = {re.sub(r"\.r\d+$", "", path.parent.name) for path in output.glob(f"[!.]*/{layout.SNAPSHOT}")}
    for name in sorted(names):
        folder = Revisions(output, name).authoritative()
        if not (folder / layout.GATHERED / layout.MANIFEST).is_file():
            continue
        snapshot = read_document(folder / layout.SNAPSHOT)
        config = Config.model_validate(snapshot["config"])
        if config.round == name and (period := config.reference_period()):
            yield PeriodRound(
                folder, config, Path(os.path.normpath(folder / snapshot["config_file"])), period
            )


def of_series(
    candidates: list[PeriodRound], config_file: Path, name: str, named: str | None
) -> PeriodRound | None:
    """Of the rounds for one period, that which belongs with the round `name` of `config_file`.

    It is the one that was `named`, or else has the same config file, or else a like name. A release wins.
    """

    def closeness(one: PeriodRound) -> tuple[bool, ...]:
        same = (one.config.round == named, one.config_file == config_file, one.kind == without_digits(name))
        return (*same, any(same) and is_released(one.folder))

    best = max(map(closeness, candidates), default=())
    found = [one for one in candidates if any(best) and closeness(one) == best]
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
    rounds = list(period_rounds(Path(config.output)))
    files: dict[str, Path] = {}
    for indicator, base in period.bases().items():
        candidates = [one for one in rounds if one.period == base and one.config.round != config.round]
        if found := of_series(candidates, config_file, config.round, config.series.previous):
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
    artefacts = {layout.LINKED: ("linked.ids*", "linked.codes*"), layout.GATHERED: ("combined.estimates*",)}
    finals = [entry.name for entry in earlier.config.estimators if entry.method == "final"]
    for block in (block for block in earlier.config.blocks() if config.targets.keys() & block):
        artefacts[layout.transformed(block)] = ("block.data.*",)
        artefacts |= {layout.fitted(block, name): ("fitted.fits.*.prediction.*",) for name in finals}
    yield earlier.folder / layout.SNAPSHOT
    for artefact, patterns in artefacts.items():
        yield earlier.folder / artefact / layout.MANIFEST
        yield from sorted(path for pattern in patterns for path in (earlier.folder / artefact).glob(pattern))
