"""Everything that is chosen about a linear model before it is fitted. A bootstrap refit keeps it."""

from typing import Any

import numpy as np

from smallwood.config.base import Settings
from smallwood.models.linear.design_matrix import DesignMatrix, Scales, design_matrix
from smallwood.models.linear.error_variance import ErrorVariance, relative_variances
from smallwood.models.linear.formula import Formula, formula_text
from smallwood.models.linear.nested_error import Observations
from smallwood.models.linear.transformations import Transformation
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import Population, TargetData


class LinearSpecification(Settings):
    """The formula, the transformation, the error variance and the kind of domain effect."""

    formula: Formula
    transformation: Transformation = Transformation()
    scales: Scales = ()
    variance: ErrorVariance = ErrorVariance()
    random_slope: bool = False
    """Whether a domain's effect is proportional to the size measure, and not the same for all its units."""

    @classmethod
    def stored_in(cls, parameters: dict[str, Any]) -> "LinearSpecification":
        """Read it back from a fit's parameters."""
        return cls.model_validate(parameters["specification"])

    def parameters(self) -> dict[str, Any]:
        """The choices under the names of the options that set them, and the whole for a refit."""
        return {
            "formula": formula_text(self.formula),
            "variance_of": self.variance.column,
            "variance_power": self.variance.power,
            "variance_offset": self.variance.offset,
            "specification": self.model_dump(mode="json"),
        }

    def design(self, population: Population) -> DesignMatrix:
        """The columns of the fixed part."""
        return population.derived(design_matrix, self.formula, self.scales)

    def variances(self, population: Population) -> Floats:
        """Each unit's error variance, up to a constant."""
        return population.derived(relative_variances, self.variance)

    def loading(self, population: Population) -> Floats:
        """z, by which each unit multiplies its domain's effect."""
        return population.derived(_loading, self.random_slope)

    def observations(self, data: TargetData) -> Observations:
        """The respondents on the model's scale."""
        population = data.population
        rows = data.sample.rows
        return Observations(
            y=self.transformation.forward(data.sample.y),
            domain=population.domain[rows],
            n_domains=population.n_domains,
            x=self.design(population).rows(rows),
            precision=1 / self.variances(population)[rows],
            loading=self.loading(population)[rows],
        )


def _loading(population: Population, random_slope: bool) -> Floats:
    return np.abs(population.size) if random_slope else np.ones(len(population))
