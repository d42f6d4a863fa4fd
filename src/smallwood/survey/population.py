"""The frame side of one target: its covariates, size measure and model domains."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.survey.data import Population
from smallwood.survey.domains import group_codes, group_labels
from smallwood.survey.linked import Linked
from smallwood.survey.size import candidates_at, filled, numeric_columns, ranked, size_errors
from smallwood.survey.strata import Strata


def population_of(
    linked: Linked, config: Config, name: str, strata: Strata
) -> tuple[Population, pd.DataFrame]:
    """The population, and the table of the candidates for its size measure."""
    target = config.targets[name]
    columns = {column: _by_first_appearance(linked.covariates[column]) for column in target.covariates}
    covariates = pd.DataFrame(columns, index=linked.covariates.index, copy=False)
    considered = linked.covariates[list(dict.fromkeys(filter(None, [*target.covariates, target.size])))]
    numbers = numeric_columns(considered)
    if target.size and target.size not in numbers:
        raise InputError(f"{name}: the size measure {target.size} holds no numbers. Name another as `size`.")

    y = linked.answers[name].to_numpy()
    known = ~np.isnan(y)
    candidates = candidates_at(considered, strata.code, strata.selected[known])
    errors = size_errors(candidates, y[known], strata.design_weight[known])
    size_name = target.size or next(iter(ranked(errors)), None)
    table = {
        "covariate": pd.array(list(errors), "str"),
        "error": np.array(list(errors.values()), float),
        "n_missing": np.array([np.isnan(values).sum() for values in numbers.values()], int),
        "chosen": np.array([column == size_name for column in errors], bool),
    }
    size = filled(numbers.pop(size_name), numbers, strata.code) if size_name else np.ones(len(covariates))

    domain = group_codes(linked.codes, config.model_domain(name))
    labels = group_labels(linked.codes, config.model_domain(name), domain)
    population = Population(covariates, size, size_name, strata.code, domain, labels, target.size is None)
    return replace(population, stratum_labels=strata.labels), pd.DataFrame(table)


def size_findings(population: Population, candidates: pd.DataFrame, target: str) -> list[Finding]:
    """A note that says which size measure is used, and why."""
    name = population.size_name
    if name is None:
        message = (
            "No covariate is closer to proportional to the target than a constant, so it has no size measure."
        )
        return [Finding("note", "size_measure", message, target, remedy="`size` names one by hand.")]
    message = f"The size measure is {name}"
    message += ", which predicts the target best." if population.size_is_chosen else ", as the config says."
    if count := int(candidates["n_missing"][candidates["chosen"]].iloc[0]):
        message += f" Gaps in it, filled from other covariates and stratum medians: {count:,}."
    return [Finding("note", "size_measure", message, target)]


def joint_population(populations: Sequence[Population]) -> Population:
    """For targets that share one model: the first one's population, with the covariates of all."""
    first = populations[0]
    if len(populations) == 1:
        return first
    columns = {name: column for each in populations for name, column in each.covariates.items()}
    return replace(first, covariates=pd.DataFrame(columns, index=first.covariates.index, copy=False))


def _by_first_appearance(column: pd.Series) -> pd.Series:
    """Categories in an order that their labels have no say in, so that relabelling changes no result."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    codes = pd.unique(column.array.codes)
    return column.cat.set_categories(column.cat.categories[codes[codes >= 0]])
