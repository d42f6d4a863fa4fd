"""The stratified Horvitz-Thompson estimator."""

from typing import ClassVar

import numpy as np

from smallwood.estimators.base import Fit
from smallwood.estimators.design_based import Winsorisable
from smallwood.survey.data import TargetData


class Direct(Winsorisable):
    """T_d = sum over the domain's sample of w y (Horvitz and Thompson 1952).

    Its variance is the stratified formula on y times the domain's indicator, so domains may cross strata.
    """

    assisted: ClassVar[bool] = False

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """No model: every prediction is zero."""
        return Fit(np.zeros(len(data.population)))
