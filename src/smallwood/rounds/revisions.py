"""The folders of one round: `<round>`, and after each release `<round>.r2`, `<round>.r3` and so on."""

import re
from dataclasses import dataclass
from pathlib import Path

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.rounds.round import is_released
from smallwood.storage import layout
from smallwood.storage.atomic import copy, discard_partials, replacing

RESERVED = re.compile(r"\.r\d+$|\.status\.json$")
NOT_INHERITED = {layout.RELEASE, layout.PUBLISH, layout.ESTIMATES, layout.REPORT, layout.STATUS}


@dataclass(frozen=True)
class Revisions:
    output: Path
    name: str

    @classmethod
    def of(cls, config: Config) -> "Revisions":
        if ending := RESERVED.search(config.round):
            raise InputError(
                f"round: {config.round!r} ends in `{ending[0]}`, which marks a revision or a status file. "
                "Choose another name."
            )
        return cls(Path(config.output), config.round)

    def folder(self, revision: int) -> Path:
        return self.output / (self.name if revision == 1 else f"{self.name}.r{revision}")

    def existing(self) -> list[Path]:
        return [folder for folder in map(self.folder, range(1, self.latest + 1)) if folder.is_dir()]

    @property
    def latest(self) -> int:
        later = re.compile(re.escape(self.name) + r"\.r(\d+)")
        matches = [later.fullmatch(path.name) for path in self.output.glob("*.r*")]
        return max((int(match[1]) for match in matches if match), default=1)

    def released(self) -> list[Path]:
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
        return self.control / f"{self.name}.lock"

    @property
    def digest_cache(self) -> Path:
        return self.control / f"{self.name}.digests.json"

    @property
    def status(self) -> Path:
        return self.output / f"{self.name}.status.json"

    def open_next(self) -> None:
        """Start a revision with the released one's trail and stages, so that only what changes is rerun."""
        released, new = self.folder(self.latest), self.folder(self.latest + 1)
        discard_partials(new)
        with replacing(new) as partial:
            for path in released.iterdir():
                if path.name not in NOT_INHERITED and not path.name.startswith("."):
                    copy(path, partial / path.name)
