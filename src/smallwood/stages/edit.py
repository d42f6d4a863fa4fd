"""Mark the figures that rest on a queried value."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.stages.combine import Combined
from smallwood.survey.domains import Domains, matching_rows
from smallwood.survey.linked import Linked

QUERIED = "queried"


def with_queries(combined: Combined, linked: Linked, queries: pd.DataFrame, config: Config) -> Combined:
    """The results with the table `queries`, and a flag on each figure whose domain holds a queried unit."""
    combined = replace(combined, tables={**combined.tables, "queries": queries})
    if queries.empty:
        return combined
    estimates = combined.estimates
    domains = Domains.of(linked.codes, config.breakdowns)
    keys = ["breakdown", *config.breakdown_variables()]
    cell = matching_rows(estimates[keys], domains.labels.reindex(columns=keys))
    flagged = np.zeros(len(estimates), bool)
    for (target, indicator), rows in estimates.groupby(["target", "indicator"]).indices.items():
        units = queries["unit"][queries["column"].isin(_columns_used(target, indicator, config))]
        flagged[rows] = (domains.sum(rows=units.to_numpy()) > 0)[cell[rows]]
    flags = [
        [*old, QUERIED] if new else list(old) for old, new in zip(estimates["flags"], flagged, strict=True)
    ]
    return replace(combined, estimates=estimates.assign(flags=flags))


def _columns_used(target: str, indicator: str, config: Config) -> list[str]:
    """The answers and covariates that a figure rests on."""
    others = [
        name
        for one in config.targets[target].indicators
        if one.name == indicator
        for name in one.other_targets
    ]
    targets = [target, *others]
    settings = [config.targets[name] for name in targets]
    covariates = [name for each in settings for name in [*each.covariates, each.size] if name]
    return [*targets, *covariates]
