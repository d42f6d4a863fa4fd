"""The odds of not responding, from a logistic model on the register covariates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints

PRIOR_PRECISION = 4.0
"""Of each stratum's effect and each standardised slope, so that small samples give mild odds."""
MAX_CATEGORIES = 30
"""A covariate with more is left to the stratum effects."""
MAX_ITERATIONS = 50
VARIANCE_FEATURES = 32
"""The variance allows for the fit of the first so many columns. Leaving out the rest errs high."""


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


@dataclass(frozen=True)
class Propensity:
    """A fitted response model."""

    odds: Floats
    features: Floats
    """The columns, less their strata's effects, in a basis that makes their information the identity."""

    @classmethod
    def uniform(cls, n_units: int) -> "Propensity":
        """Equal odds for all."""
        return cls(np.ones(n_units), np.zeros((n_units, 0)))

    @classmethod
    def fit(cls, features: Floats, stratum: Ints, responded: Bools) -> "Propensity":
        """Newton's method, with the many stratum effects eliminated from each step."""
        x = np.column_stack([np.ones(len(stratum)), features])
        precision = np.append(0.01, np.full(features.shape[1], PRIOR_PRECISION))
        slopes = np.zeros(x.shape[1])
        effects = np.zeros(stratum.max() + 1)
        for _ in range(MAX_ITERATIONS):
            missing = (1 + np.tanh((x @ slopes + effects[stratum]) / 2)) / 2
            residual = ~responded - missing
            weighted = x * (missing * (1 - missing))[:, None]
            cross = np.array([np.bincount(stratum, column) for column in weighted.T])
            own = cross[0] + PRIOR_PRECISION
            effect_score = np.bincount(stratum, residual) - PRIOR_PRECISION * effects
            information = x.T @ weighted + np.diag(precision) - (cross / own) @ cross.T
            score = x.T @ residual - precision * slopes - cross @ (effect_score / own)
            step = np.linalg.solve(information, score)
            effect_step = (effect_score - step @ cross) / own
            largest = np.abs(x @ step + effect_step[stratum]).max()
            damping = 2 / max(largest, 2)
            slopes = slopes + damping * step
            effects = effects + damping * effect_step
            if largest < 1e-7:
                break
        kept = slice(VARIANCE_FEATURES)
        centred = x[:, kept] - (cross[kept] / own).T[stratum]
        basis = np.linalg.solve(np.linalg.cholesky(information[kept, kept]), centred.T).T
        return cls(np.exp(x @ slopes + effects[stratum]), basis)

    def among(self, modelled: Bools) -> "Propensity":
        """For a longer list of units, of which these were modelled."""
        odds = np.ones(len(modelled))
        odds[modelled] = self.odds
        features = np.zeros((len(modelled), self.features.shape[1]))
        features[modelled] = self.features
        return Propensity(odds, features)


def _rank(values: Floats, weight: Floats) -> Floats:
    """The share of the weight below each value, with half of its ties. A gap lies in the middle."""
    known = ~np.isnan(values)
    position = np.unique(values[known], return_inverse=True)[1]
    mass = np.bincount(position, weight[known])
    rank = np.full(len(values), 0.5)
    rank[known] = (np.cumsum(mass) - mass / 2)[position] / (mass.sum() or 1)
    return rank
