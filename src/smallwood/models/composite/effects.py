"""Random domain effects from Student's t distribution, so that one domain may lie far from the rest."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from smallwood.models.linear.nested_error import FEWEST_WITHIN, NestedError, Observations, fit_nested_error
from smallwood.numerics.division import divide
from smallwood.numerics.robust import ROUNDING

FREEDOM = 8
"""With 4, two or three wild respondents carried a small domain away. Normal effects did a little worse."""
CAUTION = 1.5
"""A domain's mean counts as this much noisier than it looks: it is fitted on the large respondents, and
applied to the small units outside the sample."""
GRID = 60
"""Points over which the variances are integrated."""


def fit_effects(data: Observations) -> NestedError:
    """Cautious posterior means of v in y = b + v + e, where v / s has a t distribution and s a flat prior.

    A t variable is normal with an inverse-gamma variance, so the posterior is a sum over one grid of
    variances for the domains and for s^2. With too few domains or respondents for that, this is REML.
    """
    assert data.precision is not None
    mass = np.bincount(data.domain, data.precision, data.n_domains)
    means = divide(np.bincount(data.domain, data.precision * data.y, data.n_domains), mass)
    sampled = mass > 0
    within = len(data.y) - sampled.sum()
    if sampled.sum() <= 2 or within < FEWEST_WITHIN:
        return fit_nested_error(data)
    residual_variance = max(data.precision @ (data.y - means[data.domain]) ** 2 / within, ROUNDING**2)
    means = means[sampled]
    noise = residual_variance / mass[sampled]

    grid = np.geomspace(residual_variance / mass.sum(), np.ptp(means) ** 2 + noise.max(), GRID)
    relative = grid[:, None] / grid
    prior = softmax(FREEDOM / 2 * (np.log(relative) - relative), axis=1)
    total = grid + noise[:, None]
    centre = np.average(means, weights=1 / (noise + np.median(noise)))
    for _ in range(2):
        likelihood = softmax(-((means - centre)[:, None] ** 2 / total + np.log(total)) / 2, axis=1)
        evidence = np.maximum(likelihood @ prior.T, np.finfo(float).tiny)
        scales = softmax(np.log(evidence).sum(axis=0) + np.log(grid) / 2)
        posterior = likelihood * ((scales / evidence) @ prior)
        centre = np.average(means, weights=np.sum(posterior / total, axis=1))

    effects = np.zeros(data.n_domains)
    shrinkage = np.zeros(data.n_domains)
    shrinkage[sampled] = np.sum(posterior * grid / (grid + CAUTION * noise[:, None]), axis=1)
    effects[sampled] = shrinkage[sampled] * (means - centre)
    return replace(
        fit_nested_error(data, ratio=0),
        coefficients=np.array([centre]),
        effect_variance=float(scales @ prior @ grid),
        residual_variance=float(residual_variance),
        effects=effects,
        shrinkage=shrinkage,
    )
