"""A learner's correction to a baseline, trusted as far as its out-of-bag predictions earn."""

from dataclasses import dataclass

import numpy as np

from smallwood.models.composite.relative import Respondents, fit_relative, working_residuals
from smallwood.models.learners import Ensemble, Learner, Training
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Population

LARGEST_SHARE = 1.5
"""A forest averages its signal towards zero, so a share above one can be right."""


@dataclass(frozen=True)
class Correction:
    ensemble: Ensemble
    share: float
    """What its predictions are multiplied by."""
    explained: float
    """The part of the baseline's residual variance that it removes, out of bag."""

    @classmethod
    def of(cls, ensemble: Ensemble) -> "Correction":
        """Regress the residuals on their out-of-bag predictions, and shrink the slope by its own noise."""
        weight = ensemble.training.weight
        residual, predicted = (
            values - np.average(values, weights=weight)
            for values in (ensemble.training.y, ensemble.out_of_bag)
        )
        signal, covariance = weight @ predicted**2, weight @ (predicted * residual)
        if covariance <= 1e-16 * weight.sum():
            return cls(ensemble, 0.0, 0.0)
        slope = covariance / signal
        noise = np.sum((weight * predicted * (residual - slope * predicted)) ** 2) / covariance**2
        share = float(np.clip(slope * (1 - noise), 0, LARGEST_SHARE))
        return cls(ensemble, share, float(share**2 * signal / (weight @ residual**2)))

    def factors(self) -> Floats:
        return np.exp(self.share * self.ensemble.predict())


@dataclass(frozen=True)
class Corrector:
    """Two passes of MERF: the domain effects of the first still hold the domains' mix of covariates."""

    population: Population
    rows: Ints
    respondents: Respondents
    baseline: Floats
    """The respondents' predictions so far."""

    def first_pass(self, learner: Learner, rng: np.random.Generator) -> Correction:
        residual, precision = self._residuals(self.baseline)
        return Correction.of(learner.fit(Training(self.population, self.rows, residual, precision), rng))

    def second_pass(self, first: Correction) -> Correction:
        learnt = first.share * first.ensemble.out_of_bag
        residual, precision = self._residuals(self.baseline * np.exp(learnt))
        return Correction.of(first.ensemble.refit(learnt + residual, precision))

    def _residuals(self, offset: Floats) -> tuple[Floats, Floats]:
        return working_residuals(self.respondents.y, fit_relative(self.respondents, offset).fitted)
