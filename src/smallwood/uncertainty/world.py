"""A fitted model as a generator of populations."""

from typing import Protocol

import numpy as np

from smallwood.numerics.arrays import Floats


class World(Protocol):
    redraws_sample: bool
    """Whether a replicate draws a new sample. If not, it observes the real respondents again, so that
    the error is conditional on the sample that the office has."""

    def draw(self, levels: Floats, rng: np.random.Generator, new_effects: bool) -> Floats:
        """A value of the target for each of the N units.

        `levels` are N uniform numbers in (0, 1): each unit gets the residual at that quantile of its
        distribution, so that a caller can make two targets depend on each other. The bootstrap asks for
        `new_effects`, drawn from `rng`; an estimate of a quantile keeps the fitted domain effects.
        """

    def respondent_levels(self) -> Floats:
        """The quantile at which each respondent's own residual lies."""
