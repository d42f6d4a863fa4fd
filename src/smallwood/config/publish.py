"""What leaves the office, and how it is protected."""

from typing import Self

from pydantic import Field, model_validator

from smallwood.config.base import Settings


class Dominance(Settings):
    """A cell is unsafe if its `n` largest contributors make up more than `k` percent of it."""

    n: int = Field(ge=1, le=10)
    """The number of largest contributors."""
    k: float = Field(gt=0, lt=100)
    """The largest percentage of the cell that they may make up."""


class Disclosure(Settings):
    """Disclosure control. None of these values is written to `publish/`."""

    enabled: bool = True
    """With false, every cell is published, which suits only data that are public already."""
    min_contributors: int = Field(3, ge=1)
    """The fewest contributors that a published cell may have. A zero is no contribution."""
    p: float = Field(10, ge=0, le=100)
    """A cell is unsafe if its total less its two largest contributions is under p% of the largest."""
    dominance: list[Dominance] = []
    """(n, k) dominance rules, which apply on top of the p% rule."""
    enterprise_group: str | None = None
    """The column whose units count as one contributor. A unit with a gap there stands alone."""
    margin: float = Field(5, ge=0.1, le=100)
    """An unsafe cell stays uncertain by this percentage either way, or by more if a rule asks for it."""
    publish_zeros: bool = False
    """Publish a cell of enough units that are all zero, although it tells the value of each."""
    min_distribution_contributors: int = Field(10, ge=1)
    """The fewest contributors behind a published quantile or Gini coefficient."""
    quantile_digits: int = Field(3, ge=1, le=15)
    """The significant digits of a published quantile, which unrounded could be one unit's value."""


class Reliability(Settings):
    """Grades by coefficient of variation (CV): A up to `caution`, B up to `unreliable`, C beyond."""

    caution: float = Field(0.15, gt=0)
    """The CV, as a fraction, above which a figure is graded B: use with caution."""
    unreliable: float = Field(0.3, gt=0)
    """The CV, as a fraction, above which a figure is graded C: unreliable."""
    withhold: bool = False
    """Leave out the figures graded C. By default they are published with a mark."""

    @model_validator(mode="after")
    def _thresholds_ascend(self) -> Self:
        if self.caution > self.unreliable:
            raise ValueError(
                f"`caution` ({self.caution:g}) must not exceed `unreliable` ({self.unreliable:g})"
            )
        return self


class Sdmx(Settings):
    """The dataflow that the SDMX file belongs to."""

    agency: str = Field("SMALLWOOD", pattern=r"^[A-Za-z][A-Za-z0-9_-]*(\.[A-Za-z][A-Za-z0-9_-]*)*$")
    """The id of the agency that maintains the dataflow."""
    dataflow: str = Field("ESTIMATES", pattern=r"^[A-Za-z0-9_@$-]+$")
    """The dataflow's id."""
    version: str = Field("1.0", pattern=r"^[0-9]+\.[0-9]+(\.[0-9]+)?$")
    """The dataflow's version."""
    time_period: str | None = None
    """The reference period, such as 2018-Q1. Default: the round's name, with 2018q1 written as 2018-Q1."""


class Publish(Settings):
    """The contents of `publish/`."""

    title: str | None = None
    """The heading of the workbook and the quality report. Default: made from the round's name."""
    organisation: str | None = None
    """The publishing office, named as the source."""
    units: dict[str, str] = {}
    """The unit of measure of each target, such as `{turnover: EUR}`."""
    titles: dict[str, str] = {}
    """What readers call a target, a breakdown or a breakdown variable, such as `{nace: Industry}`."""
    notes: list[str] = []
    """Further notes for readers, shown in the workbook and the quality report."""
    reliability: Reliability = Reliability()
    """Reliability grades."""
    disclosure: Disclosure = Disclosure()
    """Disclosure control, on by default."""
    sdmx: Sdmx = Sdmx()
    """The identifiers in the SDMX file."""

    def code_columns(self) -> list[str]:
        """The columns that publication needs among the linked codes."""
        group = self.disclosure.enterprise_group
        return [] if group is None else [group]
