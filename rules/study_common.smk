# What the rules of a study share.
import sys
from pathlib import Path

from smallwood.rounds.launch import ROOT, request_in
from smallwood.rounds.resources import machine_megabytes
from smallwood.study.folder import POPULATION, REPORT, SUMMARISED, StudyFolder

REQUEST = request_in(config)
FOLDER = StudyFolder.open(Path.cwd())
SCRIPT = [sys.executable, str(ROOT / "scripts" / "study.py")]


def goals(wildcards):
    # Snakemake would otherwise start as many shards as there are cores, whatever memory they need.
    if workflow.is_main_process and workflow.executor_plugin and workflow.local_exec:
        if "mem_mb" not in workflow.global_resources:
            workflow.register_resource("mem_mb", machine_megabytes())
    # Snakemake makes no missing input for outputs that exist. So the stamp, whose name changes with
    # every setting, is a goal of its own, and a new one makes the summary outdated.
    return [FOLDER.stamp, REPORT]


def memory(wildcards, attempt):
    needed = attempt * REQUEST["mem_mb"]
    return min(needed, machine_megabytes()) if "mem_mb" in workflow.global_resources else needed
