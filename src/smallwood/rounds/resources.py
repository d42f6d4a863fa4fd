"""Threads, memory, time and priority for each job, scaled to the size of the inputs."""

import os
from dataclasses import dataclass
from math import ceil

from smallwood.config.estimators import MAX_REPLICATES, METHODS
from smallwood.numerics.threads import MOST_COLUMNS_AT_ONCE
from smallwood.rounds.plan import Job, Plan
from smallwood.rounds.sizes import LARGE_MB

ALONE = ("validate", "link", "protect")
"""Stages that work on long columns while the other cores have nothing to do."""
MOST_FOR_A_FOREST = 8
FOREST_REPLICATE = 10
"""About as many replicates of a linear model take as long as one of a forest."""
CLUSTER_CORES = 32
"""What a round takes itself to have where its jobs are sent elsewhere."""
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


def resources_of(job: Job, plan: Plan, megabytes: float, cores: int) -> Resources:
    threads = _threads(job, plan, cores) if megabytes >= LARGE_MB else 1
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


def _threads(job: Job, plan: Plan, cores: int) -> int:
    if job.stage in ALONE:
        return MOST_COLUMNS_AT_ONCE
    if not _fits_forest(job):
        return 1
    # Only cores that no other fit needs. A job that waited for several would lose each to a shard.
    fits = [other for other in plan.values() if other.stage == "fit"]
    return min(1 + max(cores - len(fits), 0) // sum(map(_fits_forest, fits)), MOST_FOR_A_FOREST)


def _fits_forest(job: Job) -> bool:
    return job.stage == "fit" and job.estimator is not None and METHODS[job.estimator.method].grows_forest
