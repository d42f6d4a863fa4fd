"""The two things that publishing produces: a public one and a confidential one."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.config.publish import Reliability, Sdmx, title_among
from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.survey.classifications import COLUMNS

if TYPE_CHECKING:
    from smallwood.page import Section

PUBLISHED = "published"
CONFIDENTIAL = "confidential"
WITHHELD = "withheld"
MISSING = "missing"
PRIMARY = "primary"
SECONDARY = "secondary"
NUMBERS = ["estimate", "rmse", "cv", "lower", "upper"]


class AuditError(InputError):
    """The audit could not prove the protection, so nothing may be published."""


@dataclass(frozen=True)
class Publication:
    """All that the writers of public files can see. It holds nothing confidential."""

    round: str
    title: str
    source: str | None
    figures: pd.DataFrame
    """`target`, `indicator`, `breakdown`, `cell`, the `NUMBERS`, `grade` and `status`, in reading order."""
    labels: pd.DataFrame
    """One row for each cell: the breakdown variables, null where a breakdown doesn't use one."""
    breakdowns: dict[str, list[str]]
    indicators: dict[str, list[Indicator]]
    units: dict[str, str]
    reliability: Reliability
    sdmx: Sdmx
    notes: list[str]
    quality: list["Section"]
    """The quality report."""
    period: str | None = None
    """As SDMX spells it. Figures of several periods have the columns `period` and `round` instead."""
    titles: dict[str, str] = field(default_factory=dict)
    code_lists: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    """The classifications' codes and labels."""
    sdmx_structure: str | None = None
    """The SDMX-ML text of a structure that the office was given."""

    @property
    def has_period(self) -> bool:
        """SDMX needs one."""
        return self.period is not None or "period" in self.figures

    def title_of(self, name: str) -> str:
        """What readers call a target or a breakdown variable."""
        return title_among(self.titles, name)


@dataclass(frozen=True)
class Microdata:
    """The contributors behind a revision's figures. Each table has one row for each population unit."""

    ids: pd.DataFrame
    units: pd.DataFrame
    """`contributor`, which the units of an enterprise group share, and `active`: not reported as closed."""
    cells: pd.DataFrame
    """The unit's cell in each breakdown."""
    values: pd.DataFrame
    """Each target's observed value, or else its prediction."""
    observed: pd.DataFrame
    """Whether each target was observed."""


@dataclass(frozen=True)
class Record:
    """CONFIDENTIAL: why each cell is hidden, what the audit proved, and what later revisions must respect."""

    summary: pd.DataFrame
    """For each `target` and `breakdown`: `cells`, `published`, `primary`, `secondary`, `withheld` and
    `hidden_share`, the fraction of the target's absolute value that lies in confidential cells."""
    cells: pd.DataFrame
    """For each total, share, quantile, Gini and change: `target`, `indicator`, `breakdown`, `cell`, `value`,
    `magnitude`, `contributors`, `status`, the `reason` as a code and the `rule` in words, whether the value
    is `disclosed` and has an `exact_error`, the `widening` of a coarse one, and for primary cells the
    `protection` needed and the audit's `lower` and `upper`. Format 1 lacks `rule`, `exact_error` and
    `widening`."""
    labels: pd.DataFrame
    """As in `Publication`."""
    microdata: Microdata
    findings: list[Finding] = field(default_factory=list)
    figures: pd.DataFrame = field(default_factory=pd.DataFrame)
    """As in `Publication`, before rounding, with `computed_rmse`, `computed_cv`, and `coarse` where the error
    was raised to protect respondents. Empty in format 1."""
