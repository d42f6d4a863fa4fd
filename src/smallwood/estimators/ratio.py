"""The combined ratio estimator."""

import numpy as np

from smallwood.estimators.base import Fit
from smallwood.estimators.design_based import Winsorisable
from smallwood.estimators.design_total import CALIBRATION_FACTOR
from smallwood.survey.data import TargetData


class Ratio(Winsorisable):
    """T_d = R X_d + sum over the domain's sample of w (y - R x), with R = sum w y / sum w x (Cochran 1977).

    x is the size measure and X_d its total in the domain. Overall this is R X.
    """

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        units, size = data.weighted_units, data.population.size
        x, weight = size[units.rows], units.weight * ~units.take_none
        # Where sizes of both signs largely cancel, their sum can't be divided by. Mirrored, they don't.
        cancels = abs(weight @ x) < (weight @ np.abs(x)) / 2
        sign = np.where(cancels & (x < 0), -1.0, 1.0)
        estimated_size = weight @ (sign * x) or np.inf
        ratio = weight @ (sign * units.y) / estimated_size
        factors = 1 + sign * (size.sum() - units.weight @ x) / estimated_size
        parameters = {"size": data.population.size_name, "ratio": float(ratio)}
        return Fit(ratio * size, parameters, {CALIBRATION_FACTOR: factors})
