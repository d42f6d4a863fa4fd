"""What is estimated."""

from typing import Any, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from smallwood.config.base import Names, Settings
from smallwood.config.indicators import DEFAULT_INDICATORS, Indicator


class Target(Settings):
    """A survey variable, and how it is modelled."""

    covariates: Names = []
    """Frame or register columns that predict the target."""
    size: str | None = None
    """The size measure. Default: the covariate that best predicts the target."""
    model_domain: Names | None = None
    """The columns whose combinations carry the random effects. Default: the first breakdown."""
    indicators: list[Indicator] = DEFAULT_INDICATORS
    """What to estimate in each domain."""


class Identity(Settings):
    """`total` = `constant` + the sum of `parts`, each times its coefficient, in every unit."""

    total: str
    """The target on the left-hand side."""
    parts: dict[str, FiniteFloat] = Field(min_length=1)
    """The targets on the right-hand side with their coefficients, or a list of targets to add up."""
    constant: FiniteFloat = 0.0
    """The constant on the right-hand side."""

    @field_validator("parts", mode="before", json_schema_input_type=dict[str, float] | list[str])
    @classmethod
    def _list_is_a_sum(cls, parts: Any) -> Any:
        return dict.fromkeys(map(str, parts), 1.0) if isinstance(parts, list) else parts

    @model_validator(mode="after")
    def _total_is_no_part(self) -> Self:
        if self.total in self.parts:
            raise ValueError(f"{self.total} stands on both sides of an identity")
        return self

    @property
    def targets(self) -> list[str]:
        """The total, then its parts."""
        return [self.total, *self.parts]


def with_bare_targets_filled(targets: Any) -> Any:
    """A target that is only named takes the defaults."""
    if isinstance(targets, dict):
        return {name: {} if target is None else target for name, target in targets.items()}
    return targets
