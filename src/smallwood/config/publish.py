"""What leaves the office, and how it is protected."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from smallwood.config.base import FilePath, Settings

Unit = Annotated[float, Field(gt=0, allow_inf_nan=False)]
ComponentId = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
CodeId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_@$-]+$")]


def title_among(titles: Mapping[str, str], name: str) -> str:
    """A name's title. That of a level such as `nace:division` follows from its classification's."""
    whole, _, part = name.partition(":")
    return titles.get(name) or (f"{titles[whole]}: {part}" if whole in titles else name)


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
    time_limit: float = Field(1800, gt=0)
    """The seconds that the protection of one target may take. After that, nothing is published."""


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


class StructureFile(Settings):
    """An SDMX-ML file with a data structure and its code lists."""

    path: FilePath
    """The file, relative to the config file."""


class Sdmx(Settings):
    """The dataflow that the SDMX file belongs to, and how the figures map to its structure."""

    agency: str = Field("SMALLWOOD", pattern=r"^[A-Za-z][A-Za-z0-9_-]*(\.[A-Za-z][A-Za-z0-9_-]*)*$")
    """The id of the agency that maintains the dataflow."""
    dataflow: str = Field("ESTIMATES", pattern=r"^[A-Za-z0-9_@$-]+$")
    """The dataflow's id."""
    version: str = Field("1.0", pattern=r"^[0-9]+\.[0-9]+(\.[0-9]+)?$")
    """The dataflow's version."""
    time_period: str | None = None
    """The reference period, if the round's `period` is not set. It may also be a week or a day."""
    ref_area: CodeId = "_X"
    """The code of the country, such as `EE`. The default stands for "not specified"."""
    structure: StructureFile | None = None
    """A structure that the office was given. The data must follow it, and it is published with them."""
    names: dict[str, ComponentId | None] = {}
    """The SDMX id of a column, such as `{nace: ACTIVITY}`. With null, the column is left out."""
    constants: dict[ComponentId, str] = {}
    """Further columns with one value each, such as `{SEASONAL_ADJUST: N}`. `UNIT_MULT` scales the figures."""
    codes: dict[str, dict[str, CodeId | None]] = {}
    """For a column, the SDMX id of a code, such as `{target: {turnover: TOVT}}`. `_T` is the total.
    With null, the code's rows are left out."""
    skip_unlisted: bool = False
    """Leave out the domains whose codes the given `structure` lacks. By default they are an error."""

    @model_validator(mode="after")
    def _sound_mapping(self) -> Self:
        ids = [*filter(None, self.names.values()), *self.constants]
        if twice := [id_ for id_ in ids if ids.count(id_) > 1]:
            raise ValueError(f"`names` and `constants` give two columns the id {twice[0]}")
        if self.constants.get("UNIT_MULT", "0") not in map(str, range(-12, 16)):
            raise ValueError("the constant UNIT_MULT is a power of ten, such as 3 for thousands")
        if fixed := sorted({"TIME_PERIOD", "OBS_VALUE"} & {*self.names, *ids}):
            raise ValueError(f"{fixed[0]} cannot be mapped")
        return self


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
    rounding: dict[str, Unit | dict[str, Unit]] = {}
    """The unit to round a target's totals to, such as `{turnover: 1000}`, or a unit for each indicator.
    Default: each figure keeps the digits that its error supports."""
    notes: list[str] = []
    """Further notes for readers, shown in the workbook and the quality report."""
    reliability: Reliability = Reliability()
    """Reliability grades."""
    disclosure: Disclosure = Disclosure()
    """Disclosure control, on by default."""
    sdmx: Sdmx = Sdmx()
    """The identifiers in the SDMX file."""

    def rounding_units(self) -> dict[tuple[str, str], float]:
        """By target and indicator."""
        return {
            (target, indicator): unit
            for target, units in self.rounding.items()
            for indicator, unit in (units if isinstance(units, dict) else {"total": units}).items()
        }

    def code_columns(self) -> list[str]:
        """The columns that publication needs among the linked codes."""
        group = self.disclosure.enterprise_group
        return [] if group is None else [group]
