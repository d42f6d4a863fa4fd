# What the rules share. Snakemake schedules the jobs; the audit trail says which of them are due.
import os
import sys
import time
from functools import cache
from pathlib import Path

from smallwood.config import Config
from smallwood.exits import stopping
from smallwood.rounds import warm
from smallwood.rounds.jobs import COMPILE
from smallwood.rounds.launch import ROOT
from smallwood.rounds.resources import CLUSTER_CORES, LARGE_MB, input_megabytes, machine_megabytes
from smallwood.rounds.resources import priority_of, resources_of
from smallwood.rounds.session import MODULE_KEY, Session, request_of
from smallwood.rounds.trail import now
from smallwood.storage.layout import MANIFEST

AS_MODULE = MODULE_KEY in config

with stopping():
    REQUEST = request_of(config, workflow.configfiles, workflow.config_settings.config_args)
    session = Session(REQUEST, workflow.is_main_process, AS_MODULE)
    if "{" in os.path.relpath(session.folder):  # Snakemake would take it for a wildcard
        os.chdir(session.revisions.make_control())

ROUND = os.path.relpath(session.folder)
MARKS = f".snakemake/{session.revisions.name}{os.getpid() if REQUEST.by_hand else ''}"
RUN = "NUMBA_NUM_THREADS={threads} {params.script:q} --settings {params.settings:q} --inputs {input:q} > {log:q} 2>&1"


pathvars:
    round=ROUND,


wildcard_constraints:
    block="[^/]+",
    estimator="[^/]+",
    replicates=r"\d+-\d+",


onsuccess:
    asked = workflow.dag_settings
    if code := session.finish(succeeded=True, partial=bool(asked.targets or asked.until or asked.omit_from)):
        sys.exit(code)


onerror:
    sys.exit(session.finish(succeeded=False, partial=True) or 1)


def executing():
    """Whether jobs are to be run, as opposed to --dry-run, --dag, --summary or --report."""
    return workflow.is_main_process and workflow.executor_plugin and not (workflow.dryrun or workflow.touch)


def prepare():
    """Each input function calls this, as Snakemake tells only by then whether it is `executing`."""
    if session.prepared or not workflow.is_main_process:
        return
    session.prepared = True
    asked = workflow.dag_settings
    forced = [*asked.forcerun, *(asked.targets if asked.forcetargets else [])]
    forced = [str(name).removeprefix(f"{ROUND}/").removesuffix(MANIFEST) for name in forced]
    with stopping():
        (session.start if executing() else session.plan)(list(session.jobs) if asked.forceall else forced)
    if workflow.dryrun:
        for name, reason in session.due.items():
            print(f"{name} is due, as {reason}.", file=sys.stderr)
    Path(f"{MARKS}.due").touch()
    os.utime(f"{MARKS}.due", (1, 1))
    Path(f"{MARKS}.planned").write_text(now())
    if executing() and workflow.local_exec and session.due and megabytes() < LARGE_MB and sys.platform == "linux":
        warm.start()
    # Snakemake would otherwise start as many jobs as there are cores, whatever memory they need.
    if workflow.local_exec and "mem_mb" not in workflow.global_resources:
        workflow.register_resource("mem_mb", machine_megabytes())


def goals(wildcards):
    prepare()
    if session.sealed and executing():
        return []
    ends = [job.name for job in session.jobs.values() if job.stage in ("publish", "report")]
    return [artefact(name) for name in REQUEST.rerun or ends]


def if_due(job):
    """The output of the rule `due`, for just the jobs that are due."""

    def marker(wildcards):
        prepare()
        name = job.format(**wildcards)
        if session.sealed and executing():
            return f"{ROUND} is released"  # a missing input, so that Snakemake takes the files as they are
        if REQUEST.by_hand and name in session.due and name not in (*REQUEST.rerun, COMPILE.name):
            with stopping():
                session.refuse(f"Run scripts/{session.jobs[name].stage}.py first: {name} is due, as {session.due[name]}.")
        return [f"{MARKS}.due"] if name in session.due else []

    return marker


def by_content(path):
    """Time stamps don't count. In a module they do, as other rules may replace an input during the run."""
    return path if AS_MODULE else ancient(path)


def artefact(job):
    """A job's folder of Parquet files, for which its manifest stands."""
    return by_content(f"{ROUND}/{job}/manifest.json")


def artefacts(stage, **estimator):
    """Those of a stage's jobs, in the rule's block if it has one, and with such an estimator."""

    def manifests(wildcards):
        prepare()
        jobs = jobs_by_block().get((stage, wildcards.get("block")), [])
        wanted = estimator.items()
        return [artefact(job.name) for job in jobs if all(getattr(job.estimator, k) == v for k, v in wanted)]

    return manifests


@cache
def jobs_by_block():
    found = {}
    for job in session.jobs.values():
        for block in {None, job.name.split("/")[1]}:
            found.setdefault((job.stage, block), []).append(job)
    return found


def files(*sections):
    """The input files that these sections of the config name."""

    def paths(wildcards):
        prepare()
        return named(path for key, path in session.round.inputs.items() if key.split(".")[0] in sections)

    return paths


def history(prefix):
    """What the round takes from earlier rounds and revisions."""

    def paths(wildcards):
        prepare()
        return named(session.round.history.starting_with(prefix).values())

    return paths


def named(paths):
    """Snakemake fails on a name with a brace and on a time stamp in the future. The trail still follows those."""
    names = [os.path.relpath(path) for path in paths if not (path.exists() and path.stat().st_mtime > time.time())]
    return [by_content(name) for name in names if "{" not in name]


def all_settings(but=()):
    return [key for key in Config.model_fields if key not in but]


def script(name, job):
    command = [sys.executable, "-I", "-S", warm.__file__, str(ROOT / name), str(session.folder), "--job"]
    return lambda wildcards: [*command, job.format(**wildcards)]


@cache
def megabytes():
    return input_megabytes(session.round.inputs.values())


def needs_of(job, wildcards):
    cores = workflow.cores if executing() and workflow.local_exec else CLUSTER_CORES
    return resources_of(session.jobs.get(job.format(**wildcards), COMPILE), session.jobs, megabytes(), cores)


def urgency_of(job):
    return lambda wildcards: priority_of(session.jobs.get(job.format(**wildcards), COMPILE))


def threads_of(job):
    return lambda wildcards: needs_of(job, wildcards).threads


def memory_of(job):
    def memory(wildcards, attempt):
        needed = attempt * needs_of(job, wildcards).mem_mb
        return min(needed, machine_megabytes()) if "mem_mb" in workflow.global_resources else needed

    return memory


def minutes_of(job):
    return lambda wildcards, attempt: attempt * needs_of(job, wildcards).minutes
