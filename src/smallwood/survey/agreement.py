"""Whether a model's domain totals disagree with what the sample itself says."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from smallwood.arrays import Floats
from smallwood.survey.data import Sample
from smallwood.survey.domains import Breakdown

LEVEL = 0.001
ALLOWANCE = 1.5
"""A sound model has errors of its own, and skewed residuals inflate the statistic as well."""


@dataclass(frozen=True)
class Agreement:
    statistic: float
    threshold: float
    domains: int

    @property
    def disagrees(self) -> bool:
        return self.statistic > self.threshold


def conditional_biases(sample: Sample, prediction: Floats) -> Floats:
    """B = (w - 1)(y - prediction): what each respondent says that the predictions for the others lack."""
    return (sample.weight - 1) * (sample.y - prediction[sample.rows])


def agreement(sample: Sample, prediction: Floats, breakdown: Breakdown) -> Agreement:
    """The mean over domains of z^2, with z = sum B / sqrt(sum B^2) over the conditional biases.

    The sum of B is the direct total less the model's, once the sample's luck in covariates is taken out.
    Unlike a Wald statistic, z can't be large in a domain of two respondents who happen to agree.
    """
    biases = conditional_biases(sample, prediction)
    biases[np.abs(biases) < 1e-6 * np.abs(sample.y).mean()] = 0
    squares = breakdown.sum(biases**2, sample.rows)
    tested = squares > 0
    if not (count := int(tested.sum())):
        return Agreement(0.0, 0.0, 0)
    statistic = np.mean(breakdown.sum(biases, sample.rows)[tested] ** 2 / squares[tested])
    return Agreement(float(statistic), float(ALLOWANCE * chdtri(count, LEVEL) / count), count)
