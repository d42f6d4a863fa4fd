"""The national round: what each job uses, and what 200 replicates would take on many cores."""

import random
import sys
from dataclasses import replace
from statistics import mean

from benchmarks.speed.clock import smallwood, usage_of
from benchmarks.speed.page import machine, shown, table
from benchmarks.speed.schedule import Step, makespan
from smallwood.rounds.freshness import needs_in
from smallwood.rounds.jobs import jobs_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.resources import LARGE_SHARD, input_megabytes, priority_of, resources_of, shard_ends
from smallwood.rounds.trail import Trail

CORES = 32
REPLICATES = 200
ORDERS = 50
# In a process of its own, as a child's peak memory starts at its parent's.
WRITE = f"""
import pathlib, sys, yaml
from benchmarks.speed.bench import confirm_queries
from smallwood.synthetic.rounds import write_national
path = write_national(pathlib.Path(sys.argv[1]), 1, {LARGE_SHARD})
config = yaml.safe_load(path.read_text())
config["targets"] = dict(list(config["targets"].items())[: int(sys.argv[2])])
path.write_text(yaml.safe_dump(config, sort_keys=False))
confirm_queries(path)
"""


def measure(bench):
    round_file = bench.folder / f"national-{bench.targets}" / "round.yaml"
    if not round_file.exists():
        usage_of(sys.executable, "-c", WRITE, round_file.parent, bench.targets)
    smallwood("run", round_file, "--cores", 2)
    return summary(round_file)


def summary(round_file):
    used = Trail(Configured.load(round_file, []).folder).done
    kinds = {}
    for name, job in used.items():
        estimator = name.split("/")[2] if job["stage"] in ("fit", "bootstrap") else None
        kinds.setdefault(f"{job['stage']} `{estimator}`" if estimator else job["stage"], []).append(job)
    rows = []
    for kind, jobs in kinds.items():
        rows.append(
            [kind, mean(job["cpu_seconds"] for job in jobs), max(job["peak_mb"] for job in jobs) / 1024]
        )
    steps = _steps(round_file, used)
    work = sum(step.seconds for step in steps.values())
    wall = mean(makespan(steps, CORES, random.Random(seed)) for seed in range(ORDERS))
    targets = sum(job["stage"] == "transform" for job in used.values())
    return (
        f"{table(['job', 's', 'peak GB'], rows)}\n\n"
        f"{machine()}. Targets that were run: {targets}. With {REPLICATES} replicates they would take "
        f"{shown(work / 3600)} CPU hours, or {shown(wall / 60)} minutes on {CORES} cores, "
        f"which are then {work / wall / CORES:.0%} in use."
    )


def _steps(round_file, measured):
    configured = Configured.load(round_file, [f"bootstrap.replicates={REPLICATES}"])
    # A fresh round has none of the measured one's shard ends.
    round_ = replace(configured.working(), shard_ends=shard_ends(configured.config, None))
    jobs = jobs_of(round_)
    megabytes = input_megabytes(round_.inputs.values())
    steps = {}
    for name, job in jobs.items():
        used = measured[f"{name.rpartition('/')[0]}/1-{LARGE_SHARD}" if job.replicates else name]
        needs = [needed for needed in needs_in(used) if needed in jobs]
        if job.stage == "combine":  # of more shards than were measured
            needs = [other for other in steps if jobs[other].targets == job.targets]
        seconds = used["cpu_seconds"]
        steps[name] = Step(
            seconds, resources_of(job, jobs, megabytes, CORES).threads, priority_of(job), needs
        )
    return steps
