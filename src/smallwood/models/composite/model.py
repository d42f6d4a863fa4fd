"""The composite model's steps: average the baselines, correct them by a forest, add domain effects."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import Field

from smallwood.config.base import Settings
from smallwood.models.composite.baselines import LEAST_FACTOR, Baselines, Name
from smallwood.models.composite.effects import fit_effects
from smallwood.models.composite.features import features
from smallwood.models.composite.groupings import groupings
from smallwood.models.composite.relative import Respondents, fit_relative
from smallwood.models.correction import Correction
from smallwood.models.learners import Learner, Training
from smallwood.models.linear.nested_error import NestedError, fit_nested_error
from smallwood.models.size_ratio import ratio_magnitude
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.spread import Spread
from smallwood.survey.data import TargetData
from smallwood.survey.domains import nests_in
from smallwood.survey.size import positive_size

WORTH_A_FOREST = 0.01
"""A forest that explains less of the residual variance adds only noise to the totals of domains."""
FOREST_BOUND = 3.0
"""Where the forest's residuals are clipped. It has one pass, so Huber's bound would cut off its signal."""
FEWEST_FOR_A_FOREST = 50
"""With fewer respondents, chance alone explains several percent."""
FEWEST_ZEROS = 5
"""Fewer zeros than this may be a few closures, however rare zeros are elsewhere."""
BY_CHANCE = 0.001
"""The accepted risk of taking an item for absent in any domain where it exists."""
MOST_NEGATIVE = 0.01
"""A few negative answers, such as corrections, need no shift. This quantile of the answers sets it."""


class FinalSpecification(Settings):
    """The model's choices. Their parameters are estimated afresh in each round."""

    baselines: list[Name] = Field(min_length=1)
    """The baselines that are averaged."""
    forest: bool
    """Whether a forest may correct their average."""


@dataclass(frozen=True)
class Composite:
    """The fitted model, before benchmarking."""

    specification: FinalSpecification
    prediction: Floats
    marginal: Floats
    """Without the effects of the model domains."""
    effect_sd: Floats
    """How far an effect of one standard deviation moves the prediction."""
    volatility: Floats
    """For each model domain."""
    effects: NestedError
    groups: list[NestedError]
    """One for each of the `groupings`."""
    forest: Correction | None
    """The forest that was tried, whether it was kept or not."""
    converged: bool


@dataclass(frozen=True)
class Tuning:
    """What is settled before a fit."""

    learner: Learner
    specification: FinalSpecification | None = None
    variance_ratio: float | None = None
    """Of the domain effects to the residuals, for the baselines and the forest."""


def fit_composite(data: TargetData, tuning: Tuning, rng: np.random.Generator) -> Composite:
    """Fit y = baseline(x) (1 + forest(x)) exp(v_d) + e to the respondents."""
    population = data.population
    exists = ~_absent(data)[population.domain]
    data = replace(data, sample=data.sample.subset(exists[data.sample.rows]))
    rows = data.sample.rows
    shift = _shift(data)
    respondents = Respondents(data.sample.y + shift[rows], population.domain[rows], population.n_domains)
    derived = population.derived(features)

    given = tuning.specification
    baselines = Baselines(derived, rows, respondents, ratio_magnitude(data) + shift, tuning.variance_ratio)
    names = given.baselines if given else baselines.supported()
    marginal = np.mean([baselines.predict(name) for name in names], axis=0)

    forest = None
    if given.forest if given else len(rows) >= FEWEST_FOR_A_FOREST:
        solve = partial(fit_nested_error, ratio=tuning.variance_ratio)
        fitted = fit_relative(respondents, marginal[rows], solve).fitted
        residual, precision = respondents.working_residuals(fitted, FOREST_BOUND)
        training = Training(derived.population, rows, residual, precision)
        forest = Correction.of(tuning.learner.fit(training, rng))
    corrects = forest is not None and forest.explained > WORTH_A_FOREST
    if forest and corrects:
        # It fades in from the threshold, so that no single answer switches it on.
        correction = (1 - WORTH_A_FOREST / forest.explained) * forest.predict()
        marginal = marginal * np.maximum(1 + correction, LEAST_FACTOR)

    groups = []
    for level in population.derived(groupings):
        groups.append(_fit_groups(respondents, marginal[rows], level[rows], int(level.max()) + 1))
        marginal = marginal * np.exp(groups[-1].coefficients[0] + groups[-1].effects)[level]
    last = fit_relative(respondents, marginal[rows], fit_effects)
    marginal = marginal * np.exp(last.model.coefficients[0]) * (exists & respondents.y.any())
    shifted = marginal * _domain_factors(last.model, respondents)[population.domain]
    return Composite(
        specification=FinalSpecification(baselines=names, forest=corrects),
        prediction=shifted - shift * exists,
        marginal=marginal - shift * exists,
        effect_sd=shifted * np.sqrt(last.model.effect_variance),
        volatility=respondents.volatility(last.fitted),
        effects=last.model,
        groups=groups,
        forest=forest,
        converged=last.converged,
    )


def _absent(data: TargetData) -> Bools:
    """The model domains with too many zeros, and nothing else, for chance: the item does not exist there.

    On logs their effects would be infinite, and leave the other domains nothing to learn from each other.
    """
    n_domains = data.population.n_domains
    domain = data.population.domain[data.sample.rows]
    zero = data.sample.y == 0
    counts = np.bincount(domain, minlength=n_domains)
    silent = np.bincount(domain, ~zero, n_domains) == 0
    elsewhere = zero[~silent[domain]]
    chance = ((elsewhere.sum() + 1) / (len(elsewhere) + 1)) ** counts
    return silent & (counts >= FEWEST_ZEROS) & (chance * n_domains < BY_CHANCE)


def _domain_factors(model: NestedError, respondents: Respondents) -> Floats:
    """exp(v_d). After nothing but n zeros it is at least 1 / (n + 1), by Laplace's rule of succession."""
    counts = np.bincount(respondents.domain, minlength=respondents.n_domains)
    silent = np.bincount(respondents.domain, respondents.y != 0, respondents.n_domains) == 0
    return np.maximum(np.exp(model.effects), silent / (counts + 1))


def _fit_groups(respondents: Respondents, marginal: Floats, group: Ints, n_groups: int) -> NestedError:
    """Groups of whole model domains go before the domains' effects. Others get what those leave."""
    if not nests_in(respondents.domain, group):
        marginal = fit_relative(respondents, marginal, fit_effects).fitted
    return fit_relative(Respondents(respondents.y, group, n_groups), marginal, fit_nested_error).model


def _shift(data: TargetData) -> Floats:
    """What is added to a target that is often negative, such as profit, to make its predictions positive."""
    sample = data.sample
    size = data.population.derived(positive_size)
    if (sample.y >= 0).all():
        return np.zeros(len(size))
    magnitude = Spread.of(size[sample.rows], sample.y).at(size)
    low = np.quantile(sample.y / magnitude[sample.rows], MOST_NEGATIVE, method="higher")
    return 2 * max(-low, 0) * magnitude
