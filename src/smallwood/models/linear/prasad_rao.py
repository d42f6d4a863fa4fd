"""The analytic MSE of an EBLUP total: g1 + g2 + 2 g3 + g4 (Prasad and Rao 1990, Datta and Lahiri 2000).

A cell may cut across the model's domains, so each term sums over the parts that the cell shares with them.
"""

import numpy as np
from scipy.sparse import csr_array

from smallwood.models.linear.model import LinearModel
from smallwood.models.linear.nested_error import Method, domain_sums
from smallwood.numerics.arrays import Floats
from smallwood.survey.domains import Domains


def total_mse(fitted: LinearModel, domains: Domains, method: Method) -> Floats:
    """One entry for each cell."""
    model = fitted.model
    specification = fitted.specification
    population = fitted.data.population
    if model.residual_variance == 0:
        return np.zeros(len(domains))
    unobserved = np.ones(len(population))
    unobserved[fitted.data.sample.rows] = 0
    design = specification.design(population)
    x_means, effect_error, residual_variance = _domain_terms(fitted, method)
    # The prediction for a category that the sample lacks borrows the other categories' coefficients.
    borrowing = design.fill_unseen(np.eye(len(model.coefficients)), fitted.data.sample.rows)

    parts = []
    for breakdown in domains.breakdowns:
        places = (breakdown.code, population.domain)
        shape = (len(breakdown), population.n_domains)
        loadings = csr_array((unobserved * specification.loading(population), places), shape)
        x_totals = design.sums(unobserved, breakdown.code, len(breakdown)) @ borrowing.T
        contrast = x_totals - loadings @ (model.shrinkage[:, None] * x_means)
        parts.append(
            loadings.power(2) @ effect_error + ((contrast @ model.covariance) * contrast).sum(axis=1)
        )
    return np.concatenate(parts) + residual_variance * domains.sum(
        unobserved * specification.variances(population)
    )


def _domain_terms(fitted: LinearModel, method: Method) -> tuple[Floats, Floats, float]:
    """Each domain's mean of x and its g1 + 2 g3, and the residual variance, with the bias of ML removed."""
    model = fitted.model
    data = fitted.specification.observations(fitted.data)
    assert data.x is not None and data.precision is not None and data.loading is not None
    mass = np.bincount(data.domain, data.precision * data.loading**2, data.n_domains)
    x_sums = domain_sums(data.x, data.precision * data.loading, data.domain, data.n_domains)
    x_means = x_sums / np.where(mass > 0, mass, 1)[:, None]

    # Variances are in units of the residual variance, and `scale` makes the two parameters of like size.
    ratio = model.effect_variance / model.residual_variance
    kept = 1 - model.shrinkage
    scale = (mass * kept).max() or 1.0
    sensitivity = np.array([mass * kept / scale, kept])[:, mass > 0]
    information = sensitivity @ sensitivity.T + np.diag([0, len(data.y) - sensitivity.shape[1]])
    covariance = 2 * np.linalg.pinv(information, rcond=1e-10)
    gradient = np.array([1 / scale, -ratio])
    error = ratio * kept + 2 * mass * kept**3 * (gradient @ covariance @ gradient)
    if method != "ml":
        return x_means, model.residual_variance * error, model.residual_variance

    leverage = ((x_means @ model.covariance) * x_means).sum(axis=1) / model.residual_variance
    between = (mass * kept) ** 2 @ leverage
    bias = -covariance @ np.array([between / scale, model.estimable.sum() - ratio * between]) / 2
    error -= bias[0] / scale * kept**2 + bias[1] * ratio * kept * model.shrinkage
    return x_means, model.residual_variance * np.maximum(error, 0), model.residual_variance * (1 - bias[1])
