"""Moving robust predictions so that the overall total has the outliers' mass back, or equals a given one."""

import numpy as np

from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.division import divide
from smallwood.survey.data import TargetData

SHARED_MOVE = 0.006
"""The most that one answer moves another domain. It leaves room under 1% for what the model does."""
ORDINARY = 1 / 3
"""The part of that bound which is shared in proportion. More lost under Neyman, and less under a plan."""
MOST_BOUNDED = 0.05
"""In a small round, or for a rare item, ordinary answers pass that bound, and cutting them would bias the
total. So the bound rises until it holds back at most this share of the answers other than zero."""
OWN_MOVE = 1.5
"""The most that one answer moves its own domain's predicted part, over that domain's share of all that is
predicted. A small domain has little to give to the overall total, and much to lose by noise."""


def benchmarked(data: TargetData, prediction: Floats, volatility: Floats) -> Floats:
    """The predictions plus the respondents' conditional biases B = (w - 1)(y - prediction), each one bounded.

    Each B is spent in three steps. Its ordinary part goes to all domains, by their predicted totals times
    their variances. The next part, up to `SHARED_MOVE`, is mostly noise. It goes by the squares of the
    totals, which raises the relative errors least. The rest stays in its own domain, up to `OWN_MOVE` and to
    the noise sum |shared B| / sqrt(n), which protects the regions that hold the domain.
    """
    population = data.population
    magnitude = np.abs(prediction)
    unobserved = _unobserved(data, magnitude)
    predicted = np.bincount(population.domain, unobserved)
    if not predicted.any():
        return prediction
    biases = data.sample.conditional_biases(prediction) * _for_take_none(data, unobserved)
    if data.sample.is_binary:
        # A yes is no outlier, so nothing is held back, and no domain keeps the luck of its own sample.
        return _moved(data, prediction, biases.sum() / predicted.sum())

    totals = np.bincount(population.domain, magnitude)
    by_variance = predicted * volatility**2 / (predicted @ volatility**2)
    by_squares = predicted * totals / (predicted @ totals)
    limit = ORDINARY * divide(SHARED_MOVE * totals, by_variance, np.inf).min()
    if data.sample.y.any():
        limit = max(limit, np.quantile(np.abs(biases[data.sample.y != 0]), 1 - MOST_BOUNDED, method="lower"))
    ordinary = np.clip(biases, -limit, limit)
    room = np.maximum(SHARED_MOVE * totals - limit * by_variance, 0)
    limit = divide(room, by_squares, np.inf).min()
    exceptional = np.clip(biases - ordinary, -limit, limit)

    shared = ordinary + exceptional
    domain = population.domain[data.sample.rows]
    noise = np.abs(shared).sum() / np.sqrt(len(shared))
    limits = np.minimum(OWN_MOVE * predicted**2 / predicted.sum(), noise)[domain]
    own = np.bincount(domain, np.clip(biases - shared, -limits, limits), len(predicted))
    moves = divide(ordinary.sum() * by_variance + exceptional.sum() * by_squares + own, predicted)
    return _moved(data, prediction, moves[population.domain])


def scaled_to(data: TargetData, prediction: Floats, total: float) -> Floats:
    """The predictions, moved in proportion to their magnitudes until the overall total is `total`."""
    predicted = _unobserved(data, np.abs(prediction)).sum()
    if predicted == 0:
        return prediction
    return _moved(data, prediction, (total - data.completed(prediction).sum()) / predicted)


def _unobserved(data: TargetData, values: Floats) -> Floats:
    values = values.copy()
    values[data.sample.rows] = 0
    return values


def _for_take_none(data: TargetData, unobserved: Floats) -> float:
    """No respondent stands for a take-none stratum, so it is taken to lack the same share as the others."""
    units = data.weighted_units
    represented = np.delete(unobserved, units.rows[units.take_none]).sum()
    return unobserved.sum() / represented if represented else 1.0


def _moved(data: TargetData, prediction: Floats, share: Floats | float) -> Floats:
    """Predictions that were never negative stay so, and those of a yes or no stay probabilities."""
    moved = prediction + np.abs(prediction) * np.maximum(share, -1 if prediction.min() >= 0 else -np.inf)
    if not data.sample.is_binary:
        return moved
    unobserved: Bools = _unobserved(data, moved) > 0
    capped = np.minimum(moved, 1)
    room = capped * (1 - capped)
    excess = (moved - capped)[unobserved].sum()
    return np.minimum(capped + room * excess / (room[unobserved].sum() or 1), 1)
