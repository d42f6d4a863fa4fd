"""The config of a simulation study. Light enough for the workflow to import."""

from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from smallwood.config import Config
from smallwood.config.base import FilePath, Names, Settings
from smallwood.config.classifications import Classification
from smallwood.config.design import Design
from smallwood.config.estimators import DEFAULT_ESTIMATORS, MAX_REPLICATES, EstimatorEntry
from smallwood.config.inputs import DerivedCode, Frame, Register
from smallwood.config.messages import suggestion
from smallwood.config.period import Period
from smallwood.config.sampling import Sampling
from smallwood.config.targets import Identity, Target, with_bare_targets_filled
from smallwood.synthetic import UNITS

MAX_SAMPLES = 100_000
SOURCE_SECTIONS = {"registers", "codes", "classifications"}
"""The sections that name input files, besides the population."""
MAIN = "main"
"""The name of `sampling` among the designs."""


class SizeClasses(Settings):
    """Classes 0, 1, ... of a numeric column. A gap is in class 0."""

    column: str
    """The numeric column."""
    cuts: list[float] = Field(min_length=1)
    """The values at which the classes from 1 on begin."""


class Population(Frame):
    """A frame that also holds every target for every unit: a file, or a synthetic population."""

    synthetic: str | None = None
    """The name of a synthetic population, in place of `path`."""
    seed: int = Field(1, ge=0)
    """For `synthetic`: the generator's seed."""
    scale: float = Field(1.0, gt=0, le=100)
    """For `synthetic`: multiplies the number of units."""
    positive: Names = []
    """Only units that are above zero in each of these columns belong to the population."""
    smallest_domain: int = Field(1, ge=1)
    """Domains of the first breakdown with fewer units are left out."""
    size_classes: dict[str, SizeClasses] = {}
    """Columns of size classes to add, by name."""
    zero_floor: bool = False
    """Whether blank and negative targets count as zero."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.synthetic is None):
            raise ValueError("give either `path` or `synthetic`")
        if self.synthetic and self.synthetic not in UNITS:
            raise ValueError(
                f"`{self.synthetic}` is no synthetic population.{suggestion(self.synthetic, UNITS)}"
            )
        return self

    @property
    def is_altered(self) -> bool:
        """Whether the population has other units or columns than its file."""
        return bool(self.positive or self.smallest_domain > 1 or self.size_classes)


class StudyBootstrap(Settings):
    """The bootstrap inside each sample."""

    replicates: int = Field(200, ge=0, le=MAX_REPLICATES)
    """Bootstrap replicates in each sample. With 0, model-based estimators give point estimates only."""
    estimators: Names | None = None
    """The estimators that are bootstrapped. Default: all the model-based ones."""
    samples: int | None = Field(None, ge=1)
    """Only the first so many samples are bootstrapped. Default: all."""


class Curve(Settings):
    """The study repeated at other sample sizes, without the bootstrap."""

    sizes: list[int] = Field(min_length=1)
    """The sample sizes besides that of `sampling`."""
    samples: int | None = Field(None, ge=2, le=MAX_SAMPLES)
    """Samples at each size. Default: the study's."""


class DomainTarget(Settings):
    """A domain with a target CV of its own."""

    domain: Names
    """Its value in each variable of the breakdown."""
    cv: float = Field(gt=0)
    """Its own target."""


class Burden(Settings):
    """The sample size that each estimator needs, read from `curve`."""

    cv: float = Field(gt=0)
    """The target for each domain's true root mean squared error, as a fraction of its true value."""
    breakdown: str | None = None
    """The breakdown whose domains must meet it. Default: the first."""
    indicator: str = "total"
    """The indicator that must meet it."""
    share: float = Field(1.0, gt=0, le=1)
    """The share of the domains that must meet it."""
    exceptions: list[DomainTarget] = []
    """Domains with a target of their own."""


class Study(Settings):
    """The whole config of a study, which `simulate`, `trial` and `sample` read."""

    study: str = "study"
    """The study's name, and its folder under `output`."""
    population: Population
    """The units to sample from."""
    registers: dict[str, Register] = {}
    """As in a round."""
    codes: dict[str, DerivedCode] = {}
    """As in a round."""
    classifications: dict[str, Classification] = {}
    """As in a round."""
    sampling: Sampling
    """How each sample is drawn."""
    other_designs: dict[str, Sampling] = {}
    """Designs to compare with `sampling`, by name."""
    design: Design = Field({}, validate_default=True)
    """As in a round, but the strata come from `sampling`."""
    targets: dict[str, Target] = Field(min_length=1)
    """As in a round. Each is a column of the population, with no gaps."""
    periods: dict[str, dict[str, str]] = {}
    """For a series: by period, the population's column for each target. The samples of the periods are
    the same but for `sampling.rotation`, and each has its own non-response."""
    identities: list[Identity] = []
    """As in a round."""
    breakdowns: dict[str, Names] = {}
    """As in a round."""
    estimators: list[EstimatorEntry] = Field(DEFAULT_ESTIMATORS, min_length=1)
    """As in a round."""
    bootstrap: StudyBootstrap = StudyBootstrap()
    """The bootstrap inside each sample, which dominates the cost."""
    samples: int = Field(200, ge=2, le=MAX_SAMPLES)
    """How many samples are drawn."""
    shard_size: int = Field(10, ge=1)
    """Samples in one job. It changes no result."""
    curve: Curve | None = None
    """Other sample sizes."""
    burden: Burden | None = None
    """A target CV. It needs `curve`."""
    seed: int = Field(1, ge=0)
    """The seed of the samples and of the estimators."""
    output: FilePath = Field("results", validate_default=True)
    """The folder that holds the studies, relative to the config file."""

    @field_validator("design", mode="before")
    @classmethod
    def _strata_come_from_sampling(cls, design: Any, info: ValidationInfo) -> Any:
        if not isinstance(design, dict) or "sampling" not in info.data:
            return design
        strata = info.data["sampling"].strata
        if design.get("strata") and design["strata"] != strata:
            raise ValueError("a study takes its strata from `sampling.strata`")
        return {**design, "strata": strata}

    _bare_targets = field_validator("targets", mode="before")(with_bare_targets_filled)

    @field_validator("targets")
    @classmethod
    def _models_know_the_size(cls, targets: dict[str, Target], info: ValidationInfo) -> dict[str, Target]:
        """A planned sample favours large units. A model that lacks their size takes them for typical."""
        sampling = info.data.get("sampling")
        if not sampling or sampling.allocation != "optimal" or sampling.size in targets:
            return targets
        return {
            name: target
            if target.size or sampling.size in target.covariates
            else target.model_copy(update={"covariates": [*target.covariates, sampling.size]})
            for name, target in targets.items()
        }

    @model_validator(mode="after")
    def _periods_are_a_series(self) -> Self:
        periods = {Period.read(name) for name in self.periods}
        frequencies = {period and period.frequency for period in periods}
        if None in periods or len(periods) < len(self.periods) or len(frequencies) > 1:
            raise ValueError("`periods` needs distinct periods of one frequency, such as 2017-Q4 and 2018-Q1")
        for name, columns in self.periods.items():
            if columns.keys() != self.targets.keys():
                raise ValueError(f"`periods.{name}` needs a column for each target, and for nothing else")
        if self.periods and len(self.target_columns) < len(self.periods) * len(self.targets):
            raise ValueError("`periods` names a column twice")
        return self

    @property
    def rounds(self) -> dict[Period | None, dict[str, str]]:
        """The population's column for each target, in each period in order. A single round has no period."""
        ordered = sorted((period, name) for name in self.periods if (period := Period.read(name)))
        return {period: self.periods[name] for period, name in ordered} or {
            None: dict(zip(self.targets, self.targets, strict=True))
        }

    @property
    def target_columns(self) -> dict[str, Target]:
        """The population's columns that the samples observe, each with the settings of its target."""
        return {column: self.targets[name] for each in self.rounds.values() for name, column in each.items()}

    @property
    def designs(self) -> dict[str, Sampling]:
        """All designs by name, the main one first."""
        return {MAIN: self.sampling, **self.other_designs}

    @property
    def burden_breakdown(self) -> str:
        """The breakdown whose domains must meet the target CV."""
        return (self.burden and self.burden.breakdown) or next(iter(self.breakdowns), "overall")

    def variables_of(self, breakdown: str) -> list[str]:
        """The label columns of a breakdown in the results, such as `overall` or `by_nace:section`."""
        return Config.model_construct(targets={}, breakdowns=self.breakdowns).variables_of(breakdown)
