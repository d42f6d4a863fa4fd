"""Where the frame, the survey and the registers are, and how they link."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from smallwood.config.base import FilePath, Names, Settings
from smallwood.config.checks import Check
from smallwood.config.design import ReplicateWeights

Rule = Literal["sum", "mean", "min", "max", "top"]


class File(Settings):
    """A table in a file, and how to read it."""

    path: FilePath | None = None
    """The file, relative to the config file. Its ending tells the format. `smallwood.estimate` needs none."""
    sheet: str | None = None
    """The sheet of a workbook. Default: the one that has the most of the columns needed."""
    encoding: str | None = None
    """The text encoding, such as `utf-8` or `cp1257`. Default: detected."""
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """The character between the fields of a text file. Default: detected."""


class Source(File):
    """A table of units: the frame, the survey or a register."""

    id: Names = Field(["id"], min_length=1)
    """The column that identifies a unit, or the columns of a composite key."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers held as text. Default: the one that the values prove."""
    missing: Names | dict[str, Names] = []
    """Codes that stand for a missing value: a list for all columns but the id, or a list for each column."""
    not_missing: list[float] = []
    """Numbers that are real values although they look like such codes, as -1 or 9999 may."""
    categorical: Names = []
    """Covariates that are codes although they look like numbers."""
    numeric: Names = []
    """Covariates that are numbers although they look like codes, such as amounts padded with zeros."""
    checks: list[Check] = []
    """Your own checks on this table."""


class Crosswalk(File):
    """A file that translates a source's identifiers into the frame's."""

    source_id: Names | None = None
    """Its columns with the source's identifier. Default: named as in the source."""
    frame_id: Names | None = None
    """Its columns with the frame's identifier. Default: named as in the frame."""


class Frame(Source):
    """The business register: one row for each population unit."""

    distinct_codes: Names = []
    """Breakdown variables in which codes that differ only in case or in leading zeros are different codes."""


class Status(Settings):
    """A column's name, or `{column, ...its codes}`. Letter case is ignored. Any other code is an error."""

    column: str
    """The survey column that holds the response status."""
    respondent: Names = ["respondent"]
    """The codes of units that answered."""
    nonrespondent: Names = ["nonrespondent", "non-respondent", "non_respondent"]
    """The codes of units that are in scope and did not answer."""
    inactive: Names = ["inactive", "dead", "out of scope", "out-of-scope", "out_of_scope"]
    """The codes of dead and out-of-scope units: true zeros that keep their weight."""
    inactive_answers: bool = False
    """Whether inactive units may hold over a tenth of the reported values, which then count as zero."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return {"column": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        meanings = [self.respondent, self.nonrespondent, self.inactive]
        codes = [code for meaning in meanings for code in {code.lower() for code in meaning}]
        if twice := sorted({code for code in codes if codes.count(code) > 1}):
            raise ValueError(f"the code {twice[0]} has two meanings")
        return self


class Survey(Source):
    """One row for each selected unit."""

    crosswalk: Crosswalk | None = None
    """Needed where the survey's identifiers are not the frame's."""
    status: Status | None = None
    """The response status. Default: a unit that reported any target is a respondent."""
    weight: str | None = None
    """The column of design weights. Default: they follow from the stratum counts."""
    inclusion_probability: str | None = None
    """The column of inclusion probabilities, in place of `weight`."""
    calibrated_weight: str | None = None
    """The column of final weights, already adjusted for non-response and calibrated. It is empty for
    non-respondents. `design.calibration.variables` says to what, unless there are `replicate_weights`."""
    replicate_weights: ReplicateWeights | None = None
    """Replicates of `calibrated_weight`, or else of the design weights."""
    reported: dict[str, str] = {}
    """For a stratum or domain variable, the survey column with the code that the unit reported.
    Default: the column of the same name, if any. Differences are counted, and the frame's code holds."""
    ignore: Names = []
    """Columns that look like a response status or a weight, and are neither."""
    identity_tolerance: float = Field(1e-6, ge=0)
    """By how much a row may miss one of the `identities`, as a share of its largest term."""

    @property
    def weight_columns(self) -> list[str]:
        """All the columns that hold weights or probabilities."""
        named = filter(None, [self.weight, self.inclusion_probability, self.calibrated_weight])
        return [*named, *(self.replicate_weights.columns if self.replicate_weights else [])]

    @model_validator(mode="after")
    def _one_kind_of_weight(self) -> Self:
        if self.weight and self.inclusion_probability:
            raise ValueError("give `weight` or `inclusion_probability`, not both")
        if self.replicate_weights and not (
            self.weight or self.inclusion_probability or self.calibrated_weight
        ):
            raise ValueError("`replicate_weights` need the `weight` or `calibrated_weight` that they repeat")
        return self


class Register(Source):
    """An administrative source whose columns become covariates."""

    crosswalk: Crosswalk | None = None
    """Needed where the register's identifiers are not the frame's."""
    aggregate: Rule | dict[str, Rule] | None = None
    """How a unit's several rows become one: a rule for all numbers, or a rule for each column.
    `top` takes the row with the largest `rank_by`. A column with no rule must be the same in all of them."""
    rank_by: str | None = None
    """For the rule `top`: a numeric column, such as the month or a local unit's employees."""
    row_id: Names = []
    """The columns that tell a unit's rows apart, such as the month. A repeat is then an error."""
    keep_repeats: bool = False
    """Whether rows that look as if they were loaded twice are real, and are to be summed."""
    births: bool = False
    """Whether its units that the frame lacks join the population.
    They get those of the frame's columns that it has too."""
    min_link_rate: float = Field(0.5, ge=0, le=1)
    """The round stops if a smaller share of the frame's units is found in the register."""

    @property
    def may_sum_repeats(self) -> bool:
        """Whether a row that was loaded twice would go into a sum unnoticed."""
        rules = self.aggregate.values() if isinstance(self.aggregate, dict) else [self.aggregate]
        return "sum" in rules and not self.row_id and not self.keep_repeats

    @model_validator(mode="after")
    def _top_has_its_rank(self) -> Self:
        rules = self.aggregate.values() if isinstance(self.aggregate, dict) else [self.aggregate]
        if ("top" in rules) != (self.rank_by is not None):
            raise ValueError("the rule `top` and `rank_by` go together")
        return self


class CodeMapping(File):
    """A file with a row for each code."""

    key: str | None = None
    """Its column with the codes to translate. Default: named as `column`."""
    value: str | None = None
    """Its column with the new codes. Default: named as the new code."""


class DerivedCode(Settings):
    """A code made from another: padded to `width`, cut to `prefix`, then translated by `mapping`."""

    column: str
    """A frame or register column, or a derived code that stands above this one."""
    width: int | None = Field(None, ge=1, le=100)
    """Restores lost leading zeros: shorter codes are padded to this length."""
    prefix: int | None = Field(None, ge=1)
    """Keeps this many characters from the start."""
    mapping: CodeMapping | None = None
    """Translates each code. One that the file lacks is an error."""
