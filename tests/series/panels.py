"""Small panels whose truth is known."""

import numpy as np
import pandas as pd

from smallwood import estimate_series

PERIODS = ["2017-Q3", "2017-Q4", "2018-Q1", "2018-Q2", "2018-Q3"]


def panel(n=1500, domains=6, periods=2, seed=1):
    """A frame and each period's true turnover. Firms depart from their size for good."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"id": np.arange(n) + 1, "d": rng.integers(0, domains, n), "x": rng.lognormal(8, 1, n)}
    )
    frame["band"] = np.searchsorted(np.quantile(frame.x, [0.6, 0.96]), frame.x)
    level = frame.x * rng.lognormal(0, 0.3, n)
    truth = {}
    for period in PERIODS[:periods]:
        level = level * rng.lognormal(0.02, 0.04, domains)[frame.d]
        truth[period] = level * rng.lognormal(0, 0.08, n)
    return frame, truth


def selected(frame, rng, fractions=(0.06, 0.2, 1.0)):
    groups = frame.groupby(["d", "band"]).indices
    return np.sort(
        np.concatenate(
            [
                rng.permutation(rows)[: max(3, round(len(rows) * fractions[band]))]
                for (_, band), rows in groups.items()
            ]
        )
    )


def surveys_of(frame, truth, rows):
    return {period: pd.DataFrame({"id": frame.id[rows], "y": y[rows]}) for period, y in truth.items()}


def settings(estimators, replicates=0, **more):
    return {
        "design": {"strata": ["d", "band"]},
        "targets": {"y": {"covariates": ["x"], "indicators": ["total"]}},
        "breakdowns": {"by_d": ["d"]},
        "estimators": estimators,
        "bootstrap": {"replicates": replicates},
        **more,
    }


def series(frame, surveys, *arguments, **more):
    """The estimates by period, indicator, estimator and domain."""
    table = estimate_series(dict.fromkeys(surveys, frame), surveys, settings(*arguments, **more))
    return table.fillna({"d": "all"}).set_index(["round", "indicator", "estimator", "d"]).sort_index()
