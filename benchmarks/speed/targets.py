"""Smallwood beside its peers, and the whole round in yardstick fits."""

import shutil

from benchmarks.speed import design, forest, linear, merf
from benchmarks.speed.clock import smallwood
from benchmarks.speed.comparison import HEADER, Comparison
from benchmarks.speed.page import machine, shown, table
from smallwood.forest.warm import warm


def measure(bench):
    warm()
    parts = [merf.comparisons, forest.comparisons, linear.comparisons, design.comparisons, _whole_round]
    rows = [comparison.row() for part in parts for comparison in part(bench)]
    notes = [
        f"{machine()}. The trial is `{bench.study.name}`; one yardstick fit took {shown(bench.yardstick)} s."
    ]
    if bench.peers.skipped:
        notes.append(f"Skipped, as not installed: {'; '.join(dict.fromkeys(bench.peers.skipped))}.")
    return "\n\n".join([table(HEADER, rows), *notes])


def _whole_round(bench):
    shutil.rmtree(bench.round_file.parent / "results", ignore_errors=True)
    first, again = (smallwood("run", bench.round_file, "--cores", 1).seconds for _ in range(2))
    work = "`smallwood run`: the default round with 200 replicates"
    yield Comparison(work, first, {"60 yardstick fits": 60 * bench.yardstick}, 1)
    yield Comparison("the same when nothing has changed", again, {"1 yardstick fit": bench.yardstick}, 1)
