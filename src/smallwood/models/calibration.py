"""The calibrated back-transformation."""

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.survey.data import Sample


def calibrated(prediction: Floats, sample: Sample) -> Floats:
    """Scale the N predictions m so that the sums over the sample of (w - 1) m and (w - 1) y agree.

    Each moves in proportion to |m|. That is one factor where all are positive, and stays stable where
    they have both signs and nearly cancel.
    """
    own = prediction[sample.rows]
    others = sample.design.represented
    magnitude = others @ np.abs(own)
    if magnitude == 0:
        return prediction
    return prediction + np.abs(prediction) * (others @ (sample.y - own) / magnitude)
