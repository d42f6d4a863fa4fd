"""A simulation study: population -> shards of samples -> summary -> report. `smallwood simulate` starts it."""

import sys
from pathlib import Path

from smallwood.study.folder import POPULATION, REPORT, SUMMARISED, StudyFolder
from smallwood.rounds.launch import ROOT, request_in
from smallwood.rounds.resources import machine_megabytes

REQUEST = request_in(config)
FOLDER = StudyFolder.open(Path.cwd())
COMMAND = "{params.command:q} >{log:q} 2>&1"


def command(script, *arguments):
    return [sys.executable, str(ROOT / "scripts" / f"study_{script}.py"), ".", *arguments]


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


rule all:
    input:
        goals,


rule report:
    input:
        tables=FOLDER.tables.values(),
    output:
        page=REPORT,
    log:
        "logs/report.log",
    benchmark:
        "timings/report.tsv"
    threads: 1
    resources:
        mem_mb=memory,
    params:
        command=command("report"),
        key=REQUEST["report_code"],
    shell:
        COMMAND


rule summary:
    input:
        population=POPULATION,
        stamp=FOLDER.stamp,
        shards=[FOLDER.shard_file(shard) for shard in FOLDER.shards.values()],
    output:
        tables=FOLDER.tables.values(),
        settings=SUMMARISED,
    log:
        "logs/summary.log",
    benchmark:
        "timings/summary.tsv"
    threads: 1
    resources:
        mem_mb=memory,
    params:
        command=command("summary"),
    shell:
        COMMAND


rule samples:
    input:
        # Its name says when a shard is stale: a population that was only checked again changes none.
        population=ancient(POPULATION),
    output:
        shard="samples/{shard}.{key,[0-9a-f]+}.parquet",
    log:
        "logs/{shard}.{key}.log",
    benchmark:
        "timings/{shard}.{key}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
    params:
        command=lambda wildcards: command("samples", wildcards.shard),
    shell:
        COMMAND


rule population:
    output:
        population=directory(POPULATION),
        stamp=FOLDER.stamp,
    log:
        "logs/population.log",
    benchmark:
        "timings/population.tsv"
    threads: 1
    resources:
        mem_mb=memory,
    params:
        command=command("population"),
    shell:
        COMMAND
