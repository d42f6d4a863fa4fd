"""How the sample was drawn, and how it is weighted."""

from typing import Literal, Self

from pydantic import Field, model_validator

from smallwood.config.base import Names, Settings


class Design(Settings):
    strata: Names = []
    """Frame columns whose combinations are the strata. None means a simple random sample."""
    take_none: list[dict[str, Names]] = []
    """Strata that are deliberately unsampled and estimated by a model, such as `[{size_class: ["0"]}]`.
    A stratum matches an entry if it has one of the listed codes in each of the entry's columns."""
    nonresponse: Literal["propensity", "strata"] = "propensity"
    """How a stratum's respondents share the weight of its non-respondents: by their odds of not responding,
    modelled on the covariates, or equally."""
    imputation: Literal["ratio", "forest"] = "ratio"
    """How missing answers are imputed: by a ratio to the size measure, or by a forest that corrects it."""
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
