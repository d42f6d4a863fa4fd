"""The combined ratio estimator."""

import numpy as np

from smallwood.estimators.base import Fit
from smallwood.estimators.design_based import Winsorisable
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.survey.linearised import Regression


class Ratio(Winsorisable):
    """T_d = R X_d + sum over the domain's sample of w (y - R x), with R = sum w y / sum w x (Cochran 1977).

    x is the size measure and X_d its total in the domain. Overall this is R X.
    """

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """The predictions R x."""
        units = data.weighted_units
        ratio = (units.weight * _instrument(data)) @ units.y
        return Fit(ratio * data.population.size, {"size": data.population.size_name, "ratio": float(ratio)})

    def regression(self, data: TargetData, domains: Domains) -> Regression:
        """A unit's calibration factor for a domain is 1_d + (X_d - the estimate of X_d) / sum w x."""
        units = data.weighted_units
        size = data.population.size
        gaps = domains.sum(size) - domains.sum(units.weight * size[units.rows], units.rows)
        instrument = _instrument(data)[~units.take_none, None]
        basis = np.sqrt(np.abs(instrument * size[units.rows[~units.take_none], None]))
        return Regression(instrument, gaps[None], basis)


def _instrument(data: TargetData) -> Floats:
    """R is the weighted sum of y times this: one over the estimated total of x."""
    units = data.weighted_units
    x = data.population.size[units.rows] * ~units.take_none
    # Where sizes of both signs largely cancel, their sum can't be divided by. Mirrored, they don't.
    cancels = abs(units.weight @ x) < (units.weight @ np.abs(x)) / 2
    sign = np.where(cancels & (x < 0), -1.0, 1.0) * ~units.take_none
    return sign / (units.weight @ (sign * x) or np.inf)
