"""Quantiles of weighted values."""

import numpy as np

from smallwood.numerics.arrays import Floats

MARGIN = 1e-11
"""Keeps a share of exactly p from being missed through rounding."""


def weighted_quantile(values: Floats, weight: Floats, p: float | Floats) -> Floats:
    """The smallest value at or below which lies a share p of the weight."""
    order = np.argsort(values)
    passed = np.cumsum(weight[order])
    return values[order[np.searchsorted(passed, p * passed[-1] * (1 - MARGIN))]]


def typical_magnitude(values: Floats, p: float = 0.5) -> float:
    """A quantile of the absolute values other than zero, or 1 if there are none."""
    magnitudes = np.abs(values[values != 0])
    return float(np.quantile(magnitudes, p)) if len(magnitudes) else 1.0
