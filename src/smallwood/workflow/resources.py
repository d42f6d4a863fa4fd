"""Threads, memory and time for each job, scaled to the size of the inputs."""

import os
from dataclasses import dataclass
from math import ceil

from smallwood.estimators import METHODS
from smallwood.storage.digests import files_in
from smallwood.workflow.plan import Job
from smallwood.workflow.rounds import Round

TEXT_ENDINGS = {".csv", ".tsv", ".txt"}
PACKING = 3  # other formats are taken to be this much smaller than text
LARGE_MB = 100
BASE_MB, BASE_MINUTES = 1000, 10
MB_PER_INPUT_MB = 4
MINUTES_PER_INPUT_GB = {"fit": 60, "protect": 60}
MINUTES_PER_INPUT_GB_ELSEWHERE = 15
MINUTES_PER_INPUT_GB_AND_REPLICATE = 5


@dataclass(frozen=True)
class Resources:
    threads: int
    mem_mb: int
    minutes: int


def machine_megabytes() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 10**6


def input_megabytes(round_: Round) -> float:
    files = [file for path in round_.inputs.values() for file in files_in(path)]
    return sum(f.stat().st_size * (1 if f.suffix.lower() in TEXT_ENDINGS else PACKING) for f in files) / 1e6


def resources_of(job: Job, megabytes: float) -> Resources:
    # Shards and quick fits use the cores best side by side. The jobs that all others wait for get threads.
    model_fit = job.stage == "fit" and job.estimator and METHODS[job.estimator.method].bootstrapped
    threads = 4 if megabytes >= LARGE_MB and (model_fit or job.stage in ("validate", "link")) else 1
    pace = MINUTES_PER_INPUT_GB.get(job.stage, MINUTES_PER_INPUT_GB_ELSEWHERE)
    pace += MINUTES_PER_INPUT_GB_AND_REPLICATE * len(job.replicates)
    minutes = (BASE_MINUTES + pace * megabytes / 1000) * max(1, len(job.targets))
    return Resources(threads, ceil(BASE_MB + MB_PER_INPUT_MB * megabytes), ceil(minutes))
