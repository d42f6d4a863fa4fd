"""The allocation against SamplingStrata's Bethel, and against SciPy's general solver."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize

from smallwood.survey.planning.anticipated import Anticipation
from smallwood.survey.planning.solver import Aim, Allocation
from tests.design.rounds import oracle


def least_cost(limits):
    return Aim(limits, np.zeros(len(limits), int), np.ones(1))


def test_bethels_allocation_is_that_of_samplingstrata():
    strata = oracle("bethel_strata")
    cvs = oracle("bethel_errors")[["CV1", "CV2"]].to_numpy()[0]
    units = strata["N"].to_numpy()
    noise = [units * strata[f"S{j}"] ** 2 / (units @ strata[f"M{j}"]) ** 2 for j in (1, 2)]
    ones = np.ones(len(units))
    allocation = Allocation(Anticipation(sparse.csr_array(np.array(noise)), ones), units, 2 * ones, ones)
    sizes = allocation.solve(least_cost(cvs**2))
    assert sizes.sum() == pytest.approx(161.0820339, rel=1e-4)
    assert np.ceil(sizes).sum() == 168
    counts = allocation.rounded(sizes, least_cost(cvs**2))
    assert counts.sum() <= 163
    assert (np.array(noise) @ (units / counts - 1) <= cvs**2).all()


def problem(seed, model_based=False):
    """Two targets overall, in three industries and in two regions that cut across them, by three sizes."""
    rng = np.random.default_rng(seed)
    industry, region, size = np.indices((3, 2, 3)).reshape(3, -1)
    units = rng.integers(5, 15, 18) * 6 ** (2 - size)
    members = np.array([industry >= 0, *(industry == i for i in range(3)), *(region == r for r in range(2))])
    means = [8.0**size * rng.lognormal(0, 0.5, 18) for _ in range(2)]
    shares = np.vstack([members * units * mean / (members @ (units * mean))[:, None] for mean in means])
    noise = shares**2 / units * np.repeat(rng.uniform(0.1, 1, (2, 18)), 6, axis=0)
    anticipation = Anticipation(
        sparse.csr_array(noise),
        response=np.where(size == 2, 1, rng.uniform(0.7, 1, 18)),
        effect=sparse.csr_array(0.2 * shares) if model_based else None,
        overall=np.repeat([0, 6], 6),
    )
    return Allocation(anticipation, units, np.full(18, 2), rng.uniform(1, 3, 18))


def by_scipy(allocation, objective, slack):
    """The least objective at which `slack` is nowhere negative. Both are functions of the sample sizes."""
    result = minimize(
        lambda logs: objective(np.exp(logs)),
        np.log(allocation.units / 2),
        method="SLSQP",
        bounds=np.log([allocation.least, allocation.units]).T,
        constraints={"type": "ineq", "fun": lambda logs: slack(np.exp(logs))},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    assert result.success
    return result.fun


@pytest.mark.parametrize("model_based", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_least_cost_is_that_of_a_general_solver(seed, model_based):
    allocation = problem(seed, model_based)
    limits = np.tile([0.03, 0.05, 0.06, 0.05, 0.04, 0.045], 2) ** 2

    def slack(sizes):
        return np.log(limits / allocation.anticipation.variances(sizes / allocation.units))

    sizes = allocation.solve(least_cost(limits))
    expected = by_scipy(allocation, lambda sizes: np.log(allocation.cost @ sizes), slack)
    assert np.log(allocation.cost @ sizes) == pytest.approx(expected, abs=1e-3)
    assert slack(sizes).min() > -1e-3
    assert np.isclose(sizes, allocation.units, rtol=1e-3).any()
    counts = allocation.rounded(sizes, least_cost(limits))
    assert slack(counts).min() >= 0
    assert allocation.cost @ counts <= allocation.cost @ np.ceil(sizes)


@pytest.mark.parametrize("model_based", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_least_error_for_a_budget_is_that_of_a_general_solver(seed, model_based):
    allocation = problem(seed, model_based)
    table = np.repeat(range(6), [1, 3, 2] * 2)
    overall = table % 3 == 0

    def variances(sizes):
        return allocation.anticipation.variances(sizes / allocation.units)

    free = Aim(np.full(12, np.inf), table, np.array([0, 4, 1] * 2), budget=500)
    for_totals = Aim(free.limits, table, np.array([1, 0, 0] * 2), budget=500)
    halfway = (allocation.solve(free) + allocation.solve(for_totals)) / 2
    limits = np.where(overall, variances(halfway), np.inf)
    aim = Aim(limits, table, free.priority, budget=500)

    def slack(sizes):
        return [*np.log(limits / variances(sizes))[overall], 1 - allocation.cost @ sizes / 500]

    sizes = allocation.solve(aim)
    expected = by_scipy(allocation, lambda sizes: aim.error(variances(sizes))[0], slack)
    assert aim.error(variances(sizes))[0] == pytest.approx(expected, abs=1e-3)
    assert min(slack(sizes)) > -1e-3
    assert 500 - 3 < allocation.cost @ allocation.rounded(sizes, aim) <= 500
