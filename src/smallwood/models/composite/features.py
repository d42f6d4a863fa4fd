"""The covariates as the composite model uses them. They depend on the frame alone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.models.composite.groupings import design_variables, has_many_levels
from smallwood.models.linear.design_matrix import DesignMatrix, design_matrix
from smallwood.models.linear.formula import Factor, Term
from smallwood.numerics.arrays import Floats
from smallwood.numerics.sorting import dense_ranks
from smallwood.survey.data import Population
from smallwood.survey.size import floored, positive_size

SIZE, NO_SIZE = "(size)", "(no size)"
BENDS = {"(above the median size)": 0.5, "(in the largest tenth)": 0.9}
"""The quantiles of size at which the log-linear baseline may change its slope."""
SIZE_LIKE = 0.8
"""A covariate with this rank correlation to the size measure says most as a ratio to it."""
SKEWED = 1.2
"""A covariate that is hardly ever negative is taken in logs if its mean is this many times its median."""
DOMAINS_FOR_A_MEAN, MAX_DOMAIN_MEANS = 8, 4
USUAL_RATIOS = 3.0
UNITS_EXAMINED = 20_000


@dataclass(frozen=True)
class Features:
    population: Population
    """With the derived covariates in place of the user's, for the forest."""
    context: DesignMatrix
    """Where a unit stands among its peers, and its domain among the others. Each baseline has these."""
    linear: DesignMatrix
    log_linear: DesignMatrix


def features(population: Population) -> Features:
    """Call it as `population.derived(features)`."""
    size, logs = population.derived(positive_size), np.log(floored(population.derived(positive_size)))
    examined = slice(None, None, max(1, len(population) // UNITS_EXAMINED))
    others = population.covariates.drop(columns=[population.size_name], errors="ignore")
    for name, column in design_variables(population).items():
        if not has_many_levels(column):
            others[name] = column.array
    ratios = {
        f"{name} / size": others.pop(name).to_numpy() / size for name in _size_like(others, size, examined)
    }
    peers, domain_means = _distance_from_peers(population, logs), _domain_means(population, ratios)
    bends = {name: np.maximum(logs - np.quantile(logs, quantile), 0) for name, quantile in BENDS.items()}
    no_size = {NO_SIZE: (population.size <= 0).astype(float)} if (population.size <= 0).any() else {}

    context: list[Term] = [(), *((Factor(name),) for name in [*peers, *domain_means])]
    linear: list[Term] = [
        (),
        (Factor(SIZE),),
        *((Factor(SIZE), Factor(name)) for name in [*no_size, *ratios]),
    ]
    log_linear = [*context, *((Factor(name),) for name in [*bends, *no_size])]
    log_linear += [(Factor(name, "log"),) for name in [SIZE, *ratios]]
    for name, column in others.items():
        if not has_many_levels(column):
            linear.append((Factor(str(name)),))
            log_linear.append((Factor(str(name), "log" if _skewed(column.iloc[examined]) else ""),))

    def with_columns(columns: dict[str, Floats]) -> Population:
        covariates = pd.DataFrame({SIZE: size, **columns, **others}, index=others.index, copy=False)
        return replace(population, covariates=covariates, size=size, size_name=SIZE)

    for_forest = {**peers, **no_size, **ratios}
    for_baselines = with_columns({**for_forest, **domain_means, **bends})
    designs = [design_matrix(for_baselines, tuple(terms)) for terms in (context, linear, log_linear)]
    return Features(with_columns(for_forest), *designs)


def _distance_from_peers(population: Population, logs: Floats) -> dict[str, Floats]:
    """Firms regress to the mean of their own kind. A slope on size would raise industries of small firms."""
    peers = dense_ranks(population.stratum.astype(np.int64) * population.n_domains + population.domain)
    sized = population.size > 0
    means = np.bincount(peers, logs * sized) / np.maximum(np.bincount(peers, sized), 1)
    distance = (logs - means[peers]) * sized
    return {"(below its peers)": np.maximum(-distance, 0), "(above its peers)": np.maximum(distance, 0)}


def _domain_means(population: Population, ratios: dict[str, Floats]) -> dict[str, Floats]:
    """Each domain's mean log ratio. What an industry shares, such as its season, needs its own slope."""
    means: dict[str, Floats] = {}
    for name in list(ratios)[: min(population.n_domains // DOMAINS_FOR_A_MEAN, MAX_DOMAIN_MEANS)]:
        known = (ratios[name] > 0) & (population.size > 0)
        if known.any():
            logs, domain = np.log(ratios[name][known]), population.domain[known]
            logs = np.clip(logs - np.median(logs), -np.log(USUAL_RATIOS), np.log(USUAL_RATIOS))
            sums, counts = (np.bincount(domain, values, population.n_domains) for values in (logs, None))
            means[f"(domain's {name})"] = (sums / (counts + 1))[population.domain]
    return means


def _size_like(covariates: pd.DataFrame, size: Floats, examined: slice) -> list[str]:
    """The closest first."""
    numbers = covariates.iloc[examined].select_dtypes("number").assign(**{SIZE: size[examined]})
    closeness = numbers.corr("spearman")[SIZE].drop(SIZE).round(9)
    return list(closeness[closeness > SIZE_LIKE].sort_values(ascending=False, kind="stable").index)


def _skewed(column: pd.Series) -> bool:
    return (
        column.dtype != "category" and (column < 0).mean() < 0.02 and column.mean() > SKEWED * column.median()
    )
