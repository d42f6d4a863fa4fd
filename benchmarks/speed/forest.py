"""The survey forest beside scikit-learn's and ranger's, at the same settings."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.speed.clock import seconds_of
from benchmarks.speed.comparison import Comparison
from smallwood.forest.regressor import SurveyForest
from smallwood.synthetic import population


def retail(n, rng):
    """Last revenue, working persons and size class, as in a business survey."""
    units = population("retail", scale=max(1, n / 50_000))
    size_class = units.groupby("size_class")["working_persons"].transform("min")
    x = np.column_stack([units["revenue_2018"], units["working_persons"], size_class]).astype(float)
    return x, np.log(np.maximum(units["revenue_2020"].to_numpy(float), units["revenue_2018"].min()))


def continuous(columns, n, rng):
    """The hard case: no two rows and no two values are alike, and no column dominates."""
    x = rng.normal(size=(max(n, 71_568), columns))
    return x, x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 0] + rng.normal(size=len(x))


class Case(NamedTuple):
    name: str
    generate: Callable
    n: int
    trees: int


CASES = [
    Case("3 business covariates", retail, 5_000, 500),
    Case("30 continuous covariates", partial(continuous, 30), 5_000, 100),
]


def comparisons(bench):
    for case in CASES:
        rng = np.random.default_rng(1)
        x, y = case.generate(case.n, rng)
        rows = rng.choice(len(y), case.n, replace=False)
        settings = {"n_estimators": case.trees, "min_samples_leaf": 5, "n_jobs": 1, "random_state": 1}
        fit, predict, error = _in_python(SurveyForest(**settings), x, y, rows)
        frame = pd.DataFrame(x).add_prefix("x")
        peers = {
            "scikit-learn": _in_python(RandomForestRegressor(oob_score=True, **settings), x, y, rows),
            "ranger": bench.peers.run("forest.R", [frame.assign(y=y).iloc[rows], frame], case.trees),
        }
        fits, predictions = ({name: own and own[k] for name, own in peers.items()} for k in range(2))
        relative_error = error / peers["scikit-learn"][2]
        fitted = f"{case.name}, {case.trees} trees, error {relative_error:.2f}"
        yield Comparison(f"forest fit: {fitted}", fit, fits)
        yield Comparison(f"its prediction of {len(x):,} units", predict, predictions)


def _in_python(forest, x, y, rows):
    # A first fit also pays for imports and for loading compiled code.
    forest.fit(x[:200], y[:200]).predict(x[:200])
    fit, predict = seconds_of(forest.fit, x[rows], y[rows]), seconds_of(forest.predict, x)
    return fit, predict, np.mean((forest.oob_prediction_ - y[rows]) ** 2)
