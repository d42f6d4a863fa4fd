"""What a value should be, to judge by the unit's other data, and how far real values stray from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from smallwood.inputs.plausibility import rank_correlation
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.robust import ROUNDING, huber_regression, robust_sd

PREDICTORS = 3
"""More add little to a prediction that only has to tell the order of magnitude."""
LEAST_CORRELATION = 0.3
LEAST_UNITS = 8
"""Fewer say too little about a relation, or about its spread."""
FITTED_UNITS = 50_000
COMPARED_UNITS = 2_000
LEAST_GROUP = 3
"""The median of fewer units could be that of the suspect value itself."""
TAIL = 0.9
BULK = np.log(7)
"""Deviations within this factor always belong to the bulk, and tenfold errors just don't."""
BULK_SDS = 8
"""Real deviations have long tails, but few lie beyond this many robust standard deviations."""
REAL_OUTLIERS = 0.04
"""Up to this share of the units may be real and lie outside the bulk, and so count towards the spread."""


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
    predictors = {name: log_magnitude(candidates[name]) for name in closest(log_values, candidates)}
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


def closest(log_values: Floats, candidates: Mapping[str, Floats]) -> list[str]:
    """The best predictors, by their rank correlation in the bulk, times its share of the units."""
    rows = _thinned(np.flatnonzero(~np.isnan(log_values)), COMPARED_UNITS)
    fit = {}
    for name, values in candidates.items():
        x = log_magnitude(values[rows])
        y = log_values[rows][~np.isnan(x)]
        x = x[~np.isnan(x)]
        if len(x) >= LEAST_UNITS:
            kept = _bulk(y - x)
            fit[name] = rank_correlation(x[kept], y[kept]) * kept.mean()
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
    count = len(fitted)
    y = log_values[fitted]
    x = np.column_stack([np.ones(len(y)), *(predictor[fitted] for predictor in predictors.values())])
    coefficients = np.median(y, keepdims=True)
    if predictors:
        # Errors must have no say in the fit, even if they fill a whole industry or size class.
        kept = _bulk(y - x[:, 1])
        fitted = fitted[kept]
        x = x[kept]
        y = y[kept]
        every = np.ones(len(y))
        coefficients = huber_regression(x, y, x[:, 1] + np.median(y - x[:, 1]), every, every > 0).coefficients
    residual = y - x @ coefficients
    expected = np.full(len(rows), coefficients[0])
    for slope, predictor in zip(coefficients[1:], predictors.values(), strict=True):
        expected += slope * predictor[rows]
    for group in groups:
        effect = _effects(residual, group[fitted], group.max() + 1)
        residual = residual - effect[group[fitted]]
        expected += effect[group[rows]]
    result.log[rows] = expected
    bulk = residual if predictors else residual[_bulk(residual)]
    result.spread[rows] = np.quantile(np.abs(bulk), TAIL / max(len(bulk) / count, 1 - REAL_OUTLIERS))
    result.slopes.update(zip(predictors, coefficients[1:], strict=True))


def _bulk(values: Floats) -> Bools:
    """The values around the densest stretch. Unlike the median, it holds if half are in thousands."""
    ordered = np.sort(values)
    ends = np.searchsorted(ordered, ordered + BULK)
    start = np.argmax(ends - np.arange(len(ordered)))
    deviation = np.abs(values - np.median(ordered[start : ends[start]]))
    # Where real values spread widely, the stretch that gives the scale widens with it.
    limit = BULK
    for _ in range(3):
        limit = max(BULK, BULK_SDS * robust_sd(deviation[deviation <= limit], ROUNDING))
    return deviation <= limit


def _effects(residual: Floats, group: Ints, n_groups: int) -> Floats:
    """Each group's median, shrunk by n / (n + 1)."""
    count = np.bincount(group, minlength=n_groups)
    order = np.argsort(residual)
    ordered = np.append(residual[order[np.argsort(group[order], kind="stable")]], 0.0)
    start = np.cumsum(count) - count
    median = (ordered[start + (count - 1) // 2] + ordered[start + count // 2]) / 2
    return np.where(count >= LEAST_GROUP, median * count / (count + 1), 0.0)
