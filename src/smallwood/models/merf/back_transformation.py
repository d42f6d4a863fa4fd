"""From predictions on the model's scale to expected values of the target."""

from dataclasses import replace

import numpy as np

from smallwood.models.calibration import calibrated
from smallwood.models.linear.back_transformations import normal_expectation, smeared
from smallwood.models.merf.fitting import MixedForest
from smallwood.models.merf.options import MerfOptions
from smallwood.models.merf.scale import Scale
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import Sample, TargetData

RESPONDENTS_FOR_EACH_TRIMMED = 100
"""Trimming more than one answer in a hundred would bias the total by much."""


def back_transform(
    z: Floats, data: TargetData, scale: Scale, model: MixedForest, options: MerfOptions
) -> Floats:
    """Each row of `z` holds N predictions. The first is the fit's own, and sets the correction for all."""
    sample = data.sample
    transformation = scale.transformation
    if options.back_transformation == "lognormal":
        components = model.components
        variance = components.residual_variance / scale.precision + components.effect_variance
        if options.domains == "random":
            variance -= components.effect_variance * components.shrinkage[data.population.domain]
        return np.array([normal_expectation(transformation, row, variance) for row in scale.transformed(z)])
    if options.back_transformation == "smearing":
        residuals = scale.to_model(sample.y, sample.rows) - z[0, sample.rows]
        return np.array([smeared(transformation, row, scale.unit, residuals) for row in scale.transformed(z)])
    plain = scale.from_model(z)
    if options.back_transformation == "plain":
        return plain
    return calibrated(plain.ravel(), _trimmed(sample, plain[0], options.trim)).reshape(z.shape)


def _trimmed(sample: Sample, prediction: Floats, trim: int) -> Sample:
    """Give weight 1 to the units that move the calibrated total most, `trim` upwards and as many downwards.

    Where few units carry the target, each is real information and none is trimmed.
    """
    carriers = int(np.sum(~sample.design.take_all & (sample.y != 0)))
    trim = min(trim, carriers // RESPONDENTS_FOR_EACH_TRIMMED)
    if trim == 0:
        return sample
    level = calibrated(prediction[sample.rows], replace(sample, rows=np.arange(len(sample))))
    order = np.argsort(sample.design.conditional_biases(sample.y - level), kind="stable")
    weight = sample.weight.copy()
    weight[order[:trim]] = weight[order[-trim:]] = 1
    return replace(sample, weight=weight)
