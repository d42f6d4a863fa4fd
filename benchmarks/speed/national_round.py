"""Run the national round at some scale, and collect what each job used."""

import json
import os
import re
import sys

import pandas as pd

from benchmarks.speed.clock import smallwood, usage_of
from smallwood.rounds.freshness import needs_in
from smallwood.rounds.resolve import Configured
from smallwood.rounds.trail import Trail
from smallwood.storage import layout

FEW, MORE = 2, 20
"""Replicates of all targets, and then of the first."""
# In a process of its own, as a child's peak memory starts at its parent's.
WRITE = """
import pathlib, sys
from smallwood.synthetic.rounds import write_national
write_national(pathlib.Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
"""


def whole_round(folder, scale):
    if not (folder / "round.yaml").exists():
        usage_of(sys.executable, "-c", WRITE, folder, scale, FEW)
    return _jobs(folder, "whole.json")


def with_more_replicates(folder):
    """After `whole_round`, this adds one shard to each bootstrap of the first target."""
    first = Configured.load(folder / "round.yaml", []).config.blocks()[0]
    goal = Configured.load(folder / "round.yaml").folder / layout.combined(first) / layout.MANIFEST
    goal = os.path.relpath(goal, folder / "results" / ".smallwood")  # where Snakemake works
    return _jobs(folder, "more.json", goal, "--set", f"bootstrap.replicates={MORE}")


def _jobs(folder, name, *arguments):
    round_file, kept = folder / "round.yaml", folder / name
    if not kept.exists():
        smallwood("run", round_file, *arguments, "--cores", 2)
        kept.write_text(json.dumps(_used(Configured.load(round_file, []).folder)))
    return json.loads(kept.read_text())


def _used(folder):
    """Each job's CPU time, wall time and peak memory. A shard's times leave out its replicates."""
    used = {}
    for name, record in Trail(folder).done.items():
        wall = pd.read_csv(folder / f"{name}.timing.tsv", sep="\t")["s"].item()
        job = used[name] = {"seconds": record["cpu_seconds"], "wall": wall, "megabytes": record["peak_mb"]}
        job["needs"] = needs_in(record)
        if record["stage"] == "bootstrap":
            log = (folder / f"{name}.log").read_text()
            clocks = [float(clock) for clock in re.findall(r"done after ([\d.]+) CPU", log)]
            job["replicate"] = (clocks[-1] - clocks[0]) / (len(clocks) - 1)
            job |= {key: job[key] - job["replicate"] * len(clocks) for key in ("seconds", "wall")}
    return used
