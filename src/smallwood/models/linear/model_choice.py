"""Choosing a linear model's formula, transformation and error variance from the sample."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from smallwood.models.calibration import calibrated
from smallwood.models.linear.design_matrix import (
    MAX_CELLS,
    MAX_COLUMNS,
    covariate,
    design_matrix,
    filled_column,
)
from smallwood.models.linear.error_variance import ErrorVariance, estimate_variance, fixed_variance
from smallwood.models.linear.formula import Formula, columns_of, main_effects
from smallwood.models.linear.nested_error import Observations, fit_nested_error
from smallwood.models.linear.specification import LinearSpecification
from smallwood.models.linear.transformations import Kind, Transformation, alike, estimate_transformation
from smallwood.numerics.arrays import Floats
from smallwood.numerics.least_squares import Basis, weighted_least_squares
from smallwood.survey.data import Population, TargetData

POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)
"""The Box-Cox powers that `auto` compares."""
RESPONDENTS_PER_COLUMN = 4
"""With fewer, the default formula would mostly fit noise."""


@dataclass(frozen=True)
class FixedChoices:
    """What the user fixed. None and `auto` are left to the data."""

    formula: Formula | None
    transformation: Kind | Literal["auto"]
    variance_of: str | None
    variance_power: float | None


def choose(data: TargetData, fixed: FixedChoices) -> LinearSpecification:
    """The candidate with the least leave-one-out sum of (w - 1) |y - prediction|."""
    return _Chooser(data, fixed).best()


def with_best_effect(data: TargetData, specification: LinearSpecification) -> LinearSpecification:
    """A random slope on the size measure, if that is more likely than a random intercept."""
    slope = specification.model_copy(update={"random_slope": True})
    plain, sloped = (
        fit_nested_error(one.observations(data)).log_likelihood for one in (specification, slope)
    )
    return slope if sloped > plain + 1e-6 else specification


class _Chooser:
    """It works on the respondents' rows of the frame, so that no candidate costs a column of N values."""

    def __init__(self, data: TargetData, fixed: FixedChoices) -> None:
        self.population = data.population
        self.fixed = fixed
        self.sample = replace(data.sample, rows=np.arange(len(data.sample)))
        self.rows = data.sample.rows
        # Where all respondents are take-all units, a take-none stratum may still need predictions.
        self.others = np.maximum(data.sample.design.represented, 1e-6)
        self.respondents = data.population.subset(self.rows)
        self.variance_of = fixed.variance_of or data.population.size_name

    def best(self) -> LinearSpecification:
        formulas = self.formulas()
        candidates = [
            self.specification(formula, transformation)
            for transformation in self.transformations(formulas[0])
            for formula in formulas
        ]
        if len(candidates) == 1:
            return candidates[0]
        losses = np.array([self.loss(candidate) for candidate in candidates])
        rounding = 1e-9 * (self.others @ np.abs(self.sample.y))
        return candidates[np.flatnonzero(losses <= losses.min() + rounding)[0]]

    def formulas(self) -> list[Formula]:
        """All the covariates, or the size measure alone: small units' intercepts can swamp a small domain."""
        if self.fixed.formula is not None:
            return [self.fixed.formula]
        size = self.population.size_name
        plain = self.fixed.transformation == "none"
        function = "" if plain else "scaled"
        numbers, categories = _affordable(self.population, len(self.rows))
        formulas = [main_effects(numbers, function) + main_effects(categories)[1:]]
        if size is not None:
            formulas.append(main_effects([size], function))
            if plain:
                formulas += [main_effects(numbers)[1:], main_effects([size])[1:]]
        return list(dict.fromkeys(formulas))

    def transformations(self, formula: Formula) -> list[Transformation]:
        kind = self.fixed.transformation
        y = self.sample.y
        if kind != "auto":
            return [estimate_transformation(kind, y, lambda one: self.log_likelihood(formula, one))]
        log = estimate_transformation("log", y, lambda one: self.log_likelihood(formula, one))
        unit = 1.0 if log.shift else float(np.median(y))
        return [log, *(replace(log, kind="box_cox", power=power, unit=unit) for power in POWERS[1:])]

    def specification(self, formula: Formula, transformation: Transformation) -> LinearSpecification:
        start = self.unweighted(formula, transformation)
        power = self.fixed.variance_power
        variance = fixed_variance(self.population, self.variance_of, 1.0 if power is None else power)
        if power is None and variance.column is not None:
            lowest = 0 if transformation.kind == "none" else -1
            powers = np.arange(lowest, 2.01, 0.125)
            variance = estimate_variance(variance, self.values(variance.column), *self.xy(start), powers)
        return start.model_copy(update={"variance": variance})

    def unweighted(self, formula: Formula, transformation: Transformation) -> LinearSpecification:
        scaled = [(factor,) for term in formula for factor in term if factor.function == "scaled"]
        scales = []
        for name in columns_of(tuple(scaled)):
            if covariate(self.population, name).dtype != "category":
                positive = bool(self.population.derived(filled_column, name).min() > 0)
                scales.append((name, alike(transformation, self.sample.y, self.values(name), positive)))
        return LinearSpecification(formula=formula, transformation=transformation, scales=tuple(scales))

    def values(self, name: str) -> Floats:
        return self.population.derived(filled_column, name)[self.rows]

    def xy(self, specification: LinearSpecification) -> tuple[Floats, Floats]:
        design = design_matrix(self.respondents, specification.formula, specification.scales)
        return design.rows(self.sample.rows), specification.transformation.forward(self.sample.y)

    def precision(self, variance: ErrorVariance) -> Floats:
        return (
            np.ones(len(self.rows))
            if variance.column is None
            else 1 / variance.at(self.values(variance.column))
        )

    def log_likelihood(self, formula: Formula, transformation: Transformation) -> float:
        """Of the untransformed target under the nested-error model."""
        x, y = self.xy(self.unweighted(formula, transformation))
        precision = self.precision(
            fixed_variance(self.population, self.variance_of, self.fixed.variance_power or 0)
        )
        observations = Observations(y, self.respondents.domain, self.population.n_domains, x, precision)
        return (
            fit_nested_error(observations, "ml").log_likelihood
            + transformation.log_slope(self.sample.y).sum()
        )

    def loss(self, specification: LinearSpecification) -> float:
        """The absolute error that calibrated predictions make outside the sample, by leaving one out."""
        x, y = self.xy(specification)
        precision = self.precision(specification.variance)
        residual = y - x @ weighted_least_squares(x, y, precision)
        freedom = 1 - Basis.of(x, precision).leverage(x, precision)
        # A unit that alone decides a coefficient has no prediction from the others but their mean.
        left_out = np.where(freedom > 1e-6, y - residual / np.maximum(freedom, 1e-6), y.mean())
        prediction = calibrated(specification.transformation.inverse(left_out), self.sample)
        return float(self.others @ np.abs(self.sample.y - prediction))


def _affordable(population: Population, n_respondents: int) -> tuple[list[str], list[str]]:
    """The numeric and the categorical covariates that the sample can support, the size measure first."""
    size = [] if population.size_name is None else [population.size_name]
    columns = {name: column for name, column in population.covariates.items() if name not in size}
    levels = {name: column.nunique() for name, column in columns.items() if column.dtype == "category"}
    widths = {name: levels.get(name, 2) - 1 for name in columns}
    room = min(n_respondents // RESPONDENTS_PER_COLUMN, MAX_COLUMNS // 2, MAX_CELLS // 2 // n_respondents)
    narrowest = sorted(widths, key=widths.__getitem__)
    used = 1 + len(size) + np.cumsum([widths[name] for name in narrowest])
    kept = narrowest[: np.count_nonzero(used <= room)]
    numbers = [name for name in columns if name in kept and name not in levels]
    return size + numbers, [name for name in levels if name in kept]
