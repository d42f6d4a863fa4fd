"""How a study, a trial or a real survey draws its sample."""

from typing import Literal, Self

from pydantic import Field, model_validator

from smallwood.config.base import Settings

TAKE_ALL = "take_all"
"""The column that take-all thresholds add to the frame and to the strata."""


class Nonresponse(Settings):
    """Each selected unit responds on its own, with a probability that is linear in its rank by `size`."""

    size: str
    """The numeric column that response depends on. A gap counts as the middle rank."""
    smallest: float = Field(0.6, gt=0, le=1)
    """The response probability of the smallest unit."""
    largest: float = Field(0.9, gt=0, le=1)
    """The response probability of the largest unit."""


class GivenStratum(Settings):
    stratum: list[str]
    """Its value in each column of `strata`."""
    n: int = Field(ge=1)
    """The units to draw from it, besides those over a take-all threshold."""


class Sampling(Settings):
    """Simple random sampling without replacement in each stratum."""

    n: int | None = Field(None, ge=1)
    """The sample size, take-all units included. A given allocation needs none."""
    strata: list[str] = []
    """Columns whose combinations are the strata. None means a simple random sample."""
    allocation: Literal["proportional", "neyman", "given"] = "proportional"
    """In proportion to a stratum's units, to those times the standard deviation of `size`, or as `given`."""
    size: str | None = None
    """For `neyman`: the numeric column whose total the allocation estimates best."""
    given: list[GivenStratum] = []
    """For `given`: the sample size of each stratum. With `n`, they are scaled to that total."""
    minimum: int = Field(2, ge=1)
    """The least sample of a stratum. A smaller stratum is taken whole."""
    take_all: dict[str, float] = {}
    """Numeric columns with their thresholds. A unit at or above any of them is always selected."""
    nonresponse: Nonresponse | None = None
    """Simulated non-response, for `simulate` and `trial`."""
    random_number: str | None = None
    """For `sample`: the frame's permanent random numbers, in [0, 1]. Default: `prn`, if the frame has it."""
    start: float = Field(0.0, ge=0, lt=1)
    """For `sample`: the permanent random number at which each stratum's sample starts."""

    @model_validator(mode="after")
    def _allocation_is_complete(self) -> Self:
        if (self.allocation == "neyman") != (self.size is not None):
            raise ValueError("`allocation: neyman` and `size` go together")
        if (self.allocation == "given") != bool(self.given):
            raise ValueError("`allocation: given` and `given` go together")
        if self.n is None and not self.given:
            raise ValueError("`n`, the sample size, is missing")
        return self

    @property
    def round_strata(self) -> list[str]:
        """The strata as a round must declare them."""
        return [*self.strata, TAKE_ALL] if self.take_all else self.strata

    @property
    def numeric_columns(self) -> list[str]:
        columns = [self.size, *self.take_all, self.nonresponse and self.nonresponse.size]
        return list(dict.fromkeys(column for column in columns if column))
