"""The bootstrap's wall time on one core and on two. It needs an idle machine."""

import os
from datetime import datetime

from benchmarks.speed.clock import smallwood
from benchmarks.speed.page import machine, table
from smallwood.rounds.resolve import Configured
from smallwood.rounds.trail import Trail


def measure(bench):
    load = os.getloadavg()[0]
    smallwood("run", bench.round_file, "--cores", 2)
    times = {cores: _bootstrap(bench.round_file, cores) for cores in (1, 2)}
    rows = [[cores, wall, cpu, f"{times[1][0] / wall:.2f}"] for cores, (wall, cpu) in times.items()]
    note = f"{machine()}. The load average at the start was {load:.1f}."
    return f"{table(['cores', 'wall time, s', 'CPU time, s', 'speed-up'], rows)}\n\n{note}"


def _bootstrap(round_file, cores):
    """From the start of the first shard to the end of the last, and the shards' CPU time."""
    smallwood("rerun", round_file, "bootstrap", "--reason", "timing", "--cores", cores)
    records = Trail(Configured.load(round_file, []).folder).done.values()
    shards = [record for record in records if record["stage"] == "bootstrap"]
    starts, ends = ([datetime.fromisoformat(shard[key]) for shard in shards] for key in ("started", "time"))
    return (max(ends) - min(starts)).total_seconds(), sum(shard["cpu_seconds"] for shard in shards)
