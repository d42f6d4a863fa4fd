"""Whether a model's domain totals disagree with what the sample itself says."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from smallwood.numerics.arrays import Floats
from smallwood.numerics.robust import winsorised
from smallwood.numerics.spread import Spread
from smallwood.survey.data import Sample
from smallwood.survey.domains import Breakdown

CLIP = 3.0
"""In robust standard deviations: the width of ordinary residuals leaves out only the far outliers."""
LEVEL = 0.001
"""A round tests many targets and breakdowns, and a false alarm marks every row of one."""
ALLOWANCE = 1.5
"""A sound model has errors of its own, and skewed residuals inflate the statistic as well."""


@dataclass(frozen=True)
class Agreement:
    """A test of the mean of z^2 over some domains."""

    statistic: float
    threshold: float
    domains: int

    @classmethod
    def of(cls, z: Floats) -> "Agreement":
        """The threshold is that of a chi-squared distribution, with an allowance."""
        if len(z) == 0:
            return cls(0.0, 0.0, 0)
        return cls(float(np.mean(z**2)), float(ALLOWANCE * chdtri(len(z), LEVEL) / len(z)), len(z))

    @property
    def disagrees(self) -> bool:
        """Whether the test fails."""
        return self.statistic > self.threshold


def agreement(sample: Sample, prediction: Floats, breakdown: Breakdown) -> Agreement:
    """The mean over domains of z^2, with z = sum B / sqrt(sum B^2) and B = (w - 1)(y - prediction).

    The sum of B is the direct total less the model's, once the sample's luck in covariates is taken out.
    Unlike a Wald statistic, z can't be large in a domain of two respondents who happen to agree.
    """
    magnitude = np.abs(prediction[sample.rows])
    residual = sample.y - prediction[sample.rows]
    residual[np.abs(residual) < 1e-6 * np.abs(sample.y).mean()] = 0
    biases = sample.design.conditional_biases(residual)
    scale = Spread.of(magnitude, residual).at(magnitude)
    # The respondents of a domain may all lack a rare item, so their own residuals are too small a measure.
    usual = (sample.design.represented * scale) ** 2 * np.mean(winsorised(residual / scale, CLIP) ** 2)
    squares = np.maximum(*(breakdown.sum(values, sample.rows) for values in (biases**2, usual)))
    tested = squares > 0
    return Agreement.of(breakdown.sum(biases, sample.rows)[tested] / np.sqrt(squares[tested]))
