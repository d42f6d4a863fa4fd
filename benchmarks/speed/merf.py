"""MERF's bootstrap replicate beside SAEforest's, and its iteration beside the open implementations."""

from benchmarks.speed.bench import TREES
from benchmarks.speed.clock import seconds_of
from benchmarks.speed.comparison import Comparison
from smallwood.config.estimators import EstimatorEntry
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit

SAEFOREST_IN_YARDSTICKS = 1.6
"""A replicate on raw turnover, which is its faster case. On logs it takes 3.8."""
REPLICATES = [
    ("default settings", {}, 50),
    (f"{TREES} trees and no shortcut", {"learner": {"trees": TREES}, "refit_trees": None}, 10),
]
ONE_PLAIN_ITERATION = {
    "baseline": "none",
    "transformation": "log",
    "back_transformation": "plain",
    "learner": {"trees": TREES, "leaf_size": 5},
    "max_iterations": 1,
}


def merf(**options):
    return EstimatorEntry(name="merf", method="merf", **options)


def comparisons(bench):
    saeforest = {"SAEforest": SAEFOREST_IN_YARDSTICKS * bench.yardstick}
    for name, options, count in REPLICATES:
        entry = merf(**options)
        seconds = seconds_of(bootstrap, bench.block, entry, fit(bench.block, entry, 1), 1, range(count))
        yield Comparison(f"MERF replicate, {name}", seconds / count, saeforest)

    scripts = {"ranger with lme4": "merf_iteration.R", "merf": "merf_iteration.py"}
    peers = {name: bench.peers.run(script, [bench.respondents], TREES) for name, script in scripts.items()}
    seconds = seconds_of(fit, bench.block, merf(**ONE_PLAIN_ITERATION), 1, repeats=2)
    work = f"MERF iteration, {TREES} trees (ours with predictions and diagnostics)"
    yield Comparison(work, seconds, {name: own and own[0] for name, own in peers.items()})
