"""A study's output folder. Light enough for the workflow to import.

The name of each intermediate file ends in a digest of all that it depends on. So a stale one is never
read, and more samples or sample sizes leave the finished shards alone.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from smallwood.storage.atomic import discard_partials, remove
from smallwood.storage.digests import json_digest
from smallwood.storage.documents import read_document, write_document
from smallwood.storage.layout import file_name
from smallwood.study.config import SOURCE_SECTIONS, Study
from smallwood.study.scenarios import Scenario, bootstrapped_estimators, round_settings, scenarios

SETTINGS = "study.json"
SUMMARISED = "summarised.json"
REPORT = "report.html"
LOCK = ".study.lock"
POPULATION = "population"
REFUSAL = "refusal.txt"
"""Where a job leaves the message of an `InputError`."""
KEY_LENGTH = 16
"""Hexadecimal digits of a digest, too many for two versions of a file to share by chance."""


@dataclass(frozen=True)
class Shard:
    """The samples that one job draws."""

    scenario: Scenario
    samples: range

    @property
    def name(self) -> str:
        """Its path under samples/, without the digest."""
        scenario = self.scenario
        folder = (
            f"curve/{scenario.sampling.n}" if scenario.on_curve else f"designs/{file_name(scenario.design)}"
        )
        return f"{folder}/{self.samples.start:06d}"


@dataclass(frozen=True)
class StudyFolder:
    """The names of the files that a study with these settings and sources has."""

    path: Path
    study: Study
    sources: str
    """A digest of the code, the libraries and the input files."""

    @classmethod
    def open(cls, path: Path) -> "StudyFolder":
        """The study that `save` left in this folder."""
        stored = read_document(path / SETTINGS)
        return cls(path, Study.model_validate(stored["study"]), stored["sources"])

    def save(self) -> None:
        """Store the settings for the jobs to read."""
        write_document(
            self.path / SETTINGS, {"study": self.study.model_dump(mode="json"), "sources": self.sources}
        )

    @cached_property
    def shards(self) -> dict[str, Shard]:
        """All shards by name."""
        size = self.study.shard_size
        found = (Shard(each, samples) for each in scenarios(self.study) for samples in each.shards(size))
        return {shard.name: shard for shard in found}

    @property
    def tables(self) -> dict[str, str]:
        """The file of each table of results."""
        names = ["summary", "domains", "designs"]
        if self.study.burden:
            names += ["burden", "burden_domains"]
        return {name: f"{name}.parquet" for name in names}

    @cached_property
    def stamp(self) -> str:
        """The file which says that the stored population is that of these settings."""
        return f"prepared.{self._key(self.study.model_dump_json())}"

    def shard_file(self, shard: Shard) -> str:
        """The path of a shard's estimates."""
        study = self.study
        scenario = shard.scenario
        settings = round_settings(study, scenario.sampling.strata)
        bootstrapped = [sample for sample in shard.samples if sample < scenario.bootstrapped_samples]
        bootstrap = [settings.pop("bootstrap"), bootstrapped_estimators(study), bootstrapped]
        inputs = study.model_dump_json(include={"population", "seed", *SOURCE_SECTIONS})
        # As text, so that the order of targets and breakdowns counts: it numbers the cells.
        parts = [inputs, scenario.sampling.model_dump_json(), repr(settings), bootstrapped and bootstrap]
        return f"samples/{shard.name}.{self._key([*parts, shard.samples.stop])}.parquet"

    def make_way(self, name: str) -> Path:
        """Delete the outdated versions of an intermediate file, and return its path."""
        path = self.path / name
        stem, _, *ending = path.name.split(".")
        for outdated in path.parent.glob(".".join([stem, "?" * KEY_LENGTH, *ending])):
            remove(outdated)
        discard_partials(path)
        return path

    def _key(self, settings: Any) -> str:
        return json_digest([self.sources, settings])[:KEY_LENGTH]


def folder_of(study: Study) -> Path:
    """The study's output folder."""
    return Path(study.output, study.study)


def result_settings(study: Study) -> dict[str, Any]:
    """The settings that the results depend on."""
    return study.model_dump(mode="json", exclude={"output", "shard_size"})
