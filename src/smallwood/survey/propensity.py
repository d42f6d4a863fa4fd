"""The odds of not responding, from a logistic model on the register covariates."""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints

PRIOR_PRECISION = 4.0
"""Of each stratum's effect and each standardised slope, so that small samples give mild odds."""
MAX_CATEGORIES = 30
"""A covariate with more is left to the stratum effects."""
MAX_ITERATIONS = 50


def response_features(covariates: pd.DataFrame, size: Floats, design_weight: Floats) -> Floats:
    """Standardised columns for the selected units. Numbers enter as ranks, so no giant has leverage."""
    in_frame = _rank(size, design_weight)
    columns = [in_frame, np.log(in_frame / (1 - in_frame)), _rank(size, np.ones(len(size)))]
    for _, column in covariates.items():
        if column.dtype == float:
            columns += [_rank(column.to_numpy(), design_weight), column.isna().to_numpy()]
        else:
            codes, levels = pd.factorize(column, use_na_sentinel=False)
            columns += [
                codes == level for level in range(len(levels) if len(levels) <= MAX_CATEGORIES else 0)
            ]
    varying = [(x - x.mean()) / x.std() for x in columns if x.min() != x.max()]
    return np.array(varying).reshape(len(varying), len(size)).T


def nonresponse_odds(features: Floats, stratum: Ints, responded: Bools) -> Floats:
    """Newton's method, with the many stratum effects eliminated from each step."""
    x = np.column_stack([np.ones(len(stratum)), features])
    precision = np.append(0.01, np.full(features.shape[1], PRIOR_PRECISION))
    slopes, effects = np.zeros(x.shape[1]), np.zeros(stratum.max() + 1)
    for _ in range(MAX_ITERATIONS):
        missing = (1 + np.tanh((x @ slopes + effects[stratum]) / 2)) / 2
        residual, curvature = ~responded - missing, missing * (1 - missing)
        weighted = x * curvature[:, None]
        cross = np.array([np.bincount(stratum, column) for column in weighted.T])
        own = cross[0] + PRIOR_PRECISION
        effect_score = np.bincount(stratum, residual) - PRIOR_PRECISION * effects
        information = x.T @ weighted + np.diag(precision) - (cross / own) @ cross.T
        step = np.linalg.solve(
            information, x.T @ residual - precision * slopes - cross @ (effect_score / own)
        )
        effect_step = (effect_score - step @ cross) / own
        largest = np.abs(x @ step + effect_step[stratum]).max()
        damping = 2 / max(largest, 2)
        slopes, effects = slopes + damping * step, effects + damping * effect_step
        if largest < 1e-7:
            break
    return np.exp(x @ slopes + effects[stratum])


def _rank(values: Floats, weight: Floats) -> Floats:
    """The share of the weight below each value, with half of its ties. A gap lies in the middle."""
    known = ~np.isnan(values)
    position = np.unique(values[known], return_inverse=True)[1]
    mass = np.bincount(position, weight[known])
    rank = np.full(len(values), 0.5)
    rank[known] = (np.cumsum(mass) - mass / 2)[position] / (mass.sum() or 1)
    return rank
