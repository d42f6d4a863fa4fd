"""The whole config of a round."""

from pydantic import Field, field_validator

from smallwood.config.base import FilePath, Names, Settings
from smallwood.config.classifications import Classification
from smallwood.config.design import Design
from smallwood.config.editing import Editing, Treatments
from smallwood.config.estimators import DEFAULT_ESTIMATORS, Bootstrap, EstimatorEntry
from smallwood.config.inputs import DerivedCode, File, Frame, Register, Source, Survey
from smallwood.config.period import Period, checked_period
from smallwood.config.publish import Publish, StructureFile, title_among
from smallwood.config.report import MapFile, Report
from smallwood.config.series import Series
from smallwood.config.targets import Identity, Target, with_bare_targets_filled


class Config(Settings):
    """The settings of one round."""

    round: str = "round"
    """The round's name, and its folder under `output`."""
    period: str | None = None
    """The reference period: a year, half, quarter or month, such as `2018-Q1` or `2018-M03`.
    Default: the round's name, where that reads as one."""
    variables: dict[str, str | None] = {}
    """Text that replaces `{name}` anywhere in the config, as the round's name replaces `{round}`.
    `null` means that the command line must give it."""
    frame: Frame = Frame()
    """The business register: one row for each population unit."""
    survey: Survey = Survey()
    """One row for each selected unit. An empty target is non-response."""
    registers: dict[str, Register] = {}
    """Administrative sources, by name."""
    codes: dict[str, DerivedCode] = {}
    """Codes derived by prefix or mapping file, by name. They serve wherever a frame column does."""
    classifications: dict[str, Classification] = {}
    """Codes with their labels and parents, by name. A breakdown by one is estimated at each of its levels.
    One level, such as `nace:division`, serves wherever a frame column does."""
    treatments: Treatments | None = None
    """Decisions on single units: answers to queries, deaths, mergers, new codes and unique outliers."""
    editing: Editing = Editing()
    """Which implausible values become queries."""
    design: Design = Design()
    """How the sample was drawn, and how it is weighted."""
    targets: dict[str, Target] = Field(min_length=1)
    """The survey columns to estimate."""
    identities: list[Identity] = []
    """Affine identities between targets, which the estimates then keep."""
    breakdowns: dict[str, Names] = {}
    """The tables to estimate, by name: each lists the columns whose combinations are its domains."""
    estimators: list[EstimatorEntry] = Field(DEFAULT_ESTIMATORS, min_length=1)
    """The estimators to run. `final` is the one that is published."""
    bootstrap: Bootstrap = Bootstrap()
    """How the errors of model-based estimators are measured."""
    maps: dict[str, MapFile] = {}
    """Boundaries, by breakdown variable. The report and the public page then map its figures."""
    report: Report = Report()
    """The methodologist's report."""
    publish: Publish = Publish()
    """What leaves the office, and how it is protected."""
    series: Series = Series()
    """How the round relates to earlier ones."""
    seed: int = Field(1, ge=0)
    """The seed of all random draws."""
    output: FilePath = Field("results", validate_default=True)
    """The folder that holds the rounds, relative to the config file."""

    _bare_targets = field_validator("targets", mode="before")(with_bare_targets_filled)
    _period = field_validator("period")(checked_period)

    def reference_period(self) -> Period | None:
        """The period that the figures are for, if the config tells."""
        return Period.read(self.period or self.publish.sdmx.time_period or self.round)

    def model_domain(self, target: str) -> list[str]:
        """The columns that carry the target's random effects. Of a classification, the lowest level shown."""
        if (chosen := self.targets[target].model_domain) is not None:
            return chosen
        lowest = {name: f"{name}:{it.levels[-1]}" for name, it in self.classifications.items() if it.levels}
        return [lowest.get(name, name) for name in next(iter(self.breakdowns.values()), [])]

    def variables_of(self, breakdown: str) -> list[str]:
        """The label columns of a breakdown in the results, such as `overall` or `by_nace:section`."""
        while breakdown and breakdown not in self.breakdowns:
            breakdown = breakdown.rpartition(":")[0]
        return self.breakdowns.get(breakdown, [])

    def title_of(self, name: str) -> str:
        """What readers call a target, a variable or a breakdown, also one such as `by_nace:section`."""
        return title_among(self.publish.titles, name)

    def derived_codes(self) -> dict[str, str]:
        """The column that each derived code and each classification is made from."""
        classified = {name: it.column for name, it in self.classifications.items() if it.column}
        codes = {name: code.column for name, code in self.codes.items()}
        return {name: column for name, column in classified.items() if column != name} | codes

    def breakdown_variables(self) -> list[str]:
        """The columns of the results that name a domain."""
        return list(dict.fromkeys(column for columns in self.breakdowns.values() for column in columns))

    def domain_and_stratum_variables(self) -> list[str]:
        """The columns that form strata, domains or model domains."""
        model_domains = [column for target in self.targets for column in self.model_domain(target)]
        return list(dict.fromkeys([*self.design.strata, *self.breakdown_variables(), *model_domains]))

    def register_keys(self) -> dict[str, Register]:
        """The registers by config key, such as `registers.vat`."""
        return {f"registers.{name}": register for name, register in self.registers.items()}

    def linked_sources(self) -> dict[str, Survey | Register]:
        """The tables that link to the frame, by config key."""
        return {"survey": self.survey, **self.register_keys()}

    def sources(self) -> dict[str, Source]:
        """The frame and the tables that link to it, by config key."""
        return {"frame": self.frame, **self.linked_sources()}

    def files(self) -> dict[str, File]:
        """Each input table by its config key, such as `registers.vat` or `codes.section.mapping`."""
        linked = self.linked_sources()
        crosswalks = {f"{key}.crosswalk": each.crosswalk for key, each in linked.items() if each.crosswalk}
        mappings = {
            f"codes.{name}.mapping": code.mapping for name, code in self.codes.items() if code.mapping
        }
        classifications = {f"classifications.{name}": it for name, it in self.classifications.items()}
        return {**self.sources(), **crosswalks, **mappings, **classifications}

    def all_files(self) -> dict[str, File | MapFile | StructureFile]:
        """The `files`, and those that later stages read."""
        treatments = {"treatments": self.treatments} if self.treatments else {}
        given = self.publish.sdmx.structure
        structure = {"publish.sdmx.structure": given} if given else {}
        return {
            **self.files(),
            **treatments,
            **structure,
            **{f"maps.{name}": file for name, file in self.maps.items()},
        }

    def input_files(self) -> dict[str, str]:
        """The path of each input file, by its config key."""
        return {key: file.path for key, file in self.all_files().items() if file.path}

    def blocks(self) -> list[list[str]]:
        """The targets, grouped so that those tied by an identity or a ratio are estimated together."""
        ties = [identity.targets for identity in self.identities]
        for name, target in self.targets.items():
            ties += [[name, *indicator.other_targets] for indicator in target.indicators]
        block_of = {name: {name} for name in self.targets}
        for tie in ties:
            merged = set().union(*(block_of[name] for name in tie))
            block_of.update(dict.fromkeys(merged, merged))
        blocks = dict.fromkeys(tuple(sorted(block)) for block in block_of.values())
        return [list(block) for block in blocks]
