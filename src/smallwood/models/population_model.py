"""A fitted model as a generator of populations."""

from typing import Protocol

from smallwood.numerics.arrays import Floats


class PopulationModel(Protocol):
    """A population is a plain function of the fit and of the random numbers that are handed in."""

    redraws_sample: bool
    """Whether a replicate draws a new sample. If not, it observes the real respondents again, so that
    the error is conditional on the sample that the office has."""
    n_effects: int
    """The random effects: one for each model domain in its order, and then those of any other groups."""

    def draw(self, levels: Floats, scores: Floats | None = None) -> Floats:
        """A value of the target for each of the N units.

        `levels` are N uniform numbers in (0, 1): each unit gets the residual at that quantile of its
        distribution. `scores` are `n_effects` standard normal numbers, from which the bootstrap gets new
        effects. Without them the fitted effects stay, as in the estimate of a quantile.
        """

    def respondent_levels(self) -> Floats:
        """The quantile at which each respondent's own residual lies."""
