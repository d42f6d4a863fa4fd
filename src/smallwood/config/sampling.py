"""How a study, a trial or a real survey draws its sample."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from smallwood.config.base import FilePath, Names, Settings

TAKE_ALL = "take_all"
"""The column that take-all thresholds add to the frame and to the strata."""
STRATUM = "planned_stratum"
"""The column that holds the strata which a plan has chosen."""
ONLY_FOR_OPTIMAL = [
    "budget",
    "cv",
    "overall_cv",
    "priorities",
    "estimator",
    "spread",
    "proxies",
    "earlier_round",
]
Positive = Annotated[FiniteFloat, Field(gt=0)]


class Nonresponse(Settings):
    """Each selected unit responds on its own, with a probability that is linear in its rank by `size`."""

    size: str
    """The numeric column that response depends on. A gap counts as the middle rank."""
    smallest: float = Field(0.6, gt=0, le=1)
    """The response probability of the smallest unit."""
    largest: float = Field(0.9, gt=0, le=1)
    """The response probability of the largest unit."""


class BySize(Settings):
    """A value for each class of size."""

    size: str
    """The numeric column that defines the classes."""
    classes: dict[FiniteFloat, Positive] = Field(min_length=1)
    """Each class's lower limit, with its value. Smaller units and gaps belong to the lowest class."""


class GivenStratum(Settings):
    """One stratum of a given allocation."""

    stratum: list[str]
    """Its value in each column of `strata`."""
    n: int = Field(ge=1)
    """The units to draw from it, besides those over a take-all threshold."""


class Precision(Settings):
    """A target CV for some of the figures. Where several apply to a figure, the last one holds."""

    cv: float = Field(gt=0, lt=1)
    """The largest anticipated error, as a fraction of the total."""
    target: str | None = None
    """The target that it is for. Default: all."""
    breakdown: str | None = None
    """The breakdown that it is for. Default: all."""
    domain: Names | None = None
    """One domain of that breakdown, by its value in each variable. Default: all."""


class Proxies(Settings):
    """Two columns that relate to each other as the size measure will to the target."""

    earlier: str
    """It stands for the size measure."""
    later: str
    """It stands for the target. Units with a gap in it are left out."""


class Rest(Settings):
    """Small units leave the sample for a while, once they have been in it long enough."""

    size: str
    """The numeric column that says which units are small."""
    below: FiniteFloat
    """Units under this value are small, and so are those with a gap."""
    after: int = Field(ge=1)
    """The number of rounds in the sample after which a small unit rests."""
    rounds: int = Field(ge=1)
    """The number of rounds that it rests."""


class Sampling(Settings):
    """Simple random sampling without replacement in each stratum."""

    n: int | None = Field(None, ge=1)
    """The sample size, take-all units included. A given allocation needs none."""
    strata: Names = []
    """Columns whose combinations are the strata. `optimal` divides them further."""
    allocation: Literal["proportional", "neyman", "given", "optimal"] = "proportional"
    """In proportion to a stratum's units, to those times the standard deviation of `size`, as `given`, or
    planned for the domains together with the strata."""
    size: str | None = None
    """For `neyman` and `optimal`: the numeric column that the targets are roughly proportional to."""
    given: list[GivenStratum] = []
    """For `given`: the sample size of each stratum. With `n`, they are scaled to that total."""
    minimum: int = Field(2, ge=1)
    """The least sample of a stratum. A smaller stratum is taken whole."""
    take_all: dict[str, float] = {}
    """Numeric columns with their thresholds. A unit at or above any of them is always selected."""
    nonresponse: Nonresponse | None = None
    """Expected response by rank. `optimal` allows for it, and `simulate` and `trial` draw it."""
    response: BySize | None = None
    """Expected response rates by size class, in place of `nonresponse`."""
    cost: BySize | None = None
    """The cost of selecting a unit, by size class. Default: 1."""
    budget: Positive | None = None
    """For `optimal`, in place of `n`: what the sample may cost."""
    cv: list[Precision] = []
    """For `optimal`, in place of `n`: the target CV of all figures, or a list of targets."""
    overall_cv: float | None = Field(None, gt=0, lt=1)
    """For `optimal`: the largest CV of an overall total. With `n` or `budget`, the default is a quarter
    above the least that the sample could give."""
    priorities: dict[str, Positive] = {}
    """For `optimal`: the weight of a target or a breakdown. Default: 4 for the first breakdown, else 1."""
    estimator: Literal["final", "direct", "greg"] = "final"
    """For `optimal`: the estimator to plan for."""
    spread: Positive | None = None
    """For `optimal` with nothing to learn from: the standard deviation of a typical unit's target around its
    prediction, as a fraction of it."""
    proxies: Proxies | dict[str, Proxies] | None = None
    """For `optimal`: a pair of columns to learn the spread from, or a pair for each target."""
    earlier_round: FilePath | None = None
    """For `optimal`: the folder of a finished round to learn the spread from."""
    random_number: str | None = None
    """For `sample`: the frame's permanent random numbers, in [0, 1]. Default: `prn`, if the frame has it."""
    start: float = Field(0.0, ge=0, lt=1)
    """For `sample`: the permanent random number at which each stratum's sample starts."""
    rotation: float = Field(0.0, ge=0, le=1)
    """For a sample that follows another: the expected share of each stratum's sample that is replaced."""
    rest: Rest | None = None
    """For a sample that follows another: when small units rest."""

    @field_validator("cv", mode="before", json_schema_input_type=float | list[Precision])
    @classmethod
    def _a_number_is_for_all(cls, cv: Any) -> Any:
        return [{"cv": cv}] if isinstance(cv, int | float) else cv or []

    @model_validator(mode="after")
    def _allocation_is_complete(self) -> Self:
        if (self.allocation in ("neyman", "optimal")) != (self.size is not None):
            raise ValueError("`allocation: neyman` or `optimal` and `size` go together")
        if (self.allocation == "given") != bool(self.given):
            raise ValueError("`allocation: given` and `given` go together")
        if self.response and self.nonresponse:
            raise ValueError("give `response` or `nonresponse`, not both")
        if self.response and max(self.response.classes.values()) > 1:
            raise ValueError("the rates of `response` are fractions, so none may be above 1")
        if self.allocation == "optimal":
            return self._has_one_aim()
        for name in ONLY_FOR_OPTIMAL:
            if getattr(self, name) != Sampling.model_fields[name].default:
                raise ValueError(f"`{name}` needs `allocation: optimal`")
        if self.n is None and not self.given:
            raise ValueError("`n`, the sample size, is missing")
        return self

    def _has_one_aim(self) -> Self:
        if sum(map(bool, [self.n, self.budget, self.cv])) != 1:
            raise ValueError("give exactly one of `n`, `budget` and `cv`")
        if any(entry.domain and not entry.breakdown for entry in self.cv):
            raise ValueError("an entry of `cv` that names a `domain` needs its `breakdown`")
        return self

    def of_size(self, n: int) -> Self:
        """The same design with `n` units, whatever set its size before."""
        return self.model_copy(update={"n": n, "budget": None, "cv": []})

    def proxies_of(self, target: str) -> Proxies | None:
        """The pair of columns that stands for this target, if there is one."""
        return self.proxies.get(target) if isinstance(self.proxies, dict) else self.proxies

    @property
    def planning_columns(self) -> list[str]:
        """The numeric columns that `optimal` learns from."""
        pairs = list(self.proxies.values()) if isinstance(self.proxies, dict) else [self.proxies]
        return [name for pair in pairs if pair for name in (pair.earlier, pair.later)]

    @property
    def numeric_columns(self) -> list[str]:
        """All the numeric columns that the design reads."""
        sizes = [
            each.size
            for each in (self, self.nonresponse, self.response, self.cost, self.rest)
            if each and each.size
        ]
        return list(dict.fromkeys([*sizes, *self.take_all, *self.planning_columns]))
