"""Benchmarking a series to annual figures by the proportional method of Denton and Cholette."""

import numpy as np

from smallwood.numerics.arrays import Bools, Floats


def denton_ratios(series: Floats, years: Bools, annual: Floats) -> Floats:
    """The ratios r that minimise sum (r_t - r_(t-1))^2, with r times the series summing to `annual`.

    `years` has a row for each annual figure, which marks its periods. Before the first of those years and
    after the last, the nearest ratio carries on.
    """
    n_periods = len(series)
    differences = np.diff(np.eye(n_periods), axis=0)
    # Each constraint is divided by its year's sum, so that the system is well scaled in any currency.
    constraints = np.where(years, series, 0)
    sums = constraints.sum(axis=1)
    constraints /= sums[:, None]
    system = np.block(
        [[differences.T @ differences, constraints.T], [constraints, np.zeros((len(sums),) * 2)]]
    )
    return np.linalg.solve(system, np.concatenate([np.zeros(n_periods), annual / sums]))[:n_periods]
