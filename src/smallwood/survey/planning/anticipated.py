"""The errors that a design is anticipated to give, as a function of each stratum's sampling fraction."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Bools, Floats

DESIGN_SHARE = 0.2
"""The share of a figure's design variance that is kept whatever the model promises. It makes the plan
sample units of every size, without which nothing could show that the model fails for the small ones."""


@dataclass(frozen=True)
class Anticipation:
    """A row for each figure, which is one target's total in one domain, and a column for each stratum.

    With p the share of a stratum that is observed, a design-based figure has the squared CV

        sum of noise (1 / p - 1) = E + W,    E = sum of noise (1 - p),    W = sum of noise (1 - p)^2 / p

    E comes from the unobserved units themselves, and W from learning their level from the sample. A model
    with domain effects also knows that level beforehand, up to the variance A = (sum of effect (1 - p))^2.
    As in the Fay-Herriot model it combines the two, so that A W / (A + W) takes the place of W.
    """

    noise: sparse.csr_array
    """The figure's residual variance summed over the stratum's units, over its squared total."""
    response: Floats
    """Each stratum's expected response rate."""
    effect: sparse.csr_array | None = None
    """The stratum's share of the figure's total, times the sd of the domain effects."""
    shrinks: Floats | float = 0.0
    """For each figure, 1 if the model's variance replaces W, and 0 if it is design-based."""

    def of_figures(self, chosen: Bools) -> "Anticipation":
        """The design variances of some of the figures."""
        return Anticipation(self.noise[np.flatnonzero(chosen)], self.response)

    def variances(self, fraction: Floats) -> Floats:
        """Each figure's squared CV."""
        return self._parts(fraction)[0]

    def gains(self, fraction: Floats) -> tuple[Floats, "Slopes"]:
        """The squared CVs, and how they fall as the sampling fractions rise."""
        variances, of_learning, of_effect = self._parts(fraction)
        return variances, Slopes(self, of_learning, of_effect)

    def _parts(self, fraction: Floats) -> tuple[Floats, Floats, Floats]:
        """The squared CVs, with their derivatives by W and by the root of A."""
        observed = fraction * self.response
        unobserved = 1 - observed
        own = self.noise @ unobserved
        learning = self.noise @ (unobserved**2 / observed)
        if self.effect is None:
            return own + learning, np.ones(len(own)), np.zeros(len(own))
        effect = self.effect @ unobserved
        trust = effect**2 / np.maximum(effect**2 + learning, np.finfo(float).tiny)
        share = self.shrinks * (1 - DESIGN_SHARE)
        variances = own + learning * (1 - share * (1 - trust))
        return variances, 1 - share * (1 - trust**2), share * 2 * effect * (1 - trust) ** 2


@dataclass(frozen=True)
class Slopes:
    """The derivatives of the squared CVs at one allocation."""

    anticipation: Anticipation
    of_learning: Floats
    of_effect: Floats

    def weighted(self, weights: Floats) -> tuple[Floats, Floats]:
        """a and b, such that the weighted sum of squared CVs has the slope -(a / f^2 + b) in a fraction f."""
        model = self.anticipation
        curved = (weights * self.of_learning) @ model.noise
        if model.effect is None:
            return curved / model.response, np.zeros(len(curved))
        straight = (weights * (1 - self.of_learning)) @ model.noise + (
            weights * self.of_effect
        ) @ model.effect
        return curved / model.response, straight * model.response
