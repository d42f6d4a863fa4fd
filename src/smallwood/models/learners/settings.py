"""The choice of learner in the config."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import Field, model_validator

from smallwood.config.base import Settings
from smallwood.models.learners.interface import Ensemble, Singles, Training
from smallwood.numerics.arrays import Ints
from smallwood.survey.data import Population

if TYPE_CHECKING:
    from smallwood.models.learners.bagged import Bagging
    from smallwood.models.learners.cross_fitted import CrossFitting

MAX_TREES = 5_000


class Learner(Settings):
    """The survey forest, or a scikit-learn regressor in its place."""

    trees: int = Field(200, ge=2, le=MAX_TREES)
    """Trees in the survey forest."""
    leaf_size: int | None = Field(None, ge=1)
    """The fewest units in a leaf. Default: chosen on out-of-bag error, or 5 for a single tree."""
    max_features: float = Field(1.0, gt=0, le=1)
    """The share of the covariates that is tried at each split."""
    domain_as_covariate: bool = False
    """Whether the model domain is one more categorical covariate."""
    regressor: str | None = None
    """A scikit-learn regressor's import path, such as `sklearn.ensemble.HistGradientBoostingRegressor`."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """That regressor's parameters."""
    folds: int = Field(5, ge=2, le=100)
    """That regressor is fitted once without each fold, so that its residuals are out of sample."""
    _is_refit: bool = False
    _kept: Any = None

    @model_validator(mode="after")
    def _regressor_exists(self) -> Self:
        if self.regressor is not None:
            from smallwood.models.learners.regressors import build_regressor

            build_regressor(self.regressor, self.parameters)
        elif self.parameters:
            raise ValueError("`parameters` belong to a `regressor`, and none is named")
        return self

    def fit(self, training: Training, rng: np.random.Generator) -> Ensemble:
        """Fit the forest, or the regressor in each fold."""
        return self._method().fit(training, rng)

    def singles(self, population: Population, rows: Ints) -> Singles:
        """A source of single learners, each trained on its own part of the sample `rows`."""
        return self._method().singles(population, rows)

    def for_refit(self, most_trees: int, leaf_size: int | None, kept: object = None) -> Self:
        """A smaller forest with the real fit's leaf size, on the partitions that a refit `kept`, if any."""
        smaller = self.model_copy(update={"trees": min(self.trees, most_trees), "leaf_size": leaf_size})
        smaller._is_refit = True
        smaller._kept = kept
        return smaller

    def _method(self) -> "Bagging | CrossFitting":
        # Numba and scikit-learn are slow to import, so each is imported only by the jobs that use it.
        if self.regressor is None:
            from smallwood.models.learners.bagged import Bagging

            forest = self.trees, self.leaf_size, self.max_features, self.domain_as_covariate
            return Bagging(*forest, self._is_refit, self._kept)
        from smallwood.models.learners.cross_fitted import CrossFitting

        return CrossFitting(self.regressor, self.parameters, self.folds, self.domain_as_covariate)
