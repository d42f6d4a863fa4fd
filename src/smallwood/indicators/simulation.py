"""Quantiles, shares and Gini as means over populations that agree with the sample (Molina and Rao 2010)."""

from collections.abc import Iterator

import numpy as np

from smallwood.config.indicators import Indicator
from smallwood.indicators.activity import ActiveUnits
from smallwood.indicators.definitions import Distribution
from smallwood.numerics.arrays import Floats
from smallwood.numerics.quantiles import weighted_quantile
from smallwood.survey.data import Sample, TargetData
from smallwood.survey.domains import Domains

GOLDEN_STEP = (5**0.5 - 1) / 2
ALIGNED_LEVELS = np.linspace(0.005, 0.995, 199)
FEWEST_RESPONDENTS = 30


def completions(
    data: TargetData, units: ActiveUnits, domains: Domains, draws: int, rng: np.random.Generator
) -> Iterator[Distribution]:
    """One population at a time, in which observed units keep their values.

    Over the draws each unit takes evenly spaced quantiles of its distribution, from a random start. Every
    draw is a fair one, and their mean has far less noise than that of independent draws.
    """
    levels: Floats = rng.random(len(data.population))
    fates: Floats = rng.random(0 if units.probability is None else len(levels))
    for _ in range(draws):
        values = units.model.draw(levels)
        values = data.completed(aligned(values, units.data.sample) if units.is_aligned else values)
        levels = _turned(levels, 1 / draws)
        active = None
        if units.probability is not None:
            fates = _turned(fates, GOLDEN_STEP)
            active = fates < units.probability
            active[data.sample.rows] = data.sample.active
        yield Distribution.of_population(domains, values, active)


def aligned(values: Floats, sample: Sample) -> Floats:
    """Pass N simulated values through the rising function that gives the respondents their real quantiles.

    Respondents count w - 1 times, for the unobserved units that they stand for. The far tails are too thinly
    sampled for this, and only move with the outermost quantiles.
    """
    stands_in = ~sample.design.take_all
    if stands_in.sum() < FEWEST_RESPONDENTS:
        return values
    weight = sample.design.represented[stands_in]
    simulated, real = (
        weighted_quantile(own[stands_in], weight, ALIGNED_LEVELS) for own in (values[sample.rows], sample.y)
    )
    knots, first, repeats = np.unique(simulated, return_index=True, return_counts=True)
    targets = real[first + repeats // 2]
    if knots[0] > 0 and (sample.y >= 0).all():
        knots = np.r_[0, knots]
        targets = np.r_[0, targets]
    return np.interp(values, knots, targets) + (values - np.clip(values, knots[0], knots[-1]))


def mean_over(populations: Iterator[Distribution], indicators: list[Indicator]) -> list[Floats]:
    """Each indicator's mean over the populations in which it is defined.

    A running mean leaves the value of a fully observed cell exact.
    """
    means: Floats = np.zeros((len(indicators), 1))
    counts = np.zeros((len(indicators), 1), dtype=int)
    for population in populations:
        values = np.array([population.indicator(indicator) for indicator in indicators])
        defined = ~np.isnan(values)
        counts = counts + defined
        means = means + np.where(defined, values - means, 0) / np.maximum(counts, 1)
    return list(np.where(counts > 0, means, np.nan))


def _turned(levels: Floats, step: float) -> Floats:
    moved = levels + step
    return moved - (moved >= 1)
