"""How the sample was drawn, and how it is weighted."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from smallwood.config.base import Names, Settings

MAX_REPLICATE_WEIGHTS = 1_000


class CalibrationSettings(Settings):
    """One set of weights for all targets, which reproduces known totals."""

    variables: list[Names] = Field(min_length=1)
    """Frame or register columns. A number gives its total, and a code the count of each category.
    A list crosses its columns: `[region, employees]` gives the employees of each region."""
    method: Literal["linear", "raking", "logit"] = "linear"
    """How the factors follow from the variables. `logit` needs `bounds`."""
    bounds: tuple[float, float] | None = None
    """The least and the greatest factor of `linear` or `logit`, such as `[0.3, 3]`."""
    totals: dict[str, float | dict[str, float]] = {}
    """Totals in place of the frame's: a number, or one for each category. A colon joins crossed names."""
    count: bool = True
    """Whether the weights also add up to the frame's number of units, where no code implies a count."""

    @property
    def columns(self) -> list[str]:
        """Each column that the variables use."""
        return list(dict.fromkeys(column for columns in self.variables for column in columns))

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not all(self.variables):
            raise ValueError("an entry of `variables` is empty")
        if self.bounds is not None and not 0 < self.bounds[0] < 1 < self.bounds[1] < float("inf"):
            raise ValueError("`bounds` must be a number between 0 and 1, and a number above 1")
        if self.method != "linear" and (self.bounds is None) == (self.method == "logit"):
            raise ValueError("the method `logit` needs `bounds`, and `raking` takes none")
        for name in self.totals.keys() - {":".join(columns) for columns in self.variables}:
            raise ValueError(f"`totals` names {name}, which is not one of `variables`")
        return self


class ReplicateWeights(Settings):
    """Survey columns that repeat the weights under resampling. The errors then come from these alone."""

    prefix: str
    """The columns' names without their numbers, which run from 1: `rep` for `rep1`, `rep2` and so on."""
    count: int = Field(ge=2, le=MAX_REPLICATE_WEIGHTS)
    """How many there are."""
    method: Literal["bootstrap", "jackknife", "brr"] | None = None
    """It sets the scale: 1 / (count - 1), (count - 1) / count for an unstratified jackknife, or 1 / count."""
    scale: PositiveFloat | list[PositiveFloat] | None = None
    """In place of `method`: what a squared deviation counts for, or a list with one for each replicate."""

    @property
    def columns(self) -> list[str]:
        """The survey's columns, in order."""
        return [f"{self.prefix}{number}" for number in range(1, self.count + 1)]

    @property
    def scales(self) -> list[float]:
        """One for each replicate."""
        if isinstance(self.scale, list):
            return self.scale
        usual = {"bootstrap": 1 / (self.count - 1), "jackknife": 1 - 1 / self.count, "brr": 1 / self.count}
        return [self.scale or usual[str(self.method)]] * self.count

    @model_validator(mode="after")
    def _has_its_scales(self) -> Self:
        if (self.method is None) == (self.scale is None):
            raise ValueError("give either `method` or `scale`")
        if len(self.scales) != self.count:
            raise ValueError(f"`scale` lists {len(self.scales)} numbers for {self.count} replicates")
        return self


class Design(Settings):
    """How the sample was drawn, and how it is weighted."""

    strata: Names = []
    """Frame columns whose combinations are the strata. None means a simple random sample."""
    cluster: Names = []
    """Frame columns that identify the clusters, such as enterprises, if these were drawn first.
    Where the survey lists only some units of a cluster, they are a second stage."""
    selection: Literal["fixed_size", "poisson"] | None = None
    """Whether each stratum's sample size was fixed, or each unit or cluster was drawn on its own.
    Needed where supplied weights don't show it."""
    calibration: CalibrationSettings | None = None
    """The totals that the weights must reproduce, or that `survey.calibrated_weight` was made to."""
    take_none: list[dict[str, Names]] = []
    """Strata that are deliberately unsampled and estimated by a model, such as `[{size_class: ["0"]}]`.
    A stratum matches an entry if it has one of the listed codes in each of the entry's columns."""
    nonresponse: Literal["propensity", "strata"] = "propensity"
    """How a stratum's respondents share the weight of its non-respondents: by their odds of not responding,
    modelled on the covariates, or equally."""
    imputation: Literal["ratio", "forest"] = "ratio"
    """How missing answers are imputed: by a ratio to the size measure, or by a forest that corrects it."""
    balance_tolerance: float = Field(0.05, ge=0)
    """The round stops if the weighted sample misses the frame's share of a category, or its mean rank on a
    covariate, by more than this and by more than chance explains."""
    weight_tolerance: float = Field(0.1, ge=0)
    """The round stops if supplied weights miss a frame count by more than this share and by more than
    chance explains."""

    @model_validator(mode="after")
    def _take_none_names_strata(self) -> Self:
        for entry in self.take_none:
            if not entry:
                raise ValueError("an entry of `take_none` is empty, which would match every stratum")
            for column in entry.keys() - set(self.strata):
                raise ValueError(f"`take_none` names the column {column}, which is not one of `strata`")
        return self
