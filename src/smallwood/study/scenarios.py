"""The designs and sample sizes that a study covers, and the round that each sample is."""

from dataclasses import dataclass
from typing import Any

from smallwood.config import Config
from smallwood.config.estimators import METHODS
from smallwood.config.sampling import Sampling
from smallwood.storage.digests import json_digest
from smallwood.study.config import MAIN, Study

ROUND_SECTIONS = {"design", "targets", "identities", "breakdowns", "estimators"}


@dataclass(frozen=True)
class Scenario:
    """One design at one sample size."""

    design: str
    sampling: Sampling
    samples: int
    bootstrapped_samples: int
    on_curve: bool = False
    """Whether it is one of the further sample sizes of `curve`."""

    @property
    def name(self) -> str:
        """What messages call it."""
        return f"n={self.sampling.n}" if self.on_curve else self.design

    def shards(self, size: int) -> list[range]:
        """The numbers of its samples, in runs of `size`."""
        return [range(first, min(first + size, self.samples)) for first in range(0, self.samples, size)]


def scenarios(study: Study) -> list[Scenario]:
    """The main design comes first."""
    bootstrapped = min(study.bootstrap.samples or study.samples, study.samples)
    if not (study.bootstrap.replicates and bootstrapped_estimators(study)):
        bootstrapped = 0
    found = [
        Scenario(name, sampling, study.samples, bootstrapped) for name, sampling in study.designs.items()
    ]
    if study.curve:
        samples = study.curve.samples or study.samples
        for n in sorted(set(study.curve.sizes) - {study.sampling.n}):
            found.append(Scenario(MAIN, study.sampling.of_size(n), samples, 0, on_curve=True))
    return found


def round_settings(study: Study, strata: list[str]) -> dict[str, Any]:
    """The config, without input files, of a round on a sample from these strata."""
    settings = study.model_dump(mode="json", include=ROUND_SECTIONS, exclude_defaults=True)
    design = {**settings.pop("design", {}), "strata": strata}
    bootstrap = {"replicates": study.bootstrap.replicates}
    return {"round": study.study, "design": design, **settings, "bootstrap": bootstrap}


def round_config(study: Study, strata: list[str]) -> Config:
    """That round, with the classifications that its breakdowns may name."""
    return Config.model_validate({**round_settings(study, strata), "classifications": study.classifications})


def bootstrapped_estimators(study: Study) -> list[str]:
    """The names of the estimators that get replicates."""
    chosen = study.bootstrap.estimators
    return [
        entry.name
        for entry in study.estimators
        if METHODS[entry.method].bootstrapped and (chosen is None or entry.name in chosen)
    ]


def sample_seed(study: Study, sample: int) -> int:
    """The seed of the round on one sample."""
    return int(json_digest([study.seed, "round", sample])[:8], 16)
