"""What is estimated."""

from smallwood.config.base import Settings
from smallwood.config.indicators import DEFAULT_INDICATORS, Indicator


class Target(Settings):
    covariates: list[str] = []
    """Frame or register columns that predict the target."""
    size: str | None = None
    """The size measure. Default: the covariate that best predicts the target."""
    model_domain: list[str] | None = None
    """The columns whose combinations carry the random effects. Default: the first breakdown."""
    indicators: list[Indicator] = DEFAULT_INDICATORS
    """What to estimate in each domain."""


class Identity(Settings):
    """`total` = `constant` + the sum of `parts`, each times its coefficient, in every unit."""

    total: str
    """The target on the left-hand side."""
    parts: dict[str, float]
    """The targets on the right-hand side with their coefficients."""
    constant: float = 0.0
    """The constant on the right-hand side."""

    @property
    def targets(self) -> list[str]:
        return [self.total, *self.parts]
