"""What ratio imputation adds to the variance of a total."""

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.survey.cell_values import CellValues, membership
from smallwood.survey.data import Imputation, Weighted
from smallwood.survey.domains import Domains


def imputation_variance(units: Weighted, domains: Domains) -> Floats:
    """For each cell, beyond the sampling variance that takes imputed values as observed (Sarndal 1992).

    The terms are the imputed units' own errors, the error of each class's ratio, and the covariance of that
    with the sampling error of the donors inside the domain.
    """
    return sum((_of_model(model, units, domains) for model in units.imputations), np.zeros(len(domains)))


def _of_model(model: Imputation, units: Weighted, domains: Domains) -> Floats:
    squares = model.error**2
    classes = membership(model.group, np.ones(len(squares)), model.group.max() + 1).T
    cells = domains.cells(units.rows)
    imputed_size = classes @ CellValues.of(units.weight * model.size, cells, len(domains)).own
    donors = (
        classes @ CellValues.of(units.design.represented * model.share * squares, cells, len(domains)).own
    )
    own = domains.sum(units.weight * squares * ~units.observed, units.rows)
    of_ratio = (classes @ (model.share**2 * squares)) @ (imputed_size * imputed_size)
    return own + of_ratio + 2 * (imputed_size * donors).sum(axis=0)
