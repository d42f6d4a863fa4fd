"""The last step of the size-aware bootstrap: what its populations leave out is added to the errors.

It is done here, and not in the populations, so that one breakdown has no bearing on another's errors.
"""

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.survey.domains import Domains
from smallwood.uncertainty.errors import ReplicateErrors
from smallwood.uncertainty.size_aware import SizeAwareWorld


class Adjustment:
    """It is worked out for totals, and carried in proportion to indicators that scale with their target."""

    def __init__(self, world: SizeAwareWorld, prediction: Floats, domains: Domains) -> None:
        self.domains, self.pools_bias = domains, world.pools_bias
        self.total = domains.sum(world.data.completed(prediction))
        self.predicted = domains.sum(world.unobserved(world.prediction))
        # Replicates have the errors of a domain with an average effect. This takes them to its own level.
        level = _ratio(self.predicted, domains.sum(world.unobserved(world.effects.centre)))
        self.scale = np.where(level > 0, level, 1) ** world.spread.power
        effect_variances = [world.unmodelled_variance(breakdown) for breakdown in domains.breakdowns]
        self.unmodelled = domains.repeat(effect_variances) * self.predicted**2

        sample = world.data.sample
        biases = sample.conditional_biases(prediction)
        self.design_variance = domains.sum(biases**2, sample.rows)
        self.contradiction = np.maximum(domains.sum(biases, sample.rows) ** 2 - self.design_variance, 0)
        # The populations' tails are thinner than real ones, which the overall level would feel most.
        level_variance = 0 if world.known_total is not None else self.design_variance[0]
        self.least = level_variance * _ratio(self.predicted, self.predicted[:1]) ** 2

    def mse(self, errors: ReplicateErrors, estimate: Floats) -> Floats:
        units = self._units(estimate)
        variance = np.maximum(errors.mse - errors.bias**2, 0) * self.scale**2
        squared_bias: Floats = (errors.bias * self.scale) ** 2
        if self.pools_bias:
            squared_bias = self._pooled(squared_bias, units)
        return np.maximum(variance + squared_bias, units * self.least) + units * self.unmodelled

    def for_interval(self, mse: Floats, estimate: Floats) -> Floats:
        """The MSE is an average over domains like this one. Its interval widens where the domain's own
        respondents contradict the model, as far as they are precise enough to be believed."""
        units = self._units(estimate)
        return mse + units * self.contradiction * _ratio(mse, mse + units * self.design_variance)

    def _units(self, estimate: Floats) -> Floats:
        """What takes a variance of the total to one of the indicator."""
        return _ratio(estimate, self.total) ** 2

    def _pooled(self, squared_bias: Floats, units: Floats) -> Floats:
        """Each breakdown's squared bias, shared out by the squares of the domains' predicted parts."""
        usable = (units > 0) & ~np.isnan(squared_bias)
        of_totals, weights = (
            np.where(usable, each, 0) for each in (_ratio(squared_bias, units), self.predicted**2)
        )
        sums = [np.array([part.sum() for part in self.domains.split(each)]) for each in (of_totals, weights)]
        return np.where(usable, self.domains.repeat(_ratio(*sums)) * weights * units, squared_bias)


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator != 0)
