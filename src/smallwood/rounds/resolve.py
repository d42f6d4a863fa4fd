"""From a config file to the revision that it stands for now."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import yaml

from smallwood.config import Config, load_config, parse_overrides
from smallwood.config.loading import read_settings
from smallwood.config.plain_yaml import parse_yaml
from smallwood.config.templates import filled, overridden
from smallwood.errors import InputError
from smallwood.exits import BusyError
from smallwood.rounds import locks
from smallwood.rounds.history import find_history
from smallwood.rounds.resources import shard_ends
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import Round, inputs_of, is_released, portable
from smallwood.rounds.trail import Trail
from smallwood.storage import layout
from smallwood.storage.digests import Digests
from smallwood.storage.documents import NewerFormatError

NAMING_LINES = re.compile(rb"^(?:round|output|variables):.*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Configured:
    """A config file with its overrides, and the folders that it names."""

    file: Path
    config: Config
    revisions: Revisions

    @classmethod
    def load(cls, file: str | Path, assignments: Sequence[str] = ()) -> "Configured":
        """Read the file, with the assignments of `--set`."""
        config = load_config(file, parse_overrides(assignments))
        return cls(Path(file).parent.resolve() / Path(file).name, config, Revisions.of(config))

    @classmethod
    def named_by_faulty(cls, file: str | Path, assignments: Sequence[str]) -> "Configured | None":
        """A stand-in for a config that doesn't load, if the name and the folder of its round can be told."""
        with suppress(OSError, ValueError, TypeError, yaml.YAMLError):
            try:
                written = read_settings(file)
            except InputError:
                written = dict(parse_yaml(b"".join(NAMING_LINES.findall(Path(file).read_bytes()))))
            settings = filled(overridden(written, parse_overrides(assignments)))
            naming = {key: settings[key] for key in ("round", "output") if key in settings}
            folder = Path(file).parent.resolve()
            config = Config.model_validate(naming | {"targets": {"any": {}}}, context={"folder": folder})
            stand_in = cls(folder / Path(file).name, config, Revisions.of(config))
            if stand_in.folder.parent == stand_in.revisions.output and stand_in.stored():
                return stand_in
        return None

    @property
    def folder(self) -> Path:
        """That of the latest revision."""
        return self.revisions.folder(self.revisions.latest)

    def claim(self, take_over: bool = False, shared: bool = False) -> BinaryIO:
        """Lock the round until the returned file is closed, and check that its folder is this config's."""
        self.revisions.make_control()
        message = f"The round {self.config.round} in {self.revisions.output} is already running."
        lock = (locks.shared if shared else locks.exclusive)(self.revisions.lock, message)
        self._check_folder()
        if not take_over:
            self._check_owner()
        return lock

    def stored(self) -> Round | None:
        """The latest revision as it last ran. One that is damaged is simply resolved again."""
        try:
            return Round.open(self.folder)
        except (InputError, ValueError) as error:
            if is_released(self.folder) or isinstance(error, NewerFormatError):
                raise
            return None

    def _check_folder(self) -> None:
        """A run replaces and deletes files in its folder, so that folder must be the round's alone."""
        folder = self.folder
        is_ours = any((folder / mark).exists() for mark in (layout.TRAIL, layout.WORK)) or self.stored()
        if not is_ours and (folder.is_file() or any(folder.glob("[!.]*"))):
            raise InputError(
                f"{self.file}: the results would go to {folder}, which holds other files than a round's. "
                "Set another `output` or `round`."
            )
        for key, path in inputs_of(self.config).items():
            if path.resolve().is_relative_to(folder.resolve()) and not is_released(folder):
                raise InputError(
                    f"{self.file}: {key}.path: {path} lies in the round's own folder. "
                    "Runs replace files there: move it, or set another `output`."
                )

    def _check_owner(self) -> None:
        stored = self.stored()
        if stored and stored.config_file != self.file and Trail(self.folder).done:
            raise BusyError(
                f"The round {self.config.round} in {self.revisions.output} belongs to {stored.config_file}. "
                f"Give {self.file} another `round` or `output`. If it is meant to replace that config, "
                "start it once with `smallwood run --take-over`."
            )

    def check_inputs_exist(self) -> None:
        """Name all the missing input files at once."""
        missing = {key: path for key, path in inputs_of(self.config).items() if not path.exists()}
        if missing:
            raise InputError(
                "\n".join(f"{path}: no such file ({key}.path)." for key, path in missing.items())
            )

    def is_as_released(self, digests: Digests) -> bool:
        """Whether the latest revision is released, with the present config and inputs. Code doesn't count."""
        stored = self.stored()
        if not stored or not is_released(self.folder):
            return False
        if stored.config.model_dump_json() != portable(self.config).model_dump_json():
            return False
        return all(
            digests(path) == digests(stored.inputs[key]) for key, path in inputs_of(self.config).items()
        )

    def working(self) -> Round:
        """The revision that a run would work on. After a release, `Revisions.open_next` makes its folder."""
        return Round(
            folder=self.folder,
            revision=self.revisions.latest + is_released(self.folder),
            config_file=self.file,
            config=portable(self.config),
            inputs=inputs_of(self.config),
            history=find_history(self.config, self.file, self.revisions),
            shard_ends=shard_ends(self.config, self.stored()),
        )


def round_folders(argument: str, assignments: Sequence[str] = ()) -> list[Path]:
    """The revisions that a config file stands for, oldest first, or the one folder that was named."""
    path = Path(argument)
    candidates = (
        [path.resolve()] if path.is_dir() else Configured.load(path, assignments).revisions.existing()
    )
    marks = (layout.SNAPSHOT, layout.TRAIL)
    folders = [folder for folder in candidates if any((folder / mark).exists() for mark in marks)]
    if not folders:
        raise InputError(f"{argument}: no round has run there. Name a round's config file or its folder.")
    return folders
