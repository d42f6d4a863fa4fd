"""The national round: what each job uses, and what 200 replicates would take on many cores."""

import random
import re
import sys
from dataclasses import replace
from statistics import mean

from benchmarks.speed.clock import smallwood, usage_of
from benchmarks.speed.page import machine, shown, table
from benchmarks.speed.schedule import Step, makespan
from smallwood.rounds.freshness import needs_in
from smallwood.rounds.jobs import jobs_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.resources import input_megabytes, priority_of, resources_of, shard_ends
from smallwood.rounds.trail import Trail
from smallwood.stages.refits import GROUP

CORES = 32
REPLICATES = 200
ORDERS = 50
# In a process of its own, as a child's peak memory starts at its parent's. The first replicate also builds
# the caches, so one whole group follows it.
WRITE = f"""
import pathlib, sys, yaml
from benchmarks.speed.bench import confirm_queries
from smallwood.synthetic.rounds import write_national
path = write_national(pathlib.Path(sys.argv[1]), 1, {GROUP + 1})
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
    used = _used(Configured.load(round_file, []).folder)
    kinds = {}
    for name, job in used.items():
        estimator = name.split("/")[2] if job["stage"] in ("fit", "bootstrap") else None
        kinds.setdefault(f"{job['stage']} `{estimator}`" if estimator else job["stage"], []).append(job)
    rows = []
    for kind, jobs in kinds.items():
        seconds, replicate = (mean(job[key] for job in jobs) for key in ("seconds", "replicate"))
        rows.append([kind, seconds, replicate or None, max(job["megabytes"] for job in jobs) / 1024])
    steps = _steps(round_file, used)
    work = sum(step.seconds for step in steps.values())
    wall = mean(makespan(steps, CORES, random.Random(seed)) for seed in range(ORDERS))
    targets = sum(job["stage"] == "transform" for job in used.values())
    return (
        f"{table(['job', 's', 's a replicate', 'peak GB'], rows)}\n\n"
        f"{machine()}. Targets that were run: {targets}. With {REPLICATES} replicates they would take "
        f"{shown(work / 3600)} CPU hours, or {shown(wall / 60)} minutes on {CORES} cores."
    )


def _used(folder):
    """Each job's CPU time and peak memory. A shard's time leaves out its replicates."""
    used = {}
    for name, record in Trail(folder).done.items():
        clocks = []
        if record["stage"] == "bootstrap":
            clocks = re.findall(r"done after ([\d.]+) CPU", (folder / f"{name}.log").read_text())
        replicate = (float(clocks[-1]) - float(clocks[0])) / (len(clocks) - 1) if clocks else 0.0
        seconds = record["cpu_seconds"] - replicate * len(clocks)
        job = {"seconds": seconds, "replicate": replicate, "megabytes": record["peak_mb"]}
        used[name] = job | {"stage": record["stage"], "needs": needs_in(record)}
    return used


def _steps(round_file, measured):
    configured = Configured.load(round_file, [f"bootstrap.replicates={REPLICATES}"])
    # A fresh round has none of the measured one's shard ends.
    round_ = replace(configured.working(), shard_ends=shard_ends(configured.config, None))
    jobs = jobs_of(round_)
    megabytes = input_megabytes(round_.inputs.values())
    steps = {}
    for name, job in jobs.items():
        used = measured[f"{name.rpartition('/')[0]}/1-{GROUP + 1}" if job.replicates else name]
        needs = [needed for needed in used["needs"] if needed in jobs]
        if job.stage == "combine":  # of more shards than were measured
            needs = [other for other in steps if jobs[other].targets == job.targets]
        seconds = used["seconds"] + len(job.replicates) * used["replicate"]
        steps[name] = Step(
            seconds, resources_of(job, jobs, megabytes, CORES).threads, priority_of(job), needs
        )
    return steps
