"""One-sided winsorisation (Kokic and Bell 1994)."""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide, quotient
from smallwood.survey.data import Weighted
from smallwood.survey.domains import Domains, joined


def kept_share(units: Weighted, prediction: Floats) -> Floats:
    """The share of its value that each unit keeps. A unit always stands for itself in full.

    With D = (w - 1) times the residual from its stratum's mean, a unit adds (D - L) less to the total if D
    exceeds L. The threshold of least mean squared error is the L that equals the sum of these cuts.
    """
    weight = units.weight
    stratum = units.stratum
    residual = units.y - prediction
    mean = np.bincount(stratum, weight * residual)[stratum] / np.bincount(stratum, weight)[stratum]
    eligible = units.observed & (units.y > 0)
    excess = units.design.represented * (residual - mean) * eligible
    # A perfect fit leaves residuals of rounding, which are no outliers.
    excess[excess <= 1e-10 * weight * np.abs(units.y)] = 0
    threshold = np.max(np.cumsum(np.sort(excess)[::-1]) / np.arange(2, len(excess) + 2))
    cut = divide(np.maximum(excess - threshold, 0), weight * units.y, where=eligible)
    return np.maximum(1 - cut, 1 / np.maximum(weight, 1))


def winsorisation_table(units: Weighted, values: Floats, before: Floats, domains: Domains) -> pd.DataFrame:
    """The effect on each total that holds a winsorised unit."""
    effect = domains.sum(units.weight * (values - units.y), units.rows)
    table = {
        "breakdown": domains.labels["breakdown"],
        "domain": np.concatenate([joined(breakdown.labels) for breakdown in domains.breakdowns]),
        "n_winsorised": domains.sum(rows=units.rows[values != units.y]).astype(int),
        "total_before": before,
        "effect": effect,
        "relative_effect": quotient(effect, np.abs(before)),
    }
    return pd.DataFrame(table)[table["n_winsorised"] > 0].reset_index(drop=True)
