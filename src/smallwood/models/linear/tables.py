"""A fitted nested-error model as tables for the report."""

import numpy as np
import pandas as pd

from smallwood.models.linear.nested_error import NestedError
from smallwood.survey.data import TargetData
from smallwood.survey.domains import joined


def coefficients(model: NestedError, names: list[str]) -> pd.DataFrame:
    """Each estimable coefficient with its standard error."""
    errors = np.sqrt(np.diag(model.covariance))
    table = pd.DataFrame({"term": names, "estimate": model.coefficients, "standard_error": errors})
    return table[model.estimable].reset_index(drop=True)


def variance_components(model: NestedError) -> pd.DataFrame:
    """The variances of the domain effects and of the residuals."""
    variances = [model.effect_variance, model.residual_variance]
    return pd.DataFrame({"component": ["domain", "residual"], "variance": variances})


def domain_effects(model: NestedError, data: TargetData) -> pd.DataFrame:
    """Each model domain's effect, with its standard error and shrinkage."""
    errors = np.sqrt(model.effect_error_variance)
    return domain_table(data).assign(effect=model.effects, standard_error=errors, shrinkage=model.shrinkage)


def domain_table(data: TargetData) -> pd.DataFrame:
    """Each model domain's name and number of respondents."""
    population = data.population
    counts = np.bincount(population.domain[data.sample.rows], minlength=population.n_domains)
    return pd.DataFrame({"domain": joined(population.domain_labels), "n_sample": counts})
