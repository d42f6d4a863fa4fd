"""The largest rounds that are accepted."""

from collections.abc import Iterator

import pandas as pd

from smallwood.config import Config
from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.survey.domains import group_codes, partitions

MAX_DOMAINS = 200_000
"""In all breakdowns together; also the limit for the strata and for a target's model domains."""
MAX_CATEGORIES = 10_000
ID_LIKE_SHARE = 0.9
ID_LIKE_COUNT = 50
"""A column with this many distinct values, both as a share of the units and as a count, is an identifier."""


def _is_identifier(distinct: int, n_units: int) -> bool:
    return distinct >= max(ID_LIKE_COUNT, ID_LIKE_SHARE * n_units)


def exceeded_limits(codes: pd.DataFrame, covariates: pd.DataFrame, config: Config) -> Iterator[Finding]:
    """An error for too many domains, strata or categories, and for a code that is really an identifier."""

    def count(columns: list[str]) -> int:
        return int(group_codes(codes, columns).max()) + 1

    def refusal(source: str, message: str, remedy: str, column: str = "") -> Finding:
        return Finding("error", "limit", message, source, column, remedy=remedy)

    for name, columns in config.breakdowns.items():
        for column in columns:
            if _is_identifier(distinct := len(codes[column].cat.categories), len(codes)):
                message = f"It has {distinct:,} values for {len(codes):,} units, like a unit id."
                yield refusal(f"breakdowns.{name}", message, "Break down by a classification.", column)
    sizes = {
        "breakdowns": sum(map(count, partitions(codes, config.breakdowns).values())),
        "design.strata": count(config.design.strata),
    }
    model_domains = {tuple(target.model_domain) for target in config.targets.values() if target.model_domain}
    sizes |= {f"model_domain [{listing(columns)}]": count(list(columns)) for columns in sorted(model_domains)}
    for key, size in sizes.items():
        if size > MAX_DOMAINS:
            message = f"{size:,} groups are more than the limit of {MAX_DOMAINS:,}."
            yield refusal(key, message, "Use coarser codes.")
    for name, column in covariates.select_dtypes("category").items():
        distinct = len(column.cat.categories)
        if distinct > MAX_CATEGORIES or _is_identifier(distinct, column.count()):
            message = f"{distinct:,} categories are too many: over {MAX_CATEGORIES:,}, or one for each unit."
            remedy = "If it is an amount, list it under `numeric`. Else use a coarser code."
            yield refusal("covariates", message, remedy, name)
