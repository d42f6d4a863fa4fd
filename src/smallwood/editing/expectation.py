"""What a value should be, to judge by the unit's other data, and how far real values stray from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from smallwood.inputs.plausibility import rank_correlation
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.robust import ROUNDING, huber_regression, robust_sd

PREDICTORS = 3
"""More add little to a prediction that only has to tell the order of magnitude."""
LEAST_CORRELATION = 0.3
LEAST_UNITS = 8
"""Fewer say too little about a relation, or about its spread."""
FITTED_UNITS = 50_000
COMPARED_UNITS = 2_000
TRIMMED = np.log(30)
"""Units this far from the ratio to the closest predictor are left out of the regression, as they may be
errors with much leverage."""
LEAST_GROUP = 3
"""The median of fewer units could be that of the suspect value itself."""
MOST_EFFECT = np.log(30)
"""Given the predictors, a group's effect is not believed if it is beyond this and far beyond the others'.
So an industry that answers in thousands stands out."""
TAIL = 0.9
FAR_BEYOND = 4
"""In robust standard deviations."""


@dataclass(frozen=True)
class Expectation:
    """For each unit, the magnitude that its value should have."""

    log: Floats
    """NaN where too little is known."""
    spread: Floats
    """On the log scale, nine in ten units with the same predictors deviate by less."""
    slopes: dict[str, float]
    """The predictors that were used, with their elasticities."""

    @property
    def typical_sd(self) -> float:
        """The standard deviation of the deviations, if they were normal. It is 1 where nothing is known."""
        known = self.spread[~np.isnan(self.spread)]
        return float(np.median(known) / NormalDist().inv_cdf((1 + TAIL) / 2)) if len(known) else 1.0


def log_magnitude(values: Floats) -> Floats:
    """log |value|, with a gap for zero."""
    return np.log(np.abs(values), out=np.full(len(values), np.nan), where=values != 0)


def expectation(values: Floats, candidates: Mapping[str, Floats], groups: Sequence[Ints]) -> Expectation:
    """log |y| = a + b' log |x| + an effect of each of the `groups`, all fitted robustly.

    x holds the closest of the `candidates`. Units with a gap or a zero in some get a fit without those.
    """
    log_values = log_magnitude(values)
    predictors = {name: log_magnitude(candidates[name]) for name in _closest(log_values, candidates)}
    pattern = np.zeros(len(values), np.int8)
    for bit, predictor in enumerate(predictors.values()):
        pattern |= ~np.isnan(predictor) << np.int8(bit)
    result = Expectation(np.full(len(values), np.nan), np.full(len(values), np.nan), {})
    known = _thinned(np.flatnonzero(~np.isnan(log_values)), FITTED_UNITS)
    for number in np.flatnonzero(np.bincount(pattern)):
        used = {name: predictors[name] for bit, name in enumerate(predictors) if number >> bit & 1}
        fitted = known[pattern[known] & number == number]
        if len(fitted) >= LEAST_UNITS:
            _fit(result, np.flatnonzero(pattern == number), log_values, used, groups, fitted)
    return result


def _closest(log_values: Floats, candidates: Mapping[str, Floats]) -> list[str]:
    rows = _thinned(np.flatnonzero(~np.isnan(log_values)), COMPARED_UNITS)
    fit = {name: rank_correlation(log_magnitude(x[rows]), log_values[rows]) for name, x in candidates.items()}
    names = [name for name in fit if fit[name] >= LEAST_CORRELATION]
    return sorted(names, key=lambda name: -fit[name])[:PREDICTORS]


def _thinned(rows: Ints, most: int) -> Ints:
    return rows[:: 1 + len(rows) // most]


def _fit(
    result: Expectation,
    rows: Ints,
    log_values: Floats,
    predictors: dict[str, Floats],
    groups: Sequence[Ints],
    fitted: Ints,
) -> None:
    """Fit on the units `fitted`, and enter the expectations of `rows` in `result`."""
    y = log_values[fitted]
    x = np.column_stack([np.ones(len(y)), *(predictor[fitted] for predictor in predictors.values())])
    coefficients = _line(x, y) if predictors else np.median(y, keepdims=True)
    residual = y - x @ coefficients
    expected = np.full(len(rows), coefficients[0])
    for slope, predictor in zip(coefficients[1:], predictors.values(), strict=True):
        expected += slope * predictor[rows]
    for group in groups:
        effect = _effects(residual, group[fitted], group.max() + 1)
        if predictors:
            effect = effect * (np.abs(effect) < max(MOST_EFFECT, FAR_BEYOND * robust_sd(effect)))
        residual = residual - effect[group[fitted]]
        expected += effect[group[rows]]
    result.log[rows] = expected
    # Errors in over a tenth of the units must not widen the spread.
    real = np.abs(residual) <= max(TRIMMED, 2 * FAR_BEYOND * robust_sd(residual, ROUNDING))
    result.spread[rows] = np.quantile(np.abs(residual[real]), TAIL)
    result.slopes.update(zip(predictors, coefficients[1:], strict=True))


def _line(x: Floats, y: Floats) -> Floats:
    start = x[:, 1] + np.quantile(y - x[:, 1], 0.5, method="lower")
    kept = np.abs(y - start) < TRIMMED
    every = np.ones(kept.sum())
    return huber_regression(x[kept], y[kept], start[kept], every, every > 0).coefficients


def _effects(residual: Floats, group: Ints, n_groups: int) -> Floats:
    """Each group's median, shrunk by n / (n + 1)."""
    by_group = pd.Series(residual).groupby(group)
    count = by_group.size()
    effect = (by_group.median() * count / (count + 1))[count >= LEAST_GROUP]
    return effect.reindex(range(n_groups), fill_value=0.0).to_numpy()
