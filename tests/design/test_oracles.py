"""Clusters and calibration against R's survey package, on its own example data."""

import numpy as np
import pandas as pd
import pytest

import smallwood
from tests.design.rounds import block_for, oracle


def two_stage_frame(sample, cluster, clusters, units):
    """The sampled units come first. The clusters that were not drawn have one unit each."""
    sizes = sample.groupby(cluster)[units].first() - sample.groupby(cluster).size()
    others = -1 - np.arange(sample[clusters].iloc[0] - len(sizes))
    codes = np.concatenate([sample[cluster], sizes.index.repeat(sizes), others])
    return pd.DataFrame({"id": range(len(codes)), "district": codes})


@pytest.mark.parametrize(
    ("name", "columns", "target", "indicator", "estimate", "error"),
    [
        ("mu284", ["id1", "n1", "n2"], "y1", "total", 15080, 5172234**0.5),
        ("apiclus2", ["dnum", "fpc1", "fpc2"], "api00", "mean", 670.81, 30.099),
        ("apiclus2", ["dnum", "fpc1", "fpc2"], "enroll", "total", 2639272.93, 799637.7736),
    ],
)
def test_two_stages(name, columns, target, indicator, estimate, error):
    sample = oracle(name)
    # R leaves gaps out of a total, which is to count them as zero.
    survey = pd.DataFrame({"id": sample.index, "y": sample[target].fillna(0)})
    config = {"design": {"cluster": "district"}, "targets": {"y": {"indicators": [indicator]}}}
    row = smallwood.estimate(
        two_stage_frame(sample, *columns), survey, config | {"estimators": ["direct"]}
    ).iloc[0]
    np.testing.assert_allclose([row["estimate"], row["rmse"]], [estimate, error], rtol=2e-5)


@pytest.mark.parametrize(
    ("method", "estimate", "error"),
    [("linear", 3679955.4717, 110645.9552), ("logit", 3679989.188, 110651.4014)],
)
def test_bounded_calibration_to_supplied_totals(method, estimate, error):
    sample = oracle("apistrat")
    left = sample.groupby("stype")["fpc"].first() - sample.groupby("stype").size()
    frame = pd.concat([sample[["stype", "api99"]], pd.DataFrame({"stype": left.index.repeat(left)})])
    frame = frame.set_axis(["band", "x"], axis=1).reset_index(drop=True).assign(id=lambda units: units.index)
    totals = {"x": 3914069, "band": {"E": 4421, "H": 755, "M": 1018}}
    calibration = {"variables": ["band", "x"], "method": method, "bounds": [0.97, 1.03], "totals": totals}
    config = {
        "design": {"strata": "band", "calibration": calibration},
        "targets": {"y": {}},
        "estimators": ["direct"],
    }
    survey = pd.DataFrame({"id": sample.index, "y": sample["enroll"]})
    row = smallwood.estimate(frame, survey, config).iloc[0]
    np.testing.assert_allclose([row["estimate"], row["rmse"]], [estimate, error], rtol=1e-6)
    factors = block_for(frame, survey, config).data["y"].weighted.design.calibration.factors
    np.testing.assert_allclose(factors, oracle(f"g_{method}")["g"], rtol=1e-6)
