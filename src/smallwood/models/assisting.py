"""The assisting model of the forest regression estimators: a robust linear baseline that a learner corrects.

A forest can't extrapolate, and the total lives in the tail. Targets are the columns of one matrix and go
through the same linear steps, so identities between them hold in the predictions.
"""

from dataclasses import dataclass, replace

import numpy as np

from smallwood.models.correction import Correction
from smallwood.models.learners import Learner, Training
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.least_squares import Basis, weighted_least_squares
from smallwood.numerics.robust import beyond_rounding, huber_regression, huber_weights
from smallwood.survey.data import Population
from smallwood.survey.size import filled_covariate, floored, numeric_columns, positive_size

BASELINE_BOUND = 3.0
LEARNER_BOUND = 8.0
"""In robust standard deviations. The estimators add the residuals back whole, so both can be wide."""
LEAST_OTHERS = 0.1
"""The least that one minus a leverage is taken to be, so that a lone unit's residual stays finite."""
OWN_SHARE = 0.1
"""What a unit counts for in a fit beyond the w - 1 unobserved units that it stands for."""


def residual_scale(population: Population, size_name: str | None) -> Floats:
    """The root of a size measure, relative to its mean. Call it through `population.derived`."""
    if size_name is None:
        return np.ones(len(population))
    size = floored(population.derived(positive_size, size_name))
    return np.sqrt(size / size.mean())


def fitting_weight(design_weight: Floats) -> Floats:
    """w - 1 and a little more, so that take-all units have a say too."""
    return design_weight - 1 + OWN_SHARE


@dataclass(frozen=True)
class Baseline:
    """Huber's regression on an intercept and the numeric covariates, with a variance proportional to size."""

    columns: list[Floats]
    """N values each."""
    x: Floats
    """The training units' rows."""

    @classmethod
    def of(cls, population: Population, rows: Ints) -> "Baseline":
        """The baseline that is trained on the units `rows`."""
        names = numeric_columns(population.covariates)
        columns: list[Floats] = [np.ones(len(population))]
        columns += [population.derived(filled_covariate, name)[:] for name in names]
        if population.size_name not in (None, *names):
            columns.append(population.size)
        return cls(columns, np.column_stack([column[rows] for column in columns]))

    def on(self, chosen: Ints) -> "Baseline":
        """The same, trained on some of those units."""
        return replace(self, x=self.x[chosen])

    def fit(self, y: Floats, weight: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """The N predictions, and the training units' leave-one-out residuals."""
        start = self.x @ weighted_least_squares(self.x, y, weight / scale**2)
        fit = huber_regression(self.x, y, start, scale, y != 0, BASELINE_BOUND, weight)
        prediction = np.zeros((y.shape[1], len(self.columns[0])))
        for column, slopes in zip(self.columns, fit.coefficients, strict=True):
            prediction += slopes[:, None] * column
        leverage = Basis.of(self.x, fit.weight).leverage(self.x, fit.weight)
        residual = beyond_rounding(y - self.x @ fit.coefficients, y)
        return prediction.T, residual / np.maximum(1 - leverage, LEAST_OTHERS)[:, None]


def training_residuals(residual: Floats, weight: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """What a learner is given: scaled and clipped residuals, and weights that favour the larger units."""
    scaled = residual / scale[:, None]
    return scaled * huber_weights(scaled, scaled != 0, LEARNER_BOUND)[:, None], weight * scale


def learn_correction(
    learner: Learner, residuals: Training, scale: Floats, rng: np.random.Generator
) -> Correction:
    """Learn the residuals over `scale`, which has N entries."""
    target, weight = training_residuals(residuals.y, residuals.weight, scale[residuals.rows])
    return Correction.of(learner.fit(replace(residuals, y=target, weight=weight), rng))
