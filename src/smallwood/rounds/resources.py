"""Shards, threads, memory, time and priorities, scaled to the size of the inputs."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from smallwood.config import Config
from smallwood.config.estimators import MAX_REPLICATES, METHODS
from smallwood.rounds.jobs import Job, Jobs
from smallwood.rounds.round import Round, inputs_of
from smallwood.storage.digests import files_in

TEXT_ENDINGS = {".csv", ".tsv", ".txt"}
PACKING = 3  # other formats are taken to be this much smaller than text
SMALL_MB = 10
LARGE_MB = 100
SMALL_SHARD = 200
MEDIUM_SHARD = 50
"""Quick replicates must outweigh the start of their job."""
LARGE_SHARD = 20
"""Slow ones must spread evenly over the cores. Each shard is one group of refits that share their trees."""
ALONE = ("validate", "link", "protect")
"""Stages that work on long columns while the other cores have nothing to do."""
MOST_FOR_A_FOREST = 8
FOREST_REPLICATE = 10
"""About as many replicates of a linear model take as long as one of a forest."""
CLUSTER_CORES = 32
"""What a round takes itself to have where its jobs are sent elsewhere."""
BASE_MB = 1000
BASE_MINUTES = 10
MB_PER_INPUT_MB = 4
MINUTES_PER_INPUT_GB = {"fit": 60, "protect": 60}
MINUTES_PER_INPUT_GB_ELSEWHERE = 15
MINUTES_PER_INPUT_GB_AND_REPLICATE = 5


@dataclass(frozen=True)
class Resources:
    """What a job asks the scheduler for."""

    threads: int
    mem_mb: int
    minutes: int


def input_megabytes(paths: Iterable[Path]) -> float:
    """The size that the files would have as text."""
    files = [file for path in paths for file in files_in(path)]
    return sum(f.stat().st_size * (1 if f.suffix.lower() in TEXT_ENDINGS else PACKING) for f in files) / 1e6


def shard_ends(config: Config, earlier: Round | None) -> list[int]:
    """The last replicate of each shard. Earlier ends stay, so that only added replicates are computed."""
    replicates = config.bootstrap.replicates
    given = config.bootstrap.shard_size
    ends = set(earlier.shard_ends if earlier and earlier.config.bootstrap.shard_size == given else [])
    megabytes = input_megabytes(inputs_of(config).values())
    usual = SMALL_SHARD if megabytes < SMALL_MB else MEDIUM_SHARD if megabytes < LARGE_MB else LARGE_SHARD
    ends.update(range(0, replicates, given or usual))
    return sorted(end for end in {*ends, replicates} if 0 < end <= replicates)


def machine_megabytes() -> int:
    """The physical memory."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 10**6


def resources_of(job: Job, jobs: Jobs, megabytes: float, cores: int) -> Resources:
    """What a job needs in a round with inputs of this size."""
    threads = _threads(job, jobs, cores) if megabytes >= LARGE_MB else 1
    pace = MINUTES_PER_INPUT_GB.get(job.stage, MINUTES_PER_INPUT_GB_ELSEWHERE)
    pace += MINUTES_PER_INPUT_GB_AND_REPLICATE * len(job.replicates)
    targets = max(1, len(job.targets))
    minutes = (BASE_MINUTES + pace * megabytes / 1000) * targets
    return Resources(threads, ceil(BASE_MB + MB_PER_INPUT_MB * megabytes * targets), ceil(minutes))


def priority_of(job: Job) -> int:
    """Jobs that much work waits for go first. Short shards go last, and even out the cores."""
    before_shards = FOREST_REPLICATE * MAX_REPLICATES + 1
    if job.estimator is None:
        return before_shards + 4
    method = METHODS[job.estimator.method]
    if job.stage == "fit":
        return before_shards + 2 * method.bootstrapped + method.grows_forest
    return len(job.replicates) * (FOREST_REPLICATE if method.grows_forest else 1)


def expected_seconds(job: Job, megabytes: float) -> float:
    """A rough cost, from the timings in docs/speed.md. The progress bar needs only the proportions."""
    forest = job.estimator is not None and METHODS[job.estimator.method].grows_forest
    if job.stage == "bootstrap":
        pace = len(job.replicates) * (0.012 if forest else 0.002)
    else:
        pace = 0.15 if forest else 0.02
    return (4 if job.stage == "validate" else 0.5) + pace * megabytes * max(1, len(job.targets))


def _threads(job: Job, jobs: Jobs, cores: int) -> int:
    if job.stage in ALONE:
        from smallwood.numerics.threads import MOST_COLUMNS_AT_ONCE  # small rounds are spared Arrow

        return MOST_COLUMNS_AT_ONCE
    if not _fits_forest(job):
        return 1
    # Only cores that no other fit needs. A job that waited for several would lose each to a shard.
    fits = [other for other in jobs.values() if other.stage == "fit"]
    return min(1 + max(cores - len(fits), 0) // sum(map(_fits_forest, fits)), MOST_FOR_A_FOREST)


def _fits_forest(job: Job) -> bool:
    return job.stage == "fit" and job.estimator is not None and METHODS[job.estimator.method].grows_forest
