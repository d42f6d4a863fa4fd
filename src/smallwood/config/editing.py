"""Which values are queried, and where the decisions on single units are."""

from typing import Literal, Self

from pydantic import Field, model_validator

from smallwood.config.base import Settings
from smallwood.config.inputs import File


class Editing(Settings):
    """An implausible value is queried if it moves a total by more than that total's margin of error."""

    least_effect: float = Field(0.02, gt=0)
    """The margin is taken to be at least this share of the total, so that a census has one too."""
    most_effect: float = Field(0.1, gt=0)
    """The margin is taken to be at most this share of the total, however uncertain the figure is."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.least_effect > self.most_effect:
            raise ValueError("`least_effect` is above `most_effect`")
        return self


class Treatments(File):
    """A row for each decision: `id`, `action`, and as needed `column`, `value`, `new_value`, `into`,
    `from`, `until` and `reason`."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers held as text. Default: the one that the values prove."""
