"""The national round: each job's growth from a tenth of the size, and 200 replicates on 32 cores."""

import random
from dataclasses import replace
from statistics import mean

from benchmarks.speed.national_round import FEW, MORE, whole_round, with_more_replicates
from benchmarks.speed.page import machine, shown, table
from benchmarks.speed.schedule import Step, critical_path, makespan
from smallwood.rounds.jobs import COMPILE, jobs_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.resources import input_megabytes, priority_of, resources_of, shard_ends
from smallwood.storage import layout

CORES, REPLICATES, ORDERS = [8, 32, 64], 200, 50


def measure(bench):
    folders = {scale: bench.folder / f"national-{scale}" for scale in (0.1, 1)}
    tenth, full = (whole_round(folder, scale) for scale, folder in folders.items())
    more = with_more_replicates(folders[1])
    plans = {cores: _steps(folders[1] / "round.yaml", full, cores) for cores in CORES}
    header = ["cores", "CPU hours", "minutes", "in the worst order", "cores in use", "in the worst order"]
    schedules = table(header, [[str(cores), *_schedule(steps, cores)] for cores, steps in plans.items()])
    length, names = critical_path(plans[32])
    chain = ", ".join(f"{_kind(name)} {shown(plans[32][name].wall)} s" for name in names)
    path = f"The critical path takes {shown(length / 60)} minutes: {chain}."
    return "\n\n".join([_growth(tenth, full), f"{machine()}.", _memory(full, more), schedules, path])


def _kind(name):
    """A job's name without its target: `fit/turnover/final` is a `fit final`."""
    stage, _, *rest = name.split("/")
    return "publish" if name == layout.PUBLISHED else " ".join([stage, *rest[:1]])


def _growth(tenth, full):
    def row(label, chosen, key, summary):
        both = [[job for name, job in jobs.items() if chosen(_kind(name))] for jobs in (tenth, full)]
        small, large = (summary(job[key] for job in jobs) for jobs in both)
        memory = [max(job["megabytes"] for job in jobs) / 1024 if key == "seconds" else "" for jobs in both]
        return [label, small, large, f"{large / small:.1f}", *memory]

    stages = ["validate", "link", "transform", "fit", "bootstrap", "combine", "gather", "protect", "publish"]
    rows = []
    for stage in [*stages, "report"]:
        kinds = sorted({_kind(name) for name in full if _kind(name).split()[0] == stage})
        parts = {"seconds": ", start of a shard", "replicate": ", one replicate"}
        for key, part in parts.items() if stage == "bootstrap" else [("seconds", "")]:
            rows.append(row(f"**{stage}{part}**", kinds.__contains__, key, sum))
            rows += [row(f"`{kind.split()[1]}`", kind.__eq__, key, mean) for kind in kinds if " " in kind]
    return table(["stage or job", "a tenth, s", "full, s", "growth", "a tenth, GB", "full, GB"], rows)


def _memory(few, more):
    added = [name for name in more if name not in few]
    pairs = {_kind(name): (few[f"{name.rpartition('/')[0]}/1-{FEW}"], more[name]) for name in sorted(added)}
    combine = f"combine/{added[0].split('/')[1]}"
    pairs["combine"] = few[combine], more[combine]
    rows = [[kind, *(f"{job['megabytes'] / 1024:.2f}" for job in jobs)] for kind, jobs in pairs.items()]
    return table(["first target, full size", f"GB with {FEW} replicates", f"with {MORE - FEW} more"], rows)


def _steps(round_file, measured, cores):
    configured = Configured.load(round_file, [f"bootstrap.replicates={REPLICATES}"])
    # A fresh round has none of the measured one's shard ends.
    round_ = replace(configured.working(), shard_ends=shard_ends(configured.config, None))
    plan, megabytes, steps = jobs_of(round_), input_megabytes(round_.inputs.values()), {}
    for name, job in {COMPILE.name: COMPILE, **plan}.items():
        used = measured[f"{name.rpartition('/')[0]}/1-{FEW}" if job.replicates else name]
        replicates = len(job.replicates) * used.get("replicate", 0)
        wall, cpu = used["wall"] + replicates, used["seconds"] + replicates
        threads = resources_of(job, plan, megabytes, cores).threads
        needs = [*used["needs"], COMPILE.name] if job.estimator else used["needs"]
        if job.stage == "combine":  # of more shards than were measured
            needs = [other for other in steps if plan.get(other, COMPILE).targets == job.targets]
        steps[name] = Step(wall, cpu, threads, priority_of(job), needs)
    return steps


def _schedule(steps, cores):
    work = sum(step.cpu for step in steps.values())
    walls = [makespan(steps, cores, random.Random(seed)) for seed in range(ORDERS)]
    walls = [mean(walls), max(walls)]
    return [work / 3600, *(wall / 60 for wall in walls), *(f"{work / wall / cores:.0%}" for wall in walls)]
