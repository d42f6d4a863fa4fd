"""The scale on which the forest works: the transformed target's departure from a baseline."""

from dataclasses import dataclass, replace

import numpy as np

from smallwood.models.linear.design_matrix import design_matrix
from smallwood.models.linear.formula import main_effects
from smallwood.models.linear.transformations import Transformation, typical_magnitude
from smallwood.models.merf.huber import influence, varying_units
from smallwood.models.merf.options import MerfOptions
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.least_squares import weighted_least_squares
from smallwood.survey.data import Population, TargetData

SMALLEST = 0.05
"""The quantile at which magnitudes are floored, where they may vanish or no bound holds the ratios."""
REWEIGHTINGS = 6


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
        return (self.transformation.forward(y) - self.baseline[rows]) / self.unit[rows]

    def transformed(self, z: Floats) -> Floats:
        return self.baseline + self.unit * z

    def from_model(self, z: Floats) -> Floats:
        return self.transformation.inverse(self.transformed(z))


def fit_scale(data: TargetData, transformation: Transformation, baseline: str, options: MerfOptions) -> Scale:
    rows, y = data.sample.rows, data.sample.y
    size = _usable_size(data)
    smallest = typical_magnitude(size[rows], SMALLEST) if options.bound is None else 0
    magnitude = np.maximum(np.abs(size), smallest)
    magnitude *= (np.abs(y).sum() or 1) / magnitude[rows].sum()
    precision = _precision(magnitude, rows, options.size_power)
    if baseline == "none":
        return Scale(transformation, np.zeros(len(size)), np.ones(len(size)), precision)

    # A median that left the zeros in would be zero for a rare target.
    slope = np.median((y / size[rows])[y != 0]) * np.mean(y != 0) if y.any() else 0.0
    unit = magnitude if transformation.kind == "none" else np.ones(len(size))
    ratio = Scale(transformation, transformation.forward(slope * size), unit, precision, 1)
    return ratio if baseline == "ratio" else _linear(data, ratio, options)


def _usable_size(data: TargetData) -> Floats:
    """Units of size zero get the size at which other units have the target that they typically have."""
    size, sample = data.population.size, data.sample
    if size.all():
        return size
    own, sizeless = size[sample.rows], size[sample.rows] == 0
    stand_in = typical_magnitude(own, SMALLEST)
    if sample.y[sizeless].any():
        in_sizes = typical_magnitude(own) / typical_magnitude(sample.y[~sizeless])
        stand_in = max(stand_in, typical_magnitude(sample.y[sizeless]) * in_sizes)
    return np.where(size == 0, stand_in, size)


def _precision(magnitude: Floats, rows: Ints, power: float) -> Floats:
    precision = magnitude**power
    return precision / precision[rows].mean()


def _linear(data: TargetData, ratio: Scale, options: MerfOptions) -> Scale:
    """Huber regression, started from the ratio. On a transformed scale it takes the covariates' logs."""
    population, rows = data.population, data.sample.rows
    raw = ratio.transformation.kind == "none"
    formula = main_effects(_numeric_covariates(population), "" if raw else "log")
    design = population.derived(design_matrix, formula)
    x, y = design.rows(rows), ratio.transformation.forward(data.sample.y)
    fitted = ratio.baseline[rows]
    weight: Floats = ratio.precision[rows] / ratio.unit[rows] ** 2
    for _ in range(REWEIGHTINGS):
        share = influence((y - fitted) * np.sqrt(weight), varying_units(data), options.bound)
        coefficients = weighted_least_squares(x, y, weight * share)
        fitted = x @ coefficients
        if raw:
            weight = _gross(x @ np.abs(coefficients), np.arange(len(y))) ** (options.size_power - 2)

    linear = replace(
        ratio, baseline=design.predict(coefficients), coefficients=int(np.count_nonzero(coefficients))
    )
    if not raw:
        return linear
    # Terms of opposite sign may cancel in a large unit, whose error is large all the same.
    unit = _gross(design.predict(np.abs(coefficients)), rows)
    return replace(linear, unit=unit, precision=_precision(unit, rows, options.size_power))


def _gross(values: Floats, rows: Ints) -> Floats:
    return np.maximum(np.abs(values), typical_magnitude(values[rows], SMALLEST))


def _numeric_covariates(population: Population) -> list[str]:
    names = [str(name) for name, column in population.covariates.items() if column.dtype != "category"]
    return list(dict.fromkeys(filter(None, [population.size_name, *names])))


def describe(transformation: Transformation, baseline: str) -> str:
    """The model's scale in words, for the axes of charts."""
    if transformation.kind == "none":
        return "target" if baseline == "none" else f"relative departure from the {baseline} baseline"
    name = {"log": "log", "log_shift": "shifted log", "box_cox": "Box-Cox transform"}[transformation.kind]
    return f"{name} of the target" + ("" if baseline == "none" else f", less the {baseline} baseline")
