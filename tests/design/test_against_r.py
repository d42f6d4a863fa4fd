"""Against R's survey package. reference/make.R wrote the inputs and the expected values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import smallwood

REFERENCE = Path(__file__).parent / "reference"
EXPECTED = pd.read_csv(REFERENCE / "expected.csv").fillna({"domain": ""})
INDICATORS = [
    "total",
    "mean_active",
    {"kind": "ratio", "denominator": "wages"},
    {"kind": "share_above", "threshold": 200},
    {"kind": "quantile", "p": 0.5},
]


@pytest.fixture(scope="module")
def estimates():
    config = {
        "survey": {"status": "status"},
        "design": {"strata": ["industry", "band"]},
        "targets": {
            "y": {"covariates": ["x", "staff", "form"], "size": "x", "indicators": INDICATORS},
            "wages": {},
        },
        "breakdowns": {"industry": ["industry"], "region": ["region"]},
        "estimators": [
            "direct",
            "ratio",
            "greg",
            {"name": "bounded", "method": "greg", "bounds": [0.85, 1.15]},
        ],
    }
    frame, survey = pd.read_csv(REFERENCE / "frame.csv"), pd.read_csv(REFERENCE / "survey.csv")
    table = smallwood.estimate(frame, survey, config).query("target == 'y'")
    return table.assign(domain=table["industry"].fillna(table["region"]).fillna(""))


@pytest.mark.parametrize(
    ("estimator", "indicator"), EXPECTED.groupby(["estimator", "indicator"]).groups.keys()
)
def test_estimates_and_errors_match(estimates, estimator, indicator):
    expected = EXPECTED.query("estimator == @estimator and indicator == @indicator")
    both = expected.merge(
        estimates, on=["estimator", "indicator", "breakdown", "domain"], suffixes=("_r", "")
    )
    assert len(both) == len(expected)
    np.testing.assert_allclose(both["estimate"], both["estimate_r"], rtol=1e-10)
    with_error = both.dropna(subset="se")
    # Where R reports an error of zero for a sampled domain, ours is null.
    np.testing.assert_allclose(with_error["rmse"], with_error["se"].replace(0, np.nan), rtol=1e-10)
