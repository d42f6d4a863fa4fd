"""The errors that a design is anticipated to give, as a function of each stratum's sampling fraction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from smallwood.numerics.arrays import Bools, Floats, Ints

DESIGN_SHARE = 0.2
"""The share of a figure's design variance that is kept whatever the model promises. It makes the plan
sample units of every size, without which nothing could show that the model fails for the small ones."""
TINY = 1e-100
"""It keeps the formulas defined for a census."""

Slopes = Callable[[Floats], tuple[Floats, Floats]]
"""For weights of the figures, a and b such that their weighted squared CVs have the slope -(a / f^2 + b)
in each stratum's sampling fraction f."""


@dataclass(frozen=True)
class Anticipation:
    """A row for each figure, which is one target's total in one domain, and a column for each stratum.

    With p the share of a stratum that is observed, a design-based figure has the squared CV

        sum of noise (1 / p - 1) = E + W,    E = sum of noise (1 - p),    W = sum of noise (1 - p)^2 / p

    E comes from the unobserved units themselves, and W from learning their level from the domain's sample.
    A model also knows that level from the whole sample, up to the domain's effect and the overall error:

        A = F^2 (1 + W_0 / F_0^2),    F = sum of effect (1 - p),    with 0 for the overall total

    As in the Fay-Herriot model it combines the two, so that A W / (A + W) takes the place of W.
    """

    noise: sparse.csr_array
    """The figure's residual variance summed over the stratum's units, over its squared total."""
    response: Floats
    """Each stratum's expected response rate."""
    effect: sparse.csr_array | None = None
    """For a model: the stratum's share of the figure's total, times the sd of the domain effects."""
    overall: Ints | None = None
    """For a model: the row of each figure's overall total, which is benchmarked and so design-based."""

    def of_figures(self, chosen: Bools) -> "Anticipation":
        """The design variances of some of the figures."""
        return Anticipation(self.noise[np.flatnonzero(chosen)], self.response)

    def variances(self, fraction: Floats) -> Floats:
        """Each figure's squared CV."""
        return self.gains(fraction)[0]

    def gains(self, fraction: Floats) -> tuple[Floats, Slopes]:
        """The squared CVs, and how they fall as the sampling fractions rise."""
        observed = fraction * self.response
        unobserved = 1 - observed
        own = self.noise @ unobserved
        learning = self.noise @ (unobserved**2 / observed)
        effects = self.effect
        overall = self.overall
        if effects is None or overall is None:
            return own + learning, lambda weights: (weights @ self.noise / self.response, 0 * fraction)

        effect = effects @ unobserved + TINY
        widening = (learning / effect**2)[overall]
        prior = effect**2 * (1 + widening)
        trust = prior / (prior + learning)
        share = (overall != np.arange(len(own))) * (1 - DESIGN_SHARE)

        def slopes(weights: Floats) -> tuple[Floats, Floats]:
            of_prior = weights * share * (1 - trust) ** 2
            of_widening = np.bincount(overall, of_prior * effect**2, len(own))
            of_learning = weights * (1 - share * (1 - trust**2)) + of_widening / effect**2
            of_effect = 2 * (of_prior * effect * (1 + widening) - of_widening * widening / effect)
            straight = (weights - of_learning) @ self.noise + of_effect @ effects
            return of_learning @ self.noise / self.response, straight * self.response

        return own + learning * (1 - share * (1 - trust)), slopes
