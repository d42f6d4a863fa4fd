"""Smallwood beside its peers, and the whole round in yardstick fits."""

import shutil

from benchmarks.speed import design, forest, linear, merf
from benchmarks.speed.clock import smallwood
from benchmarks.speed.comparison import HEADER
from benchmarks.speed.page import machine, shown, table
from smallwood.forest.warm import warm


def measure(bench):
    warm()
    parts = [merf, forest, linear, design]
    rows = [row for part in parts for comparison in part.comparisons(bench) for row in comparison.rows()]
    shutil.rmtree(bench.round_file.parent / "results", ignore_errors=True)
    first, again = (smallwood("run", bench.round_file, "--cores", 1).seconds for _ in range(2))
    notes = [
        f"{machine()}. On `{bench.study.name}`, a yardstick fit took {shown(bench.yardstick)} s.",
        f"The default round with 200 replicates took {shown(first)} s, or {shown(first / bench.yardstick)} "
        f"yardstick fits, and {shown(again)} s when nothing had changed.",
    ]
    if bench.peers.skipped:
        notes.append(f"Not installed: {'; '.join(dict.fromkeys(bench.peers.skipped))}.")
    return table(HEADER, rows) + "\n\n" + "\n".join(notes)
