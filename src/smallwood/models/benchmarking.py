"""Moving predictions so that the overall total is design-consistent, or equals a given one."""

from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.data import TargetData

NOISE_ERRORS = 2.0
"""A gap up to this many standard errors may be the luck of the sample."""
LARGEST_MOVE = 0.5


@dataclass(frozen=True)
class Gap:
    """What the predictions for the unobserved units lack in all."""

    amount: float
    standard_error: float


def design_gap(data: TargetData, prediction: Floats) -> Gap:
    """The weighted sum of the residuals, winsorised on their conditional biases B = (w - 1) e.

    Subtracting (min B + max B) / 2 minimises the largest influence of a unit, and vanishes in large samples
    (Beaumont, Haziza and Ruiz-Gazen 2013).
    """
    sample = data.sample
    biases = sample.conditional_biases(prediction)
    amount = biases.sum() - (min(biases.min(), 0) + max(biases.max(), 0)) / 2
    # No unit stands for a take-none stratum: it is taken to lack the same share as the others.
    units = data.weighted_units
    take_none = np.abs(prediction[units.rows[units.take_none]]).sum()
    others = np.abs(prediction).sum() - np.abs(prediction[sample.rows]).sum() - take_none
    scale = 1 + take_none / others if others > 1e-9 * take_none else 1
    return Gap(float(scale * amount), float(scale * np.sqrt(biases @ biases)))


def closed(data: TargetData, prediction: Floats, gap: Gap) -> Floats:
    """The predictions, with the gap added to those of the unobserved units.

    The part that may be noise, mostly a few outliers, goes to each model domain by the square of its
    predicted total. That split raises the sum of squared relative errors least. The rest belongs to all
    units and is spread in proportion.
    """
    domain, magnitude = data.population.domain, np.abs(prediction)
    unobserved = magnitude.copy()
    unobserved[data.sample.rows] = 0
    predicted = np.bincount(domain, unobserved)
    if not predicted.any():
        return prediction
    noise = np.clip(gap.amount, -NOISE_ERRORS * gap.standard_error, NOISE_ERRORS * gap.standard_error)
    moves = np.clip(noise * predicted / (predicted @ predicted), -LARGEST_MOVE, LARGEST_MOVE)
    weights = predicted * (1 + moves)
    rest = max((gap.amount - moves @ predicted) / weights.sum(), -1 if prediction.min() >= 0 else -np.inf)
    moved = prediction + magnitude * (moves + rest * (1 + moves))[domain]
    return _as_probabilities(moved, unobserved > 0) if data.sample.is_binary else moved


def _as_probabilities(prediction: Floats, unobserved: Bools) -> Floats:
    """What lies above one goes to the units that have room for it."""
    capped = np.minimum(prediction, 1)
    room = capped * (1 - capped)
    excess = (prediction - capped)[unobserved].sum()
    return np.minimum(capped + room * excess / (room[unobserved].sum() or 1), 1)
