"""The composite model's steps: choose baselines, correct them, add domain effects."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from smallwood.config.base import Settings
from smallwood.models.composite.baselines import (
    NAMES,
    Baselines,
    Name,
    as_good_as_the_best,
    prediction_errors,
)
from smallwood.models.composite.features import features
from smallwood.models.composite.groupings import groupings
from smallwood.models.composite.relative import RelativeFit, Respondents, fit_relative, working_residuals
from smallwood.models.correction import Correction
from smallwood.models.learners import Learner, Training
from smallwood.models.size_ratio import ratio_magnitude
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.spread import Spread
from smallwood.survey.data import TargetData
from smallwood.survey.domains import nests_in
from smallwood.survey.size import positive_size

WORTH_A_FOREST = 0.01
"""The least share of the residual variance for which the forest is kept."""
FEWEST_FOR_A_FOREST = 50
FEWEST_ZEROS, BY_CHANCE = 5, 0.001


class Specification(Settings):
    """The choices that `final` makes. Their parameters are estimated afresh in each round."""

    baselines: list[Name] = Field(min_length=1)
    """The baselines that are averaged."""
    forest: bool
    """Whether a forest corrects their average."""


@dataclass(frozen=True)
class Composite:
    specification: Specification
    prediction: Floats
    marginal: Floats
    """Without the effects of the model domains."""
    effects: RelativeFit
    groups: list[RelativeFit]
    """One for each of the `groupings`."""
    errors: dict[Name, float]
    """Of each baseline. Empty if the specification was given."""
    trial: Correction | None
    """The forest's first pass, whether it was kept or not."""
    lift: Floats

    @property
    def effect_sd(self) -> Floats:
        return (self.marginal + self.lift) * self.effects.effect_sd()

    @property
    def variance_ratio(self) -> float:
        return self.effects.model.effect_variance / (self.effects.model.residual_variance or 1)


@dataclass(frozen=True)
class Tuning:
    learner: Learner
    specification: Specification | None = None
    variance_ratio: float | None = None
    """A refit keeps it for baselines and forest, which hardly depend on it, but not for the effects."""


def fit_composite(data: TargetData, tuning: Tuning, rng: np.random.Generator) -> Composite:
    live = ~_zero_domains(data)[data.population.domain]
    data = replace(data, sample=data.sample.subset(live[data.sample.rows]))
    population, rows, given = data.population, data.sample.rows, tuning.specification
    derived, lift = population.derived(features), _lift(data)
    y = data.sample.y + lift[rows]
    respondents = Respondents(y, population.domain[rows], population.n_domains, tuning.variance_ratio)

    baselines = Baselines(derived, rows, respondents, ratio_magnitude(data) + lift)
    candidates = {name: baselines.fit(name) for name in (given.baselines if given else NAMES)}
    errors = {} if given else prediction_errors(candidates, y)
    chosen = given.baselines if given else as_good_as_the_best(errors)
    marginal = np.mean([candidates[name].marginal for name in chosen], axis=0)

    forest, trial = given.forest if given else len(rows) >= FEWEST_FOR_A_FOREST, None
    if forest:
        residual, precision = working_residuals(y, fit_relative(respondents, marginal[rows]).fitted)
        training = Training(derived.population, rows, residual, precision)
        trial = Correction.of(tuning.learner.fit(training, rng))
        forest = given is not None or trial.explained >= WORTH_A_FOREST
        if forest:
            # The domain effects of the first pass still hold the domains' mix of covariates.
            learnt = trial.share * trial.ensemble.out_of_bag
            fitted = fit_relative(respondents, marginal[rows] * np.exp(learnt)).fitted
            residual, precision = working_residuals(y, fitted)
            second = Correction.of(trial.ensemble.refit(learnt + residual, precision))
            marginal = marginal * np.exp(second.predict())

    groups = []
    for level in population.derived(groupings):
        groups.append(fit := _fit_groups(respondents, marginal[rows], level[rows], int(level.max()) + 1))
        marginal = marginal * np.exp(fit.model.coefficients[0] + fit.model.effects)[level]
    last = fit_relative(replace(respondents, variance_ratio=None), marginal[rows])
    marginal, lift = marginal * np.exp(last.model.coefficients[0]) * (live & y.any()), lift * live
    return Composite(
        specification=Specification(baselines=chosen, forest=forest),
        prediction=marginal * np.exp(last.model.effects)[population.domain] - lift,
        marginal=marginal - lift,
        effects=last,
        groups=groups,
        errors=errors,
        trial=trial,
        lift=lift,
    )


def _zero_domains(data: TargetData) -> Bools:
    """The model domains with too many zeros, and nothing else, for chance: the item does not exist there.

    On logs their effects would be infinite, and leave the other domains nothing to learn from each other.
    """
    n_domains, domain, zero = (
        data.population.n_domains,
        data.population.domain[data.sample.rows],
        data.sample.y == 0,
    )
    counts, silent = np.bincount(domain, minlength=n_domains), np.bincount(domain, ~zero, n_domains) == 0
    elsewhere = zero[~silent[domain]]
    chance = ((elsewhere.sum() + 1) / (len(elsewhere) + 1)) ** counts
    return silent & (counts >= FEWEST_ZEROS) & (chance * n_domains < BY_CHANCE)


def _fit_groups(respondents: Respondents, marginal: Floats, group: Ints, n_groups: int) -> RelativeFit:
    """Groups of whole model domains go before the domains' effects. Others get what those leave."""
    offset = marginal if nests_in(respondents.domain, group) else fit_relative(respondents, marginal).fitted
    return fit_relative(Respondents(respondents.y, group, n_groups), offset)


def _lift(data: TargetData) -> Floats:
    """What is added to a target that is often negative, such as profit, to make its predictions positive."""
    sample, size = data.sample, data.population.derived(positive_size)
    if np.mean(sample.y < 0) < 0.02:
        return np.zeros(len(size))
    magnitude = Spread.of(size[sample.rows], sample.y).at(size)
    return magnitude * -2 * min(np.quantile(sample.y / magnitude[sample.rows], 0.01), 0)
