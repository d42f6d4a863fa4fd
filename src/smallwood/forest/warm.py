"""Compiling the kernels once, before many jobs would each do so."""

import numpy as np
import pandas as pd

from smallwood.forest.bags import draw_bags, draw_seeds
from smallwood.forest.coding import Codebook, DistinctRows, Presorted
from smallwood.forest.core import Forest
from smallwood.forest.trees import Plan


def warm() -> None:
    """Compile and cache every kernel of the forest. A fit of any kind uses the same ones as this tiny fit."""
    y = np.arange(8.0)
    rng = np.random.default_rng(0)
    columns = Codebook.of([pd.Series(y)], np.array([False])).code([pd.Series(y)])
    plan = Plan(Presorted.of(columns), draw_bags(np.zeros(len(y), int), 2, rng), draw_seeds(2, rng), 1, 1)
    forest = Forest.fit(plan, y, np.ones(len(y)))
    forest.out_of_bag_at(columns)
    rows = DistinctRows.of(columns)
    forest.predict(rows)
    forest.predict_known(forest.trees.partitions.tabulate(rows), rows.row_of_unit)
