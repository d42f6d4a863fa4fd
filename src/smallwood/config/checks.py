"""The user's own checks on an input table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from smallwood.config.base import Names, Settings


class Check(Settings):
    """Conditions on one column. Only `required` objects to a missing value."""

    column: str
    """The column to check."""
    min: float | None = None
    """The smallest value allowed."""
    max: float | None = None
    """The largest value allowed."""
    values: Names | None = None
    """The codes allowed."""
    required: bool = False
    """Whether each row needs a value."""
    equals: dict[str, float] | None = None
    """Other columns with their coefficients, whose sum this column equals."""
    tolerance: float = Field(1e-6, ge=0)
    """By how much a row may miss `equals`, as a share of its largest term."""
    level: Literal["error", "warning"] = "error"
    """An error stops the round. A warning goes into the report."""

    @property
    def numeric_columns(self) -> list[str]:
        """The columns that it reads as numbers."""
        on_numbers = self.min is not None or self.max is not None or self.equals
        return [self.column, *(self.equals or {})] if on_numbers else []

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not (self.numeric_columns or self.values or self.required):
            raise ValueError("a check needs `min`, `max`, `values`, `required` or `equals`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self
