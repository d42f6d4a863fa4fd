"""The whole config of a round."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError

from smallwood.config.base import Settings
from smallwood.config.design import Design
from smallwood.config.estimators import DEFAULT_ESTIMATORS, Bootstrap, EstimatorEntry
from smallwood.config.inputs import Frame, Register, Survey
from smallwood.config.publish import Publish
from smallwood.config.report import Report
from smallwood.config.targets import Identity, Target
from smallwood.errors import InputError


class Config(Settings):
    round: str = "round"
    """The round's name, and its folder under `output`."""
    frame: Frame = Frame()
    survey: Survey = Survey()
    registers: dict[str, Register] = {}
    """Administrative sources, by name."""
    design: Design = Design()
    targets: dict[str, Target] = Field(min_length=1)
    """The survey columns to estimate."""
    identities: list[Identity] = []
    """Affine identities between targets, which the estimates then keep."""
    breakdowns: dict[str, list[str]] = {}
    """The tables to estimate, by name: each lists the columns whose combinations are its domains."""
    estimators: list[EstimatorEntry] = Field(DEFAULT_ESTIMATORS, min_length=1)
    """The estimators to run. `final` is the one that is published."""
    bootstrap: Bootstrap = Bootstrap()
    report: Report = Report()
    publish: Publish = Publish()
    seed: int = 1
    """The seed of all random draws."""
    output: str = "results"
    """The folder that holds the rounds, relative to the config file."""

    def model_domain(self, target: str) -> list[str]:
        chosen = self.targets[target].model_domain
        return next(iter(self.breakdowns.values()), []) if chosen is None else chosen

    def breakdown_variables(self) -> list[str]:
        return list(dict.fromkeys(column for columns in self.breakdowns.values() for column in columns))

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


def parse_config(settings: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise InputError(str(error)) from None
