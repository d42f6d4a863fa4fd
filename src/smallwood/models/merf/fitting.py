"""The alternation between the forest and the domain effects, on the model's scale."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smallwood.models.learners import Ensemble, Training
from smallwood.models.linear.nested_error import NestedError, Observations, fit_nested_error
from smallwood.models.merf.options import MerfOptions
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.robust import huber_weights
from smallwood.survey.data import Population

NEGLIGIBLE = 1e-9
"""A residual standard deviation below this share of the response's is a perfect fit."""


@dataclass(frozen=True)
class Problem:
    """The respondents on the model's scale."""

    population: Population
    """With the covariates as the forest is to see them."""
    rows: Ints
    z: Floats
    precision: Floats
    strata: Ints
    varying: Bools

    @property
    def domain(self) -> Ints:
        """Each respondent's model domain."""
        return self.population.domain[self.rows]

    def random_intercepts(self, residual: Floats) -> NestedError:
        """Fit residual = b + v_d + e by REML."""
        intercept = np.ones((len(residual), 1))
        domains = self.population.n_domains
        return fit_nested_error(Observations(residual, self.domain, domains, intercept, self.precision))

    def mean_square(self, values: Floats) -> float:
        """Weighted by precision."""
        return float(np.mean(self.precision * values**2))


class Step(NamedTuple):
    """One row of the convergence table."""

    iteration: int
    largest_change: float
    domain_variance: float
    residual_variance: float


@dataclass(frozen=True)
class MixedForest:
    """z = forest + level + effects[domain] + error."""

    forest: Ensemble
    level: float
    effects: Floats
    """Zero where domains are not random effects."""
    components: NestedError
    """The random-intercept fit of the last residuals. It is made either way, as it shows what is left out."""
    correction: float
    """The share of the naive variance that is the forest's own error. From 1 up, it was not applied."""
    trace: list[Step]
    converged: bool


def fit_merf(
    problem: Problem, options: MerfOptions, rng: np.random.Generator, correction: float | None = None
) -> MixedForest:
    """Iterate on fixed bags. A given `correction` is kept, and not estimated by the modified variant.

    With a bound, the forest is a step of reweighted least squares and the domain effects are fitted to
    Huber's pseudo-values. Without one, both are the plain steps of the literature.
    """
    z = problem.z
    domain = problem.domain
    random = options.domains == "random"
    learner = options.learner
    if options.domains == "covariate":
        learner = learner.model_copy(update={"domain_as_covariate": True})
    estimates_correction = options.variant == "modified" and correction is None
    correction = correction or 0.0

    fixed: Floats = np.full(len(z), np.median(z))
    effects: Floats = np.zeros(problem.population.n_domains)
    if options.baseline != "none":
        start = problem.random_intercepts(_bounded(problem, z - fixed, options.bound))
        fixed = fixed + start.coefficients[0]
        effects = start.effects * random

    forest = None
    trace = []
    for iteration in range(1, options.max_iterations + 1):
        grows = iteration <= options.growing_iterations
        response = z - effects[domain]
        weight = problem.precision * _influence(problem, response - fixed, options.bound)
        if forest is None:
            forest = learner.fit(
                Training(problem.population, problem.rows, response, weight, problem.strata), rng
            )
        elif grows or learner.regressor is None:
            # Another regressor has no leaf means to adjust, and refitted it would jitter without end.
            forest = forest.refit(response, weight, keep_partitions=not grows)

        error = _bounded(problem, response - forest.out_of_bag, options.bound)
        residual = error + effects[domain]
        if estimates_correction and grows:
            forest_error = _forest_error(problem, forest, error, options.correction_refits, rng)
            correction = forest_error / (problem.mean_square(residual) or 1)
        components = problem.random_intercepts(residual * np.sqrt(variance_factor(correction)))

        level = float(components.coefficients[0])
        previous = (fixed, effects)
        fixed = forest.out_of_bag + level
        effects = components.effects * random
        change = np.abs(effects - previous[1]).max()
        if options.bound is not None:
            # The bound makes the forest depend on its own last fit, so that has to settle too.
            change = max(change, np.sqrt(problem.mean_square(fixed - previous[0])))
        spread = np.sqrt(components.residual_variance)
        change = float(change / spread) if spread > NEGLIGIBLE * max(np.abs(z).max(), _unit(options)) else 0.0
        trace.append(Step(iteration, change, components.effect_variance, components.residual_variance))
        if change < options.tolerance:
            break
    assert forest is not None
    return MixedForest(forest, level, effects, components, correction, trace, change < options.tolerance)


def variance_factor(correction: float) -> float:
    """The corrected variance over the naive one. A correction that would leave nothing is not made."""
    return 1 - correction if correction < 1 else 1.0


def _unit(options: MerfOptions) -> float:
    """A departure from a baseline is relative, so it is negligible against 1 however small the others are."""
    return float(options.baseline != "none")


def _influence(problem: Problem, error: Floats, bound: float | None) -> Floats:
    return huber_weights(error * np.sqrt(problem.precision), problem.varying, bound)


def _bounded(problem: Problem, error: Floats, bound: float | None) -> Floats:
    """Clipped errors over the share that is not clipped, so that their mean estimates the Huber location."""
    share = _influence(problem, error, bound)
    return error * share / max(np.average(share == 1, weights=problem.precision), 0.6)


def _forest_error(
    problem: Problem, forest: Ensemble, error: Floats, refits: int, rng: np.random.Generator
) -> float:
    """K of Mendez and Lohr (2011): how far forests refitted to f plus resampled errors fall from f."""
    root = np.sqrt(problem.precision)
    pool = error * root - np.mean(error * root)
    fitted = forest.out_of_bag
    responses = (fitted + rng.choice(pool, len(pool)) / root for _ in range(refits))
    refitted = (forest.refit(response, problem.precision, keep_partitions=False) for response in responses)
    return float(np.mean([problem.mean_square(other.out_of_bag - fitted) for other in refitted]))
