"""The scale on which the forest works: the transformed target's departure from a baseline."""

from dataclasses import dataclass, replace

import numpy as np

from smallwood.models.linear.design_matrix import design_matrix
from smallwood.models.linear.formula import main_effects
from smallwood.models.linear.transformations import Transformation
from smallwood.models.merf.options import MerfOptions
from smallwood.models.size_ratio import ratio_magnitude, starting_ratio
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.robust import huber_regression
from smallwood.survey.data import Population, TargetData
from smallwood.survey.size import floored


@dataclass(frozen=True)
class Scale:
    """transformation(y) = baseline + unit * z, where the error of z has a variance of constant / precision.

    The arrays cover all N units.
    """

    transformation: Transformation
    baseline: Floats
    unit: Floats
    precision: Floats
    coefficients: int = 0
    """How many the baseline took from the sample."""

    def to_model(self, y: Floats, rows: Ints) -> Floats:
        """z for the values y of the units `rows`."""
        return (self.transformation.forward(y) - self.baseline[rows]) / self.unit[rows]

    def transformed(self, z: Floats) -> Floats:
        """transformation(y) for the N values z."""
        return self.baseline + self.unit * z

    def from_model(self, z: Floats) -> Floats:
        """y for the N values z."""
        return self.transformation.inverse(self.transformed(z))


def varying_units(data: TargetData) -> Bools:
    """The zeros of a rare target, or the unchanged answers of a sticky one, would make a scale vanish."""
    return (data.sample.y != 0) & ~data.unchanged


def fit_scale(data: TargetData, transformation: Transformation, baseline: str, options: MerfOptions) -> Scale:
    """Fit the baseline, `ratio`, `linear` or `none`, and the magnitudes that departures are relative to."""
    rows = data.sample.rows
    y = data.sample.y
    size = _signed_size(data)
    # Without a bound, nothing else holds the ratios of tiny units.
    magnitude = floored(size, rows) if options.bound is None else np.abs(size)
    magnitude *= (np.abs(y).sum() or 1) / magnitude[rows].sum()
    precision = _precision(magnitude, rows, options.size_power)
    if baseline == "none":
        return Scale(transformation, np.zeros(len(size)), np.ones(len(size)), precision)

    slope = starting_ratio(y, size[rows])
    unit = magnitude if transformation.kind == "none" else np.ones(len(size))
    ratio = Scale(transformation, transformation.forward(slope * size), unit, precision, 1)
    return ratio if baseline == "ratio" else _linear(data, ratio, options)


def _signed_size(data: TargetData) -> Floats:
    """A negative size, such as last year's loss, keeps its sign."""
    size = data.population.size
    if size.all():
        return size
    magnitude = ratio_magnitude(data)
    per_size = np.median(magnitude[size > 0] / size[size > 0]) if (size > 0).any() else 1.0
    return np.where(size == 0, floored(magnitude / per_size, size > 0), size)


def _precision(magnitude: Floats, rows: Ints, power: float) -> Floats:
    precision = magnitude**power
    return precision / precision[rows].mean()


def _linear(data: TargetData, ratio: Scale, options: MerfOptions) -> Scale:
    """Huber regression, started from the ratio. On a transformed scale it takes the covariates' logs."""
    population = data.population
    rows = data.sample.rows
    raw = ratio.transformation.kind == "none"
    formula = main_effects(_numeric_covariates(population), "" if raw else "log")
    design = population.derived(design_matrix, formula)
    x = design.rows(rows)
    y = ratio.transformation.forward(data.sample.y)

    def gross_scale(coefficients: Floats) -> Floats:
        return floored(x @ np.abs(coefficients)) ** (1 - options.size_power / 2)

    scale = ratio.unit[rows] / np.sqrt(ratio.precision[rows])
    rescale = gross_scale if raw else None
    coefficients = huber_regression(
        x, y, ratio.baseline[rows], scale, varying_units(data), options.bound, rescale=rescale
    ).coefficients
    linear = replace(
        ratio, baseline=design.predict(coefficients), coefficients=int(np.count_nonzero(coefficients))
    )
    if not raw:
        return linear
    # Terms of opposite sign may cancel in a large unit, whose error is large all the same.
    unit = floored(design.predict(np.abs(coefficients)), rows)
    return replace(linear, unit=unit, precision=_precision(unit, rows, options.size_power))


def _numeric_covariates(population: Population) -> list[str]:
    names = [str(name) for name, column in population.covariates.items() if column.dtype != "category"]
    return list(dict.fromkeys(filter(None, [population.size_name, *names])))


def describe(transformation: Transformation, baseline: str) -> str:
    """The model's scale in words, for the axes of charts."""
    if transformation.kind == "none":
        return "target" if baseline == "none" else f"relative departure from the {baseline} baseline"
    name = {"log": "log", "log_shift": "shifted log", "box_cox": "Box-Cox transform"}[transformation.kind]
    return f"{name} of the target" + ("" if baseline == "none" else f", less the {baseline} baseline")
