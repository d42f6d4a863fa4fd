"""Time the survey forest beside scikit-learn's and ranger's, on one core and at the same settings."""

import argparse
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from smallwood.forest.regressor import SurveyForest
from smallwood.synthetic import population

RANGER = """
arguments <- commandArgs(TRUE)
sample <- read.csv(arguments[1]); frame <- read.csv(arguments[2]); x <- sample[names(frame)]
fit <- system.time(forest <- ranger::ranger(x = x, y = sample$y, num.trees = as.integer(arguments[3]),
  mtry = ncol(x), min.bucket = 5, min.node.size = 9, num.threads = 1, verbose = FALSE, seed = 1))
predicted <- system.time(predict(forest, frame, num.threads = 1, verbose = FALSE))
cat(sum(fit[1:2]), sum(predicted[1:2]), forest$prediction.error)
"""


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


CASES = {
    "3 business covariates": (retail, 5_000, 500),
    "3 continuous covariates": (partial(continuous, 3), 5_000, 500),
    "30 continuous covariates": (partial(continuous, 30), 5_000, 100),
    "3 business covariates, n = 100,000": (retail, 100_000, 30),
}


def timed(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def in_python(forest, x, y, rows):
    # A first fit also pays for imports and for loading compiled code.
    forest.fit(x[:30], y[:30])
    fit, predict = timed(forest.fit, x[rows], y[rows]), timed(forest.predict, x)
    return fit, predict, np.mean((forest.oob_prediction_ - y[rows]) ** 2)


def in_r(rscript, x, y, rows, trees):
    frame = pd.DataFrame(x).add_prefix("x")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("sample.csv", "frame.csv")]
        frame.assign(y=y).iloc[rows].to_csv(files[0], index=False)
        frame.to_csv(files[1], index=False)
        command = [rscript, "-e", RANGER, *files, str(trees)]
        return [float(word) for word in subprocess.check_output(command).split()]


def compare(generate, n, trees, rscript):
    rng = np.random.default_rng(1)
    x, y = generate(n, rng)
    rows = rng.choice(len(y), n, replace=False)
    settings = {"n_estimators": trees, "min_samples_leaf": 5, "n_jobs": 1, "random_state": 1}
    results = {
        "smallwood": in_python(SurveyForest(**settings), x, y, rows),
        "scikit-learn": in_python(RandomForestRegressor(oob_score=True, **settings), x, y, rows),
    }
    if rscript:
        results["ranger"] = in_r(rscript, x, y, rows, trees)
    table = pd.DataFrame(results, index=["fit_s", "predict_s", "oob_mse"]).T
    return table.join((table / table.loc["smallwood"]).set_axis(["fit_x", "predict_x", "oob_x"], axis=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", help="an Rscript that has ranger; without it ranger is left out")
    arguments = parser.parse_args()
    for name, (generate, n, trees) in CASES.items():
        print(
            f"\n{name}, {trees} trees\n{compare(generate, n, trees, arguments.rscript).round(3)}", flush=True
        )


if __name__ == "__main__":
    main()
