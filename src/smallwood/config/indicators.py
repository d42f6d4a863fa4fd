"""The population parameters that can be asked of a target."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from smallwood.config.base import Settings

Kind = Literal["total", "mean", "mean_active", "quantile", "share_above", "share_below", "gini", "ratio"]
ARGUMENT = {"quantile": "p", "share_above": "threshold", "share_below": "threshold", "ratio": "denominator"}


class Indicator(Settings):
    """A kind's name, or `{kind, ...its argument}`."""

    kind: Kind
    """The parameter. `mean` divides by the frame count, `mean_active` by the number of active units."""
    p: float | None = Field(None, gt=0, lt=1)
    """For `quantile`: the probability."""
    threshold: float | None = Field(None, allow_inf_nan=False)
    """For `share_above` and `share_below`: the value that a unit must lie strictly above or below."""
    denominator: str | None = None
    """For `ratio`: the target whose total divides this one's."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return {"kind": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _has_its_argument(self) -> Self:
        for key in dict.fromkeys(ARGUMENT.values()):
            needed = ARGUMENT.get(self.kind) == key
            if needed != (getattr(self, key) is not None):
                raise ValueError(f"the indicator {self.kind} {'needs' if needed else 'takes no'} `{key}`")
        return self

    @property
    def name(self) -> str:
        """Its value in the `indicator` column, such as `quantile_0.5` or `ratio_employees`."""
        if self.kind not in ARGUMENT:
            return self.kind
        argument = getattr(self, ARGUMENT[self.kind])
        return f"{self.kind}_{argument if isinstance(argument, str) else format(argument, '.15g')}"

    @property
    def of_distribution(self) -> bool:
        """Whether it needs each unit's value, and not just totals."""
        return self.kind in ("quantile", "share_above", "share_below", "gini")

    @property
    def of_active_units(self) -> bool:
        """Whether it leaves out the units that are dead or out of scope."""
        return self.of_distribution or self.kind == "mean_active"

    @property
    def other_targets(self) -> list[str]:
        """The targets that it needs besides its own."""
        return [] if self.denominator is None else [self.denominator]


DEFAULT_INDICATORS = [Indicator(kind="total"), Indicator(kind="mean")]
