"""An assisting model that learns everything from one training set, the size measure and the baseline too."""

import numpy as np

from smallwood.models.assisting import Baseline, fitting_weight, residual_scale, training_residuals
from smallwood.models.learners import Learner
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Population
from smallwood.survey.size import filled_covariate, numeric_columns, ranked, size_errors

UNITS_FOR_SIZE = 500
"""The training units on which the size measure is chosen."""


class SplitModel:
    """Single learners on parts of one sample, none of which sees an answer outside its part."""

    def __init__(
        self, learner: Learner, population: Population, rows: Ints, y: Floats, weight: Floats
    ) -> None:
        """`y` is these units by targets, and `weight` their design weights."""
        self.population = population
        self.rows = rows
        self.y = y
        self.weight = weight
        # One tree has no out-of-bag error to choose its leaves on, so they grow with the sample alone.
        leaf_size = learner.leaf_size or max(5, round(np.sqrt(len(rows)) / 2))
        self.singles = learner.model_copy(update={"leaf_size": leaf_size}).singles(population, rows)
        self.baseline = Baseline.of(population, rows)
        names = numeric_columns(population.covariates)
        self.sizes = {name: population.derived(filled_covariate, name)[rows] for name in names}

    def predict(self, chosen: Ints, with_baseline: bool, rng: np.random.Generator) -> Floats:
        """N by targets, from the answers at the positions `chosen` and no others."""
        y = self.y[chosen]
        if len(chosen) == 0 or not with_baseline:
            return self.singles.predict(chosen, y, np.ones(len(chosen)), rng)
        scale = self.population.derived(residual_scale, self._size_name(chosen))
        weight = fitting_weight(self.weight[chosen])
        own_scale = scale[self.rows[chosen]]
        prediction, residual = self.baseline.on(chosen).fit(y, weight, own_scale)
        return prediction + scale[:, None] * self.singles.predict(
            chosen, *training_residuals(residual, weight, own_scale), rng
        )

    def _size_name(self, chosen: Ints) -> str | None:
        if not self.population.size_is_chosen:
            return self.population.size_name
        chosen = chosen[:: 1 + len(chosen) // UNITS_FOR_SIZE]
        candidates = {name: values[chosen] for name, values in self.sizes.items()}
        return next(iter(ranked(size_errors(candidates, self.y[chosen, 0], self.weight[chosen]))), None)
