"""A fitted nested-error model, carried from the sample to each unit of the population."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.models.linear.nested_error import Method, NestedError, fit_nested_error
from smallwood.models.linear.specification import LinearSpecification
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData


@dataclass(frozen=True)
class LinearModel:
    """Its arrays hold N values on the model's scale."""

    data: TargetData
    specification: LinearSpecification
    model: NestedError

    @classmethod
    def fit(cls, data: TargetData, specification: LinearSpecification, method: Method) -> "LinearModel":
        """Estimate the coefficients, the variance components and the effects."""
        return cls(data, specification, fit_nested_error(specification.observations(data), method))

    @cached_property
    def fixed(self) -> Floats:
        """The fixed part x'b."""
        design = self.specification.design(self.data.population)
        return design.predict(self.model.coefficients, self.data.sample.rows)

    @cached_property
    def conditional(self) -> Floats:
        """The fixed part plus the domain's predicted effect."""
        return self.fixed + self.by_unit(self.model.effects)

    @cached_property
    def error_sd(self) -> Floats:
        """The standard deviation of each unit's own error."""
        return np.sqrt(self.model.residual_variance * self.specification.variances(self.data.population))

    @cached_property
    def conditional_variance(self) -> Floats:
        """Of an unobserved unit, given the sample: its own error and that of its domain's effect."""
        return self.error_sd**2 + self.by_unit(np.sqrt(self.model.effect_error_variance)) ** 2

    def by_unit(self, effects: Floats) -> Floats:
        """What these domain effects add to each unit."""
        population = self.data.population
        shifts = effects.take(population.domain)
        return shifts * self.specification.loading(population) if self.specification.random_slope else shifts

    def standardised_residuals(self) -> Floats:
        """The respondents' (t(y) - x'b - z v) / sd(e)."""
        sample = self.data.sample
        if self.model.residual_variance == 0:
            return np.zeros(len(sample))
        residuals = self.specification.transformation.forward(sample.y) - self.conditional[sample.rows]
        return residuals / self.error_sd[sample.rows]
