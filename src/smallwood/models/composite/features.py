"""The covariates as the composite model uses them. They depend on the frame alone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.models.composite.groupings import design_variables, has_many_levels
from smallwood.models.linear.design_matrix import DesignMatrix, design_matrix
from smallwood.models.linear.formula import Factor, Term
from smallwood.numerics.arrays import Floats
from smallwood.numerics.quantiles import weighted_quantile
from smallwood.survey.data import Population
from smallwood.survey.size import positive_size

SIZE = "(size)"
NO_SIZE = "(no size)"
SIZE_LIKE = 0.8
"""A covariate with this rank correlation to the size measure says most as a ratio to it."""
PER_COEFFICIENT = 4
"""The fewest respondents for each coefficient, and the fewest domains for each that they alone inform."""
UNITS_EXAMINED = 20_000
"""Enough for a correlation or a skewness, and quick on a national frame."""


@dataclass(frozen=True)
class Features:
    """The inputs of the forest and of the baselines."""

    population: Population
    """With the derived covariates in place of the user's, for the forest."""
    domain_level: DesignMatrix
    """A constant, and what a whole model domain shares. Each baseline has these."""
    linear: DesignMatrix
    log_linear: DesignMatrix


def features(population: Population) -> Features:
    """Call it as `population.derived(features)`."""
    size = population.derived(positive_size)
    examined = slice(None, None, max(1, len(population) // UNITS_EXAMINED))
    others = population.covariates.drop(columns=[population.size_name], errors="ignore")
    for name, column in design_variables(population).items():
        if not has_many_levels(column):
            others[name] = column.array
    ratios = {
        f"{name} / size": others.pop(name).to_numpy() / size for name in _size_like(others, size, examined)
    }
    domain_ratios = _domain_ratios(population, ratios)
    no_size = {NO_SIZE: (population.size <= 0).astype(float)} if (population.size <= 0).any() else {}

    domain_level: list[Term] = [(), *((Factor(name),) for name in domain_ratios)]
    linear: list[Term] = [(), (Factor(SIZE),)]
    linear += [(Factor(SIZE), Factor(name)) for name in [*no_size, *ratios]]
    log_linear = [*domain_level, *((Factor(name),) for name in no_size)]
    log_linear += [(Factor(name, "log"),) for name in [SIZE, *ratios]]
    for name, column in others.items():
        if not has_many_levels(column):
            skewed = column.dtype != "category" and column.iloc[examined].skew() > 1
            linear.append((Factor(str(name)),))
            log_linear.append((Factor(str(name), "log" if skewed else ""),))

    def with_columns(columns: dict[str, Floats]) -> Population:
        covariates = pd.DataFrame({SIZE: size, **columns, **others}, index=others.index, copy=False)
        return replace(population, covariates=covariates, size=size, size_name=SIZE)

    for_baselines = with_columns({**no_size, **ratios, **domain_ratios})
    designs = [design_matrix(for_baselines, tuple(terms)) for terms in (domain_level, linear, log_linear)]
    return Features(with_columns({**no_size, **ratios}), *designs)


def _domain_ratios(population: Population, ratios: dict[str, Floats]) -> dict[str, Floats]:
    """The log of each domain's median ratio, with larger units counting more.

    For last year's same season over the latest period, this is the domain's seasonal factor. It needs a slope
    of its own, since a season that lifts an industry means something else than one firm's growth.
    """
    columns: dict[str, Floats] = {}
    for name in list(ratios)[: population.n_domains // PER_COEFFICIENT]:
        known = np.flatnonzero((ratios[name] > 0) & (population.size > 0))
        if len(known):
            logs = np.log(ratios[name][known])
            weight = np.sqrt(population.size[known])
            medians = np.full(population.n_domains, np.median(logs))
            for domain, own in pd.Series(logs).groupby(population.domain[known]).indices.items():
                medians[domain] = weighted_quantile(logs[own], weight[own], 0.5)
            columns[f"(domain's {name})"] = medians[population.domain]
    return columns


def _size_like(covariates: pd.DataFrame, size: Floats, examined: slice) -> list[str]:
    """The closest first. Rounding must not decide their order."""
    numbers = covariates.iloc[examined].select_dtypes("number").assign(**{SIZE: size[examined]})
    closeness = numbers.corr("spearman")[SIZE].drop(SIZE).astype(np.float32)
    return list(closeness[closeness > SIZE_LIKE].sort_values(ascending=False, kind="stable").index)
