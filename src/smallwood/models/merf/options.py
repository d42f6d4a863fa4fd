"""The options of `merf`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from smallwood.config.base import Settings
from smallwood.models.learners import Learner
from smallwood.models.learners.settings import MAX_TREES
from smallwood.models.linear.transformations import Kind

WITHOUT_BASELINE = {"size_power": 0.0, "bound": None, "relative_size": False, "trim": 0}
"""The defaults of the literature's model."""
NEED_TRANSFORMATION = ("lognormal", "smearing")


class MerfOptions(Settings):
    """The defaults suit business data, and `baseline: none` gives the model of the literature."""

    learner: Learner = Learner()
    """The forest's settings, or another regressor in its place."""
    domains: Literal["random", "none", "covariate"] = "random"
    """How the model domain enters: as a random effect, not at all, or as a covariate of the forest."""
    variant: Literal["naive", "modified"] = "naive"
    """`modified` takes the forest's own error out of the residual variance, by a bootstrap."""
    correction_refits: int = Field(5, ge=1, le=1_000)
    """Forests in that bootstrap."""
    transformation: Kind = "none"
    """Of the target. With the `lognormal` and `smearing` back-transformations the default is `log`."""
    back_transformation: Literal["calibrated", "lognormal", "smearing", "plain"] = "calibrated"
    """How predictions become expected values of the target. Only `calibrated` suits real firms."""
    baseline: Literal["auto", "ratio", "linear", "none"] = "auto"
    """What the forest corrects: a ratio to the size measure, a robust regression on the numeric covariates,
    or whichever of these suits the sample. `none` gives the literature's model: it also turns off
    `size_power`, `bound`, `relative_size` and `trim`, unless they are set."""
    size_power: float = Field(0.5, ge=0, le=2)
    """Units count in splits, leaf means and domain effects by this power of their size."""
    bound: float | None = Field(1.345, ge=1, allow_inf_nan=False)
    """Huber's bound on a residual's influence, in robust standard deviations. Null is no bound."""
    relative_size: bool | Literal["auto"] = "auto"
    """Whether the forest sees the size measure divided by its mean in the unit's model domain."""
    trim: int = Field(1, ge=0, le=100)
    """This many of the most influential residuals at each end stand only for themselves in calibration."""
    tolerance: float = Field(0.01, gt=0)
    """The fit stops when an iteration moves no domain effect by this many residual standard deviations."""
    max_iterations: int = Field(25, ge=1, le=1_000)
    """The fit stops here at the latest, and its estimates are flagged."""
    growing_iterations: int = Field(4, ge=1)
    """The iterations that grow new trees. Later ones refit only leaf means, and no named regressor."""
    bootstrap: Literal["size_aware", "two_level"] = "size_aware"
    """`two_level` is the literature's residual bootstrap, with one pool of residuals and new samples."""
    refit_trees: int | None = Field(24, ge=2, le=MAX_TREES)
    """Trees in a bootstrap refit, which keeps the real fit's tuning. Null repeats the whole fit instead."""

    @model_validator(mode="before")
    @classmethod
    def _dependent_defaults(cls, options: Any) -> Any:
        if isinstance(options, dict) and options.get("baseline") == "none":
            options = WITHOUT_BASELINE | options
        if isinstance(options, dict) and options.get("back_transformation") in NEED_TRANSFORMATION:
            options = {"transformation": "log"} | options
        return options

    @model_validator(mode="after")
    def _something_to_undo(self) -> Self:
        if self.transformation == "none" and self.back_transformation in NEED_TRANSFORMATION:
            raise ValueError(f"the {self.back_transformation} back-transformation needs a `transformation`")
        return self
