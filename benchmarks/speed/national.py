"""The national round: each job's growth from a tenth of the size, and 200 replicates on 32 cores."""

from statistics import mean

from benchmarks.speed.national_round import jobs_of
from benchmarks.speed.page import machine, shown, table
from benchmarks.speed.schedule import Step, critical_path, makespan
from smallwood.storage import layout
from smallwood.workflow.plan import plan_of
from smallwood.workflow.resolve import Configured
from smallwood.workflow.resources import input_megabytes, resources_of

CORES, REPLICATES = 32, 200
SHARD_SIZES = [50, 25, 10]


def measure(bench):
    folders = {scale: bench.folder / f"national-{scale}" for scale in (0.1, 1)}
    tenth, full = (jobs_of(folder, scale) for scale, folder in folders.items())
    plans = {size: _steps(folders[1] / "round.yaml", full, size) for size in SHARD_SIZES}
    header = ["shard size", "CPU hours", "critical path, min", f"on {CORES} cores, min", "cores in use"]
    schedules = table(header, [[size, *_schedule(steps)] for size, steps in plans.items()])
    steps = plans[SHARD_SIZES[0]]
    chain = [f"{_kind(name)} {shown(steps[name].seconds)} s" for name in critical_path(steps)[1]]
    path = f"With shards of {SHARD_SIZES[0]}, the critical path is: {', '.join(chain)}."
    return "\n\n".join([_growth(tenth, full), f"{machine()}.", schedules, path])


def _kind(name):
    """A job's name without its target: `fit/turnover/final` is a `fit final`."""
    stage, _, *rest = name.split("/")
    return "publish" if name == layout.PUBLISHED else " ".join([stage, *rest[:1]])


def _growth(tenth, full):
    rows = []
    for kind in dict.fromkeys(map(_kind, full)):
        both = [[job for name, job in jobs.items() if _kind(name) == kind] for jobs in (tenth, full)]
        memory = [max(job["megabytes"] for job in jobs) / 1024 for jobs in both]
        parts = {"seconds": ": start of a shard", "replicate": ": one replicate"}
        for key, part in parts.items() if "replicate" in both[0][0] else [("seconds", "")]:
            small, large = (mean(job[key] for job in jobs) for jobs in both)
            rows.append(
                [kind + part, small, large, large / small, *(memory if key == "seconds" else ["", ""])]
            )
    return table(["job", "a tenth, s", "full, s", "growth", "a tenth, GB", "full, GB"], rows)


def _steps(round_file, measured, shard_size):
    settings = [f"bootstrap.replicates={REPLICATES}", f"bootstrap.shard_size={shard_size}"]
    round_ = Configured.load(round_file, settings).working()
    first, megabytes = round_.config.blocks()[0][0], input_megabytes(round_)
    by_target = {(_kind(name), name.split("/")[1]): job for name, job in measured.items()}
    steps = {}
    for name, job in plan_of(round_).items():
        # Only the first target has met all estimators, in its fits and in its `combine`.
        target = first if job.stage == "combine" else name.split("/")[1]
        used = by_target.get((_kind(name), target)) or by_target[_kind(name), first]
        seconds = used["seconds"] + len(job.replicates) * used.get("replicate", 0)
        steps[name] = Step(seconds, resources_of(job, megabytes).threads, job.needs)
    return steps


def _schedule(steps):
    work, wall = sum(step.seconds for step in steps.values()), makespan(steps, CORES)
    return [work / 3600, critical_path(steps)[0] / 60, wall / 60, f"{work / wall / CORES:.0%}"]
