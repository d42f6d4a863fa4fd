"""A learner's correction to a baseline, trusted as far as its out-of-bag predictions earn."""

from dataclasses import dataclass

import numpy as np

from smallwood.models.learners import Ensemble
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide
from smallwood.numerics.robust import ROUNDING

LARGEST_SHARE = 1.5
"""A forest averages its signal towards zero, so a share above one can be right."""


@dataclass(frozen=True)
class Correction:
    """An ensemble that was fitted to a baseline's residuals, and how far it is believed."""

    ensemble: Ensemble
    share: float
    """What its predictions are multiplied by."""
    explained: float
    """The part of the residual variance that it removes, out of bag."""

    @classmethod
    def of(cls, ensemble: Ensemble) -> "Correction":
        """share = b (1 - var(b) / b^2), for the slope b of the residuals on their out-of-bag predictions.

        Several targets count alike and get one share, which keeps their identities.
        """
        weight = ensemble.training.weight
        residual = _centred(ensemble.training.y, weight)
        scale = np.sqrt(weight @ residual**2)
        residual = divide(residual, scale)
        predicted = divide(_centred(ensemble.out_of_bag, weight), scale)
        signal = np.sum(weight @ predicted**2)
        covariance = np.sum(weight @ (predicted * residual))
        if covariance <= ROUNDING:
            return cls(ensemble, 0.0, 0.0)
        slope = covariance / signal
        scores = weight * np.sum(predicted * (residual - slope * predicted), axis=1)
        share = float(np.clip(slope * (1 - scores @ scores / covariance**2), 0, LARGEST_SHARE))
        return cls(ensemble, share, float(share**2 * signal / np.count_nonzero(scale)))

    def predict(self) -> Floats:
        """The correction of all N units, out of bag for those that it learnt from."""
        return self.share * self.ensemble.predict()


def _centred(values: Floats, weight: Floats) -> Floats:
    columns = values.reshape(len(weight), -1)
    return columns - np.average(columns, axis=0, weights=weight)
