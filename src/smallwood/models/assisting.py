"""The assisting model of the forest regression estimators: a robust linear baseline that a learner corrects.

A forest can't extrapolate, and the total lives in the tail. Targets are the columns of one matrix and go
through the same linear steps, so identities between them hold in the predictions.
"""

from dataclasses import dataclass, replace

import numpy as np

from smallwood.models.learners import Ensemble, Learner, Training
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.least_squares import Basis
from smallwood.survey.data import Population
from smallwood.survey.size import filled_covariate, numeric_columns, positive

FULL_WEIGHT, UNCLIPPED = 0.9, 0.98
"""The shares of the residuals that the baseline and the learner take at face value."""
REWEIGHTINGS = 4
OWN_SHARE = 0.1
"""What a unit counts for in a fit beyond the w - 1 unobserved units that it stands for."""


def residual_scale(population: Population, size_name: str | None) -> Floats:
    """The root of a size measure, relative to its mean. Call it through `population.derived`."""
    if size_name is None:
        return np.ones(len(population))
    is_own = size_name == population.size_name
    size = positive(population.size if is_own else population.derived(filled_covariate, size_name))
    return np.sqrt(size / size.mean())


def fitting_weight(design_weight: Floats) -> Floats:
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
        names = numeric_columns(population.covariates)
        columns = [np.ones(len(population)), *(population.derived(filled_covariate, name) for name in names)]
        if population.size_name not in (None, *names):
            columns.append(population.size)
        return cls(columns, np.column_stack([column[rows] for column in columns]))

    def on(self, chosen: Ints) -> "Baseline":
        return replace(self, x=self.x[chosen])

    def fit(self, y: Floats, weight: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """The N predictions, and the training units' leave-one-out residuals."""
        precision = kept = weight / scale**2
        for _ in range(REWEIGHTINGS + 1):
            used, basis = kept, Basis.of(self.x, kept)
            coefficients = basis.solve(self.x.T @ (used[:, None] * y))
            residual = y - self.x @ coefficients
            kept = precision * _shrinkage(_beyond_rounding(residual, y) / scale[:, None], FULL_WEIGHT)
        prediction = np.zeros((y.shape[1], len(self.columns[0])))
        for column, slopes in zip(self.columns, coefficients, strict=True):
            prediction += slopes[:, None] * column
        others = np.maximum(1 - basis.leverage(self.x, used), 0.1)
        return prediction.T, _beyond_rounding(residual, y) / others[:, None]


def lesson(residual: Floats, weight: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """What a learner is given: scaled and clipped residuals, and weights that favour the larger units."""
    scaled = residual / scale[:, None]
    return scaled * _shrinkage(scaled, UNCLIPPED)[:, None], weight * scale


@dataclass(frozen=True)
class Correction:
    values: Floats
    """For all N units, out of bag for the training units."""
    trust: float
    """The share of the learner's output that is used, from 0 to 1."""
    ensemble: Ensemble


def learn_correction(
    learner: Learner, residuals: Training, scale: Floats, rng: np.random.Generator
) -> Correction:
    """Learn the residuals, and trust the learner as far as its out-of-bag predictions bear it out."""
    target, weight = lesson(residuals.y, residuals.weight, scale[residuals.rows])
    ensemble = learner.fit(replace(residuals, y=target, weight=weight), rng)
    spread = weight @ target**2
    counted = weight[:, None] * ensemble.out_of_bag / np.where(spread > 0, spread, np.inf)
    trust = float(np.clip((counted * target).sum() / ((counted * ensemble.out_of_bag).sum() or 1), 0, 1))
    return Correction(trust * scale[:, None] * ensemble.predict(), trust, ensemble)


def _shrinkage(residual: Floats, share: float) -> Floats:
    """For each unit, the factor that brings its residuals within the range that holds `share` of them."""
    magnitude = np.abs(residual)
    position = int(np.ceil(share * (len(magnitude) - 1)))
    limit = np.partition(magnitude, position, axis=0)[position]
    return 1 / np.maximum((magnitude / np.where(limit > 0, limit, np.inf)).max(axis=1), 1)


def _beyond_rounding(residual: Floats, y: Floats) -> Floats:
    """A perfect fit leaves only rounding, which must not steer a learner."""
    return residual * (np.abs(residual).max(axis=0) > 1e-11 * np.abs(y).max(axis=0))
