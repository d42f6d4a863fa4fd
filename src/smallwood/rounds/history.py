"""Find what a round takes from the earlier rounds of its series, and from its own released revisions."""

import os
import re
from pathlib import Path
from typing import Any

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.rounds.periods import earlier_files
from smallwood.rounds.register import released_records
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import History
from smallwood.rounds.specifications import PREVIOUS_SPECIFICATIONS, read_specifications
from smallwood.storage import layout
from smallwood.storage.documents import read_document

PREVIOUS_ESTIMATES = "previous_estimates.parquet"


def find_history(config: Config, config_file: Path, revisions: Revisions) -> History:
    """What a run of this config takes from the rounds that are there now."""
    files = released_records(config, config_file, revisions)
    files |= earlier_files(config, config_file)
    previous = _previous(config, config_file, revisions)
    if previous:
        files[PREVIOUS_ESTIMATES] = previous / layout.ESTIMATES
        files[PREVIOUS_SPECIFICATIONS] = previous / layout.SPECIFICATIONS
    return History(previous.name if previous else None, files, _pinned(config, revisions))


def _previous(config: Config, config_file: Path, revisions: Revisions) -> Path | None:
    if config.series.previous and config.series.previous != revisions.name:
        return _named(config.series.previous, "series.previous", revisions.output)
    if released := revisions.released():
        return released[-1]
    names = [path.parent.name for path in revisions.output.glob(f"*/{layout.SNAPSHOT}")]
    earlier = [name for name in names if _natural(name) < _natural(revisions.name)]
    for name in sorted(earlier, key=_natural, reverse=True):
        folder = Revisions(revisions.output, name).authoritative()
        if _is_finished(folder):
            snapshot = read_document(folder / layout.SNAPSHOT)
            if snapshot["config"]["round"] == name and snapshot["config_file"] == os.path.relpath(
                config_file, folder
            ):
                return folder
    return None


def _pinned(config: Config, revisions: Revisions) -> dict[str, dict[str, Any]]:
    name = config.series.pin
    if not name or (name == revisions.name and not revisions.released()):
        return {}
    chosen = read_specifications(_named(name, "series.pin", revisions.output) / layout.SPECIFICATIONS)
    finals = [entry.name for entry in config.estimators if entry.method == "final"]
    if missing := [estimator for estimator in finals if estimator not in chosen]:
        raise InputError(
            f"series.pin: the round {name} did not run `{missing[0]}`, so there is nothing to pin."
        )
    return {
        estimator: {target: choice["specification"] for target, choice in chosen[estimator].items()}
        for estimator in finals
    }


def _named(name: str, key: str, output: Path) -> Path:
    folder = Revisions(output, name).authoritative()
    if not _is_finished(folder):
        raise InputError(f"{key}: {folder} holds no finished round. Run that round first.")
    return folder


def _is_finished(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (layout.ESTIMATES, layout.SPECIFICATIONS))


def _natural(name: str) -> list[tuple[str, int]]:
    """The order in which 2018m9 comes before 2018m10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]
