"""The covariates as the composite model uses them. They depend on the frame alone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.arrays import Floats
from smallwood.models.design_matrix import DesignMatrix, design_matrix
from smallwood.models.formula import Factor, Term
from smallwood.models.size_ratio import log_size, peer_log_size, positive_size
from smallwood.survey.data import Population

SIZE, BELOW_PEERS, ABOVE_PEERS = "(size)", "(below its peers)", "(above its peers)"
BENDS = {"(above the median size)": 0.5, "(in the largest tenth)": 0.9}
"""The quantiles of size at which the log-linear baseline may change its slope."""
SIZE_LIKE = 0.8
"""A covariate with this rank correlation to the size measure says most as a ratio to it."""
SKEWED = 1.2
"""A covariate that is never negative is taken in logs if its mean is this many times its median."""
MAX_LEVELS = 30
"""A categorical covariate with more levels is left to the forest."""
UNITS_EXAMINED = 20_000


@dataclass(frozen=True)
class Features:
    population: Population
    """With the derived covariates in place of the user's, for the forest."""
    peers: DesignMatrix
    linear: DesignMatrix
    log_linear: DesignMatrix


def features(population: Population) -> Features:
    """Call it as `population.derived(features)`.

    A unit's distance from the typical size of its peers is a covariate, because firms regress to the mean
    of their own kind. A slope on the size itself would shift whole industries of small firms upwards.
    """
    size, logs = population.derived(positive_size), population.derived(log_size)
    distance = (logs - population.derived(peer_log_size)) * (population.size > 0)
    columns: dict[str, Floats | pd.Series] = {
        SIZE: size,
        BELOW_PEERS: np.maximum(-distance, 0),
        ABOVE_PEERS: np.maximum(distance, 0),
    }
    peers: list[Term] = [(), (Factor(BELOW_PEERS),), (Factor(ABOVE_PEERS),)]
    linear: list[Term] = [(), (Factor(SIZE),)]
    log_linear = [*peers, (Factor(SIZE, "log"),)]
    for name, quantile in BENDS.items():
        columns[name] = np.maximum(logs - np.quantile(logs, quantile), 0)
        log_linear.append((Factor(name),))
    if (population.size <= 0).any():
        columns["(no size)"] = (population.size <= 0).astype(float)
        linear.append((Factor(SIZE), Factor("(no size)")))
        log_linear.append((Factor("(no size)"),))

    examined = slice(None, None, max(1, len(population) // UNITS_EXAMINED))
    for name, column in population.covariates.drop(columns=[population.size_name], errors="ignore").items():
        name, part = str(name), column.iloc[examined]
        if column.dtype == "category":
            columns[name] = column
            if len(column.cat.categories) <= MAX_LEVELS:
                linear.append((Factor(name),))
                log_linear.append((Factor(name),))
        elif _follows(part, size[examined]):
            ratio = f"{name} / size"
            columns[ratio] = column.to_numpy() / size
            linear.append((Factor(SIZE), Factor(ratio)))
            log_linear.append((Factor(ratio, "log"),))
        else:
            columns[name] = column
            linear.append((Factor(name),))
            skewed = (part < 0).mean() < 0.02 and part.mean() > SKEWED * part.median()
            log_linear.append((Factor(name, "log" if skewed else ""),))

    covariates = pd.DataFrame(columns, index=population.covariates.index, copy=False)
    derived = replace(population, covariates=covariates, size=size, size_name=SIZE)
    designs = [design_matrix(derived, tuple(terms)) for terms in (peers, linear, log_linear)]
    return Features(replace(derived, covariates=covariates.drop(columns=list(BENDS))), *designs)


def _follows(column: pd.Series, size: Floats) -> bool:
    ranks = pd.DataFrame({"column": column.to_numpy(), "size": size}).dropna().rank()
    return bool((ranks.nunique() > 1).all() and ranks["column"].corr(ranks["size"]) > SIZE_LIKE)
