"""The frame, the registers and the survey after linkage."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools

RESPONDENT = "respondent"
NONRESPONDENT = "nonrespondent"
INACTIVE = "inactive"
MISSING = "(missing)"
"""The code of units that have none."""
BIRTH = "(birth)"
BORN = "birth"
"""Where units have joined the frame from a register, the column BIRTH of the codes has this for them."""
CALIBRATED_WEIGHT = "calibrated_weight"
REPLICATE = "replicate_"
"""Columns of `Linked.selected`, where the survey supplies them. The replicates are numbered from 1."""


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
    """One row for each selected unit, ascending: `unit`, `status` and, if supplied, `design_weight`.
    After a merger, `successor` marks the units that report for others."""
    answers: pd.DataFrame
    """The same rows as `selected`: each target as float64, NaN where it was not reported."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Diagnostics, such as link rates."""
    findings: list[Finding] = field(default_factory=list)
    sampling_codes: pd.DataFrame | None = None
    """`codes` as they were at selection, if units have been reclassified since."""
    unique: pd.DataFrame | None = None
    """Shaped like `answers`, if any are declared unique outliers: true for those."""

    @property
    def design_codes(self) -> pd.DataFrame:
        """The codes that decided the selection."""
        return self.codes if self.sampling_codes is None else self.sampling_codes

    def strata_columns(self, declared: Sequence[str]) -> list[str]:
        """Births were not in the frame that the sample was drawn from, so they form strata of their own."""
        return [*declared, BIRTH] if BIRTH in self.codes else list(declared)

    def unique_outliers(self, targets: Sequence[str]) -> Bools:
        """The selected units whose answer to any of these targets is a unique outlier."""
        if self.unique is None:
            return np.zeros(len(self.selected), bool)
        return self.unique[list(targets)].any(axis=1).to_numpy()

    def standing_alone(self, targets: Sequence[str]) -> Bools:
        """The selected units that stand for no other, whatever their design weight."""
        return self.unique_outliers(targets) | np.asarray(self.selected.get("successor", False))
