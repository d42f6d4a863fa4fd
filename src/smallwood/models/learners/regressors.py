"""A scikit-learn regressor named in the config, fitted to population units."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import qr
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import has_fit_parameter

from smallwood.errors import InputError
from smallwood.models.learners.interface import features_of
from smallwood.models.linear.design_matrix import MAX_CELLS
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Population

CELLS_AT_ONCE = 10_000_000
"""The size of the largest matrix that is built for a prediction."""


def build_regressor(path: str, parameters: Mapping[str, Any]) -> BaseEstimator:
    """Nothing but a subclass of scikit-learn's regressor is ever called with the config's parameters."""
    module, _, name = path.rpartition(".")
    if not module or not all(part.isidentifier() and part[0] != "_" for part in path.split(".")):
        raise InputError(f"{path!r} is not a public import path, such as sklearn.linear_model.Ridge")
    try:
        kind = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"the regressor {path!r} can't be imported: {error}") from None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator) and issubclass(kind, RegressorMixin)):
        raise InputError(f"{path!r} is not a scikit-learn regressor class")
    try:
        return kind(**parameters)
    except TypeError as error:
        raise InputError(f"the regressor {path!r} refuses its parameters: {error}") from None


class Matrix:
    """Features as numbers that any regressor takes.

    Numeric ones are standardised over the population, and a gap becomes the mean with an indicator beside
    it. Each category is an indicator.
    """

    def __init__(self, population: Population, with_domain: bool) -> None:
        self.units = len(population)
        self.features: list[tuple[np.ndarray, int]] = []
        """Codes and the number of categories, or else values and 1, or 2 where they have gaps."""
        for column in features_of(population, with_domain).values():
            if isinstance(column.dtype, pd.CategoricalDtype):
                codes, levels = pd.factorize(column, use_na_sentinel=False)
                self.features.append((codes.astype(np.int32), len(levels)))
            else:
                standard = (column - column.mean()) / (column.std(ddof=0) or 1)
                # Single precision hides the rounding that a change of currency leaves behind.
                self.features.append((standard.to_numpy(np.float32), 1 + column.hasnans))
        self.width = sum(width for _, width in self.features)

    def rows(self, units: Ints, column: int = -1, donors: Ints | None = None) -> Floats:
        """The rows of `units`, with one feature taken from `donors` if they are given."""
        if len(units) * self.width > MAX_CELLS:
            raise InputError(
                f"The regressor would get {self.width:,} columns for {len(units):,} units, over the limit of "
                f"{MAX_CELLS:,} cells. Use coarser categorical covariates, or the survey forest."
            )
        blocks = []
        for position, (values, width) in enumerate(self.features):
            own = values[donors if position == column else units][:, None]
            if own.dtype.kind == "i":
                blocks.append(own == np.arange(width))
            else:
                blocks += [np.nan_to_num(own), np.isnan(own)][:width]
        return np.hstack(blocks, dtype=float)

    def chunks(self) -> list[Ints]:
        """All units, in parts whose matrices are small enough to build."""
        return np.array_split(np.arange(self.units), 1 + self.units * self.width // CELLS_AT_ONCE)


@dataclass(frozen=True)
class FittedRegressor:
    """One regressor for each affinely independent target. The others follow, so identities hold."""

    models: list[BaseEstimator]
    centre: Floats
    loadings: Floats
    """Models by targets."""

    @classmethod
    def fit(cls, template: BaseEstimator, x: Floats, y: Floats, weight: Floats) -> "FittedRegressor":
        """`y` is units by targets. Regressors see it standardised, so their parameters have no currency."""
        if not weight.any():
            return cls([], y.mean(axis=0) if len(y) else np.zeros(y.shape[1]), np.zeros((0, y.shape[1])))
        used = weight > 0
        x = x[used]
        y = y[used]
        weight = weight[used]
        centre = y.mean(axis=0)
        spread = y.std(axis=0)
        standard = (y - centre) / np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)
        # The slight tilt decides the ties between columns of equal length.
        triangle, order = qr(standard * np.linspace(1.001, 1, y.shape[1]), mode="r", pivoting=True)
        independent = standard[:, order[: np.sum(np.abs(np.diag(triangle)) > 1e-7 * np.sqrt(len(y)))]]
        weighted = has_fit_parameter(template, "sample_weight")
        options = {"sample_weight": weight / weight.mean()} if weighted else {}
        try:
            models = [clone(template).fit(x, target, **options) for target in independent.T]
        except ValueError as error:
            raise InputError(
                f"{type(template).__name__} can't be fitted to {len(y)} units: {error}"
            ) from None
        return cls(models, centre, np.linalg.lstsq(independent, y - centre)[0])

    def predict(self, x: Floats) -> Floats:
        """Rows by targets: the centre plus each regressor's prediction times its loadings."""
        prediction = np.tile(self.centre, (len(x), 1))
        for model, loading in zip(self.models, self.loadings, strict=True):
            try:
                prediction += np.outer(model.predict(x), loading)
            except ValueError as error:
                raise InputError(f"{type(model).__name__} can't predict: {error}") from None
            if not np.isfinite(prediction).all():
                raise InputError(f"{type(model).__name__} predicts missing or infinite values.")
        return prediction
