"""Run the national round at some scale, and collect what each job used."""

import json
import re
import sys

from benchmarks.speed.clock import smallwood, usage_of
from smallwood.audit.trail import Trail
from smallwood.storage import layout
from smallwood.workflow.resolve import Configured

REPLICATES = 2
FOR_ALL_TARGETS = ["direct", "final"]
# In a process of its own, as a child's peak memory starts at its parent's.
WRITE = """
import pathlib, sys
from smallwood.synthetic.rounds import write_national
write_national(pathlib.Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
"""


def jobs_of(folder, scale):
    """The whole round with `direct` and `final`, then the other default estimators for the first target."""
    round_file, kept = folder / "round.yaml", folder / "jobs.json"
    if not round_file.exists():
        usage_of(sys.executable, "-c", WRITE, folder, scale, REPLICATES)
    if not kept.exists():
        smallwood("run", round_file, "--cores", 1, "--set", f"estimators=[{', '.join(FOR_ALL_TARGETS)}]")
        configured = Configured.load(round_file, [])
        first = f"{layout.combined(configured.config.blocks()[0])}/{layout.MANIFEST}"
        smallwood("run", round_file, first, "--cores", 1)
        kept.write_text(json.dumps(_used(configured.folder)))
    return json.loads(kept.read_text())


def _used(folder):
    """Each job's CPU seconds and peak memory. A shard's time is split into its start and one replicate."""
    used = {}
    for name, record in Trail(folder).done.items():
        used[name] = {"seconds": record["cpu_seconds"], "megabytes": record["peak_mb"]}
        if record["stage"] == "bootstrap":
            log = folder / f"{name}.log"
            clocks = [float(clock) for clock in re.findall(r"done after ([\d.]+) CPU", log.read_text())]
            each = (clocks[-1] - clocks[0]) / (len(clocks) - 1)
            used[name] |= {"replicate": each, "seconds": record["cpu_seconds"] - each * len(clocks)}
    return used
