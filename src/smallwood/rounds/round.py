"""One revision of a round, with everything resolved that its jobs need to know."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smallwood.config import Config
from smallwood.config.estimators import EstimatorEntry
from smallwood.storage import layout
from smallwood.storage.atomic import copy, remove, replacing
from smallwood.storage.documents import read_document, write_document


@dataclass(frozen=True)
class History:
    """What a round takes from earlier ones."""

    previous: str | None = None
    """The round or revision that it is compared with."""
    files: dict[str, Path] = field(default_factory=dict)
    """The figures of that one, and what each released revision has published."""
    pinned: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The specifications to keep, by estimator and target."""

    def starting_with(self, prefix: str | tuple[str, ...]) -> dict[str, Path]:
        """Some of the files, by name."""
        return {name: path for name, path in self.files.items() if name.startswith(prefix)}


@dataclass(frozen=True)
class Round:
    """One revision. Its jobs read it from `round.json`."""

    folder: Path
    revision: int
    config_file: Path
    config: Config
    """With bare file names for paths, so that moving a project changes nothing."""
    inputs: dict[str, Path]
    """By config key."""
    history: History
    shard_ends: list[int]

    @property
    def previous(self) -> str | None:
        """The name of the round or revision that this one is compared with."""
        return self.history.previous

    @classmethod
    def open(cls, folder: Path) -> "Round":
        """The round as it last ran. A released one has its own copies for inputs."""
        stored = read_document(folder / layout.SNAPSHOT)
        files = {name: folder / layout.HISTORY / name for name in stored["history"]}
        return cls(
            folder=folder,
            revision=stored["revision"],
            config_file=Path(os.path.normpath(folder / stored["config_file"])),
            config=Config.model_validate(stored["config"]),
            inputs=stored_inputs(folder, stored),
            history=History(stored["previous"], files, stored["pinned"]),
            shard_ends=stored["shard_ends"],
        )

    def save(self) -> None:
        """Fix the round on disk, so that no edit of the config or of an earlier round reaches its jobs."""
        if not self.history.files:
            remove(self.folder / layout.HISTORY)
        else:
            with replacing(self.folder / layout.HISTORY) as partial:
                for name, source in self.history.files.items():
                    copy(source, partial / name)
        write_document(self.folder / layout.SNAPSHOT, self.snapshot())

    def snapshot(self) -> dict[str, Any]:
        """The content of `round.json`, with paths relative to the folder."""
        return {
            "revision": self.revision,
            "config_file": os.path.relpath(self.config_file, self.folder),
            "config": self.config.model_dump(mode="json"),
            "inputs": {key: os.path.relpath(path, self.folder) for key, path in self.inputs.items()},
            "previous": self.history.previous,
            "history": list(self.history.files),
            "pinned": self.history.pinned,
            "shard_ends": self.shard_ends,
        }

    def entry_for(self, entry: EstimatorEntry, targets: list[str]) -> EstimatorEntry:
        """The estimator as it runs on these targets. A specification in the config wins over a pinned one."""
        given = entry.options.get("specification") or {}
        if entry.method != "final" or not isinstance(given, dict):
            return entry
        known = {**self.history.pinned.get(entry.name, {}), **given}
        own = {target: known[target] for target in targets if target in known}
        options = {key: value for key, value in entry.model_dump().items() if key != "specification"}
        return EstimatorEntry.model_validate(options | ({"specification": own} if own else {}))


def stored_inputs(folder: Path, snapshot: Mapping[str, Any]) -> dict[str, Path]:
    """The paths of a stored round's inputs, by config key."""
    if is_released(folder):
        return {
            key: folder / layout.input_copy(key, Path(path).name) for key, path in snapshot["inputs"].items()
        }
    return {key: Path(os.path.normpath(folder / path)) for key, path in snapshot["inputs"].items()}


def is_released(folder: Path) -> bool:
    """Whether the folder is sealed."""
    return (folder / layout.RELEASE).is_dir()


def inputs_of(config: Config) -> dict[str, Path]:
    """The paths of the input files, by config key."""
    return {key: Path(path) for key, path in config.input_files().items()}


def with_paths(config: Config, paths: Mapping[str, object], output: str = "results") -> Config:
    """A copy of the config whose input files, given by config key, lie at `paths`."""
    moved = config.model_copy(deep=True, update={"output": output})
    for key, file in moved.all_files().items():
        # The copy's own sections are set in place, as a key such as `registers.vat.2018` can't be split.
        object.__setattr__(file, "path", str(paths[key]))
    return moved


def portable(config: Config) -> Config:
    """The config with bare file names for paths."""
    return with_paths(config, {key: path.name for key, path in inputs_of(config).items()})
