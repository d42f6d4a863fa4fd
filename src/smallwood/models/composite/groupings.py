"""The classifications besides the model domain that the composite model allows for."""

import numpy as np
import pandas as pd

from smallwood.config.sampling import STRATUM
from smallwood.numerics.arrays import Ints
from smallwood.survey.data import Population

MAX_LEVELS = 30
"""A classification with more levels gets no coefficients in the baselines."""


def design_variables(population: Population) -> dict[str, pd.Series]:
    """The variables of the strata that the config has not put in the model.

    A model that ignores them mistakes the oversampled strata for the population. Planned strata are bands
    of size, which the model knows already.
    """
    known = {*population.covariates, *population.domain_labels, population.size_name, STRATUM}
    levels = {
        name: pd.factorize(labels) for name, labels in population.stratum_labels.items() if name not in known
    }
    return {
        str(name): pd.Series(pd.Categorical.from_codes(codes[population.stratum], labels))
        for name, (codes, labels) in levels.items()
    }


def has_many_levels(column: pd.Series) -> bool:
    """Whether it is a classification with too many levels for a coefficient each."""
    return column.dtype == "category" and len(column.cat.categories) > MAX_LEVELS


def groupings(population: Population) -> list[Ints]:
    """Each unit's group in each classification that gets random effects, coarsest first.

    They are the variables of a model domain that has several, strata of many levels, and the other
    categorical covariates, whose effects the linear baseline takes to be the same at all sizes.
    """
    parts = [pd.factorize(labels)[0] for _, labels in population.domain_labels.items()]
    levels = [part[population.domain] for part in parts if part.max() + 1 < population.n_domains]
    for name, column in {**population.covariates, **design_variables(population)}.items():
        outside_design = column.dtype == "category" and name not in population.stratum_labels
        if (outside_design or has_many_levels(column)) and name not in population.domain_labels:
            levels.append(pd.factorize(column.array.codes)[0])
    return sorted((level.astype(np.int32) for level in levels), key=np.max)
