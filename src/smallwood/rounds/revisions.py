"""The folders of one round: `<round>`, and after each release `<round>.r2`, `<round>.r3` and so on."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.rounds.round import is_released
from smallwood.storage import layout
from smallwood.storage.atomic import copy, discard_partials, replacing
from smallwood.storage.documents import read_document

REGISTER = ".releases"
ENTRY = "entry.json"
RESERVED = re.compile(r"\.r\d+$|\.status\.json$")
NOT_INHERITED = {layout.RELEASE, layout.PUBLISH, layout.ESTIMATES, layout.UNITS, layout.REPORT, layout.STATUS}


@dataclass(frozen=True)
class Revisions:
    """The folders, lock and status file of the round `name` under `output`."""

    output: Path
    name: str

    @classmethod
    def of(cls, config: Config) -> "Revisions":
        """Refuses a name that could be taken for a revision or a status file."""
        if ending := RESERVED.search(config.round):
            raise InputError(
                f"round: {config.round!r} ends in `{ending[0]}`, which marks a revision or a status file. "
                "Choose another name."
            )
        return cls(Path(config.output), config.round)

    def folder(self, revision: int) -> Path:
        """The folder of a revision, counted from 1."""
        return self.output / (self.name if revision == 1 else f"{self.name}.r{revision}")

    def existing(self) -> list[Path]:
        """The folders that are there, oldest first."""
        return [folder for folder in map(self.folder, range(1, self.latest + 1)) if folder.is_dir()]

    @property
    def latest(self) -> int:
        """The number of the newest revision."""
        later = re.compile(re.escape(self.name) + r"\.r(\d+)")
        matches = [later.fullmatch(path.name) for path in self.output.glob("*.r*")]
        present = max((int(match[1]) for match in matches if match), default=1)
        # A release whose folder has gone to an archive is not made again under the same name.
        noted = self._noted_release()
        return noted + 1 if noted >= present and not is_released(self.folder(noted)) else present

    @property
    def last_released(self) -> int:
        """The number of the last release, wherever its folder is now, or 0."""
        present = [number for number in range(1, self.latest + 1) if is_released(self.folder(number))]
        return max([*present, self._noted_release(), self.latest - 1])

    def _noted_release(self) -> int:
        numbers = [0]
        with suppress(InputError, OSError):
            numbers.append(read_document(self.entry / ENTRY)["revision"])
        with suppress(InputError, OSError, KeyError):
            status = read_document(self.status)
            numbers.append(status["revision"] - (not status["released"]))
        return max(numbers)

    @property
    def entry(self) -> Path:
        """The round's folder in the register of releases."""
        return self.output / REGISTER / self.name

    def released(self) -> list[Path]:
        """The released folders that are there, oldest first."""
        return [folder for folder in self.existing() if is_released(folder)]

    def authoritative(self) -> Path:
        """The last released revision, or else the working one."""
        return [self.folder(self.latest), *self.released()][-1]

    @property
    def control(self) -> Path:
        """The folder for what belongs to no one revision: locks, remembered hashes, Snakemake's own log."""
        return self.output / ".smallwood"

    def make_control(self) -> Path:
        """Make that folder, and the output folder above it."""
        try:
            self.control.mkdir(parents=True, exist_ok=True)
        except (NotADirectoryError, FileExistsError, PermissionError) as error:
            raise InputError(f"output: cannot make {error.filename}: {error.strerror}.") from None
        return self.control

    @property
    def log(self) -> Path:
        """Snakemake's messages in the last `smallwood run`."""
        return self.control / f"{self.name}.log"

    @property
    def lock(self) -> Path:
        """The file that a run or a release locks."""
        return self.control / f"{self.name}.lock"

    @property
    def digest_cache(self) -> Path:
        """The hashes of files that need not be read again."""
        return self.control / f"{self.name}.digests.json"

    @property
    def status(self) -> Path:
        """The status file of the latest run."""
        return self.output / f"{self.name}.status.json"

    def open_next(self) -> None:
        """Start a revision with the released one's trail and stages, so that only what changes is rerun."""
        released = self.folder(self.latest)
        new = self.folder(self.latest + 1)
        discard_partials(new)
        with replacing(new) as partial:
            for path in released.iterdir():
                if path.name not in NOT_INHERITED and not path.name.startswith("."):
                    copy(path, partial / path.name)
