"""The frame, the registers and the survey after linkage."""

from dataclasses import dataclass, field

import pandas as pd

from smallwood.findings import Finding

RESPONDENT, NONRESPONDENT, INACTIVE = "respondent", "nonrespondent", "inactive"
MISSING = "(missing)"
"""The code of units that have none."""


@dataclass(frozen=True)
class Linked:
    """Population units are sorted by id, so that the order of input rows changes nothing.

    From here on a unit is its row position. Users' column names and ours never share a table.
    """

    ids: pd.DataFrame
    """N rows: the frame's id columns, as text."""
    codes: pd.DataFrame
    """N rows: each column that names a stratum, domain or group, as a categorical of text with no gaps."""
    covariates: pd.DataFrame
    """N rows: each covariate and size measure, as float64 or as a categorical of text. Both may have gaps."""
    selected: pd.DataFrame
    """One row for each selected unit, ascending: `unit`, `status` and, if supplied, `design_weight`."""
    answers: pd.DataFrame
    """The same rows as `selected`: each target as float64, NaN where it was not reported."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Diagnostics, such as link rates."""
    findings: list[Finding] = field(default_factory=list)
