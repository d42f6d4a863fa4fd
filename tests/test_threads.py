import numpy as np
import pandas as pd

import smallwood
from smallwood.numerics import threads
from smallwood.synthetic import population


def test_threads_change_no_result(monkeypatch):
    units = population("nonlinear", scale=0.05)
    covariates = [name for name in units.select_dtypes("number") if name not in ("id", "turnover")]
    survey = units[["id", "turnover"]].iloc[np.random.default_rng(0).permutation(len(units))[:500]]
    config = {
        "frame": {"id": "id"},
        "survey": {"id": "id"},
        "targets": {"turnover": {"covariates": covariates}},
        "breakdowns": {"by_industry": ["industry"]},
        "estimators": ["rfre", "final"],
        "bootstrap": {"replicates": 2},
    }
    monkeypatch.setattr(threads, "STEPS_FOR_A_THREAD", 10)

    def estimates(count):
        monkeypatch.setenv("NUMBA_NUM_THREADS", count)
        return smallwood.estimate(units.drop(columns="turnover"), survey, config)

    pd.testing.assert_frame_equal(estimates("1"), estimates("3"), check_exact=True)
