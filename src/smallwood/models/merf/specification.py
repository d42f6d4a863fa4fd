"""What is chosen from the real sample, and kept in bootstrap refits."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from smallwood.models.linear.transformations import Transformation, estimate_transformation, regression_score
from smallwood.models.merf.fitting import Problem, fit_merf
from smallwood.models.merf.options import MerfOptions
from smallwood.models.merf.scale import Scale, fit_scale, varying_units
from smallwood.numerics.arrays import Floats
from smallwood.numerics.robust import robust_sd
from smallwood.survey.data import Population, TargetData

REQUIRED_GAIN = 0.05
"""A later candidate must cut the out-of-bag loss by this share. Unit errors are a noisy guide to the errors
of domain totals, so a near tie goes to the model that moves less between domains."""
LOSS_BOUND = 3.0
"""In robust standard deviations."""
PILOT_TREES = 24
"""Enough to give nearly every respondent an out-of-bag prediction."""


@dataclass(frozen=True)
class MerfSpecification:
    """The transformation, the kind of baseline, and whether the forest sees size over its domain's mean."""

    transformation: Transformation
    baseline: str
    relative_size: bool


def specify(data: TargetData, options: MerfOptions, rng: np.random.Generator) -> MerfSpecification:
    """Settle the options that say `auto`, by small pilot fits."""
    y = data.sample.y
    score = regression_score(y, data.population.size[data.sample.rows])
    transformation = estimate_transformation(options.transformation, y, score)
    baselines = ["ratio", "linear"] if options.baseline == "auto" else [options.baseline]
    views = [True, False] if options.relative_size == "auto" else [options.relative_size]
    candidates = [
        MerfSpecification(transformation, baseline, view) for view, baseline in product(views, baselines)
    ]
    if len(candidates) == 1:
        return candidates[0]

    scales = {baseline: fit_scale(data, transformation, baseline, options) for baseline in baselines}
    first = scales[baselines[0]]
    seed = rng.integers(2**63)
    weight = (np.sqrt(first.precision) / first.unit)[data.sample.rows]
    errors = [
        weight * _pilot_errors(data, scales[one.baseline], one, options, np.random.default_rng(seed))
        for one in candidates
    ]
    cap = LOSS_BOUND * robust_sd(errors[0][varying_units(data)])
    best = candidates[0]
    least = np.inf
    for candidate, error in zip(candidates, errors, strict=True):
        # The baseline's coefficients are not out of bag, so Akaike's final prediction error charges for them.
        spent = scales[candidate.baseline].coefficients / len(y)
        loss = np.mean(np.minimum(np.abs(error), cap) ** 2) * (1 + spent) / max(1 - spent, 1e-9)
        if loss < (1 - REQUIRED_GAIN) * least and (spent < 0.5 or least == np.inf):
            best = candidate
            least = loss
    return best


def pose(data: TargetData, scale: Scale, relative_size: bool) -> Problem:
    """The respondents on this scale, with the covariates as the forest is to see them."""
    sample = data.sample
    population = data.population.derived(_with_relative_size) if relative_size else data.population
    z = scale.to_model(sample.y, sample.rows)
    return Problem(
        population, sample.rows, z, scale.precision[sample.rows], sample.stratum, varying_units(data)
    )


def _pilot_errors(
    data: TargetData,
    scale: Scale,
    candidate: MerfSpecification,
    options: MerfOptions,
    rng: np.random.Generator,
) -> Floats:
    """Out-of-bag errors of the transformed target, domain effects included: those should be small too."""
    whole = pose(data, scale, candidate.relative_size)
    rows = whole.rows
    # Only the respondents are coded, so a candidate that loses costs nothing in proportion to the frame.
    respondents = whole.population.subset(rows)
    leaf_size = options.learner.leaf_size or max(5, round(np.sqrt(len(rows)) / 3))
    learner = options.learner.model_copy(update={"trees": PILOT_TREES, "leaf_size": leaf_size})
    brief = {"learner": learner, "variant": "naive", "growing_iterations": 1, "max_iterations": 3}
    problem = replace(whole, population=respondents, rows=np.arange(len(rows)))
    model = fit_merf(problem, options.model_copy(update=brief), rng)
    return scale.unit[rows] * (whole.z - model.forest.out_of_bag - model.level)


def _with_relative_size(population: Population) -> Population:
    """Firms regress to the mean size of their own industry. A forest that sees plain size takes that for a
    trend across industries, and overstates those whose firms are small."""
    name = population.size_name
    domain = population.domain
    if name is None:
        return population
    mean = np.bincount(domain, np.abs(population.size)) / np.maximum(np.bincount(domain), 1)
    covariates = population.covariates
    own = covariates[name].to_numpy(float) if name in covariates else population.size
    # Single precision keeps equal values tied, whatever the currency.
    relative = (own / np.where(mean > 0, mean, 1)[domain]).astype(np.float32).astype(float)
    label = f"{name} / domain mean"
    covariates = covariates.drop(columns=name, errors="ignore").assign(**{label: relative})
    return replace(population, covariates=covariates, size_name=label)
