"""From predictions on the model's scale to expected values of the target."""

from dataclasses import replace

import numpy as np

from smallwood.arrays import Floats
from smallwood.models.calibration import calibrated
from smallwood.models.merf.fitting import MixedForest
from smallwood.models.merf.options import MerfOptions
from smallwood.models.merf.scale import Scale
from smallwood.survey.data import Sample, TargetData

NORMAL_NODES = 24
SMEARING_GRID = 64
RESPONDENTS_FOR_EACH_TRIMMED = 100


def back_transform(
    z: Floats, data: TargetData, scale: Scale, model: MixedForest, options: MerfOptions
) -> Floats:
    """Each row of `z` holds N predictions. The first is the fit's own, and sets the correction for all."""
    sample = data.sample
    if options.back_transformation == "lognormal":
        components = model.components
        unknown = components.effect_error_variance if options.domains == "random" else None
        domain_part = components.effect_variance if unknown is None else unknown[data.population.domain]
        return _over_normal_errors(
            z, np.sqrt(components.residual_variance / scale.precision + domain_part), scale
        )
    if options.back_transformation == "smearing":
        return _smeared(z, scale.to_model(sample.y, sample.rows) - z[0, sample.rows], scale)
    plain = scale.from_model(z)
    if options.back_transformation == "plain":
        return plain
    return calibrated(plain.ravel(), _trimmed(sample, plain[0], options.trim)).reshape(z.shape)


def _trimmed(sample: Sample, prediction: Floats, trim: int) -> Sample:
    """Give weight 1 to the units that move the calibrated total most, `trim` upwards and as many downwards.

    Where few units carry the target, each is real information and none is trimmed.
    """
    carriers = np.count_nonzero((sample.weight > 1) & (sample.y != 0))
    trim = min(trim, carriers // RESPONDENTS_FOR_EACH_TRIMMED)
    if trim == 0:
        return sample
    level = calibrated(prediction[sample.rows], replace(sample, rows=np.arange(len(sample))))
    order = np.argsort((sample.weight - 1) * (sample.y - level), kind="stable")
    weight = sample.weight.copy()
    weight[order[:trim]] = weight[order[-trim:]] = 1
    return replace(sample, weight=weight)


def _over_normal_errors(z: Floats, sd: Floats, scale: Scale) -> Floats:
    """Gauss-Hermite quadrature. After a log it gives exp(z + sd^2 / 2)."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(NORMAL_NODES)
    total = np.zeros(z.shape)
    for node, weight in zip(nodes, weights / weights.sum(), strict=True):
        total += weight * scale.from_model(z + node * sd)
    return total


def _smeared(z: Floats, residuals: Floats, scale: Scale) -> Floats:
    """Duan's (1983) mean over the residuals, interpolated on the transformed scale: exact after a log."""
    transformation = replace(scale.transformation, floor=np.finfo(float).tiny)
    transformed = scale.transformed(z)
    grid = np.linspace(transformed.min(), transformed.max(), SMEARING_GRID)
    means = np.array([transformation.inverse(point + residuals).mean() for point in grid])
    return transformation.inverse(np.interp(transformed, grid, transformation.forward(means)))
