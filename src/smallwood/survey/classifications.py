"""The classifications of a linked round, for those who show its figures."""

import pandas as pd

from smallwood.survey.linked import Linked

COLUMNS = ["classification", "code", "label", "parent", "level", "depth", "role"]
CODE = "code"
AGGREGATE = "aggregate"
REST = "rest"
"""The units outside an aggregate. They are estimated and protected, but not published."""


def code_lists(linked: Linked) -> pd.DataFrame:
    """The `COLUMNS` for each code of each classification, with each parent above its parts.

    The top level has depth 0. The aggregates come last.
    """
    return linked.tables.get("classifications", pd.DataFrame(columns=COLUMNS))


def code_labels(linked: Linked) -> dict[str, dict[str, str]]:
    """For each variable that has a classification, such as `nace` or `nace:division`, its codes' labels."""
    labels: dict[str, dict[str, str]] = {}
    for name, codes in code_lists(linked).groupby("classification"):
        variables = [name, *(f"{name}:{level}" for level in codes["level"].dropna().unique())]
        labels |= {variable: dict(zip(codes["code"], codes["label"], strict=True)) for variable in variables}
    return labels
