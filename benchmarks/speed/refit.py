"""What the shortcuts in MERF's bootstrap do to the RMSE. Each refit sees the same populations."""

import numpy as np

from benchmarks.speed.merf import merf
from benchmarks.speed.page import table
from smallwood.stages.bootstrap import bootstrap
from smallwood.stages.fit import fit

REPLICATES = 60
SHORTCUTS = {"default": {}, "`refit_trees: 200`, as many as the fit has": {"refit_trees": 200}}


def measure(bench):
    fitted = fit(bench.block, merf(), 1)

    def rmse(**options):
        drawn = bootstrap(bench.block, merf(**options), fitted, 1, range(REPLICATES))
        squares = ((drawn["estimate"] - drawn["truth"]) ** 2)[drawn["indicator"] == "total"]
        return np.sqrt(squares.groupby(drawn["cell"]).mean())

    full = rmse(refit_trees=None)
    ratios = {name: (rmse(**options) / full).dropna() for name, options in SHORTCUTS.items()}
    rows = [[name, *(f"{q:.3f}" for q in own.quantile([0, 0.5, 1]))] for name, own in ratios.items()]
    note = f"Over the {np.count_nonzero(full)} domains with an error, from {REPLICATES} replicates."
    return f"{table(['refit', 'least', 'median', 'greatest'], rows)}\n\n{note}"
