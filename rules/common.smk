# Snakemake schedules the jobs. Which of them are due is decided by content, from the audit trail.
import sys

from smallwood.storage import layout
from smallwood.rounds.launch import ROOT
from smallwood.rounds.opening import open_session
from smallwood.rounds.plan import COMPILE
from smallwood.rounds.resources import CLUSTER_CORES, machine_megabytes, priority_of
from smallwood.rounds.session import DUE

session = open_session(
    workflow.configfiles,
    workflow.config_settings.config_args,
    dry_run=workflow.output_settings.dryrun,
    remote=not workflow.is_main_process,
)
PYTHON = sys.executable
SCRIPTS = str(ROOT / "scripts")
STAGE_SCRIPT = "NUMBA_NUM_THREADS={threads} {PYTHON:q} {SCRIPTS:q}/{rule}.py . --job {params.job:q} > {log:q} 2>&1"


wildcard_constraints:
    block="[^/]+",
    estimator="[^/]+",
    replicates=r"\d+-\d+",


onstart:
    session.start()


onsuccess:
    asked = workflow.dag_settings
    session.succeed(narrowed=bool(asked.targets or asked.until or asked.omit_from))


onerror:
    session.fail()


def on_this_machine():
    return workflow.is_main_process and workflow.executor_plugin and workflow.local_exec


def goals(wildcards):
    # Snakemake would otherwise start as many jobs as there are cores, whatever memory they need.
    if on_this_machine() and "mem_mb" not in workflow.global_resources:
        workflow.register_resource("mem_mb", machine_megabytes())
    return session.goals()


def inputs_of(job):
    def inputs(wildcards):
        name = job.format(**wildcards)
        session.await_blocks(name, lambda block: checkpoints.decide.get(block=block))
        files = session.inputs(name)
        return files if name in session.due else [ancient(file) for file in files]

    return inputs


def later_group(name):
    """Short jobs go to a cluster together. Snakemake loses track of groups that come after a checkpoint."""
    return None if session.undecided else name


def needs_of(job, wildcards):
    return session.resources(job.format(**wildcards), workflow.cores if on_this_machine() else CLUSTER_CORES)


def urgency_of(job):
    return lambda wildcards: priority_of(session.job(job.format(**wildcards)))


def threads_of(job):
    return lambda wildcards: needs_of(job, wildcards).threads


def memory_of(job):
    def memory(wildcards, attempt):
        needed = attempt * needs_of(job, wildcards).mem_mb
        return min(needed, machine_megabytes()) if "mem_mb" in workflow.global_resources else needed

    return memory


def minutes_of(job):
    return lambda wildcards, attempt: attempt * needs_of(job, wildcards).minutes
