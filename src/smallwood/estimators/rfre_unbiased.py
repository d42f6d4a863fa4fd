"""The exactly design-unbiased forest regression estimator."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from smallwood.arrays import Bools, Floats, Ints
from smallwood.estimators.base import Block, Fit
from smallwood.estimators.design_based import DesignBased
from smallwood.estimators.design_total import DesignTotal, assisted_total
from smallwood.estimators.tied import Tied
from smallwood.models.learners import Learner
from smallwood.models.split_model import SplitModel
from smallwood.seeds import stream
from smallwood.survey.data import TargetData, Weighted
from smallwood.survey.domains import Domains
from smallwood.survey.variance import Crossing, stratified_variance


class RfreUnbiased(DesignBased):
    """The subsampling Rao-Blackwell estimator (Sanguiao-Sande and Zhang, arXiv 2003.11423).

    Split k learns m from m_h of each stratum's n_h units. With e = y - m for the others,
        T_k = y over the training set + m over the rest of U + sum_h (N_h - m_h) mean_h(e),
    and V_k is the stratified variance of the last term. T = mean T_k and V = mean V_k - mean (T_k - T)^2.
    """

    learner: Learner = Learner()
    """The settings of each split's one tree, or a scikit-learn regressor."""
    baseline: Literal["linear", "none"] = "linear"
    """What the learner corrects: a robust linear fit to the training set, or nothing."""
    splits: int = Field(24, ge=2, le=5_000)
    """The training sets, each with a learner of its own."""

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        return self._fit(
            Tied.alone(data), Domains.of(pd.DataFrame(index=range(len(data.population))), {}), rng
        )[0]

    def fit_targets(self, block: Block, seed: int) -> list[Fit]:
        return self._fit(Tied.of(block), block.domains, stream(seed, "fit", *block.data))

    def total(self, data: TargetData, fit: Fit, domains: Domains) -> DesignTotal:
        total, unbiased = super().total(data, fit, domains), fit.arrays["unbiased_variance"]
        negative = (unbiased < 0) & (total.support.respondents >= 2)
        variance = np.where(negative, fit.arrays["split_variance"], unbiased) + total.added_variance
        support = replace(total.support, flags=total.support.flags | {"negative_variance": negative})
        return replace(total, estimate=fit.arrays["total"], variance=variance, support=support)

    def _fit(self, tied: Tied, domains: Domains, rng: np.random.Generator) -> list[Fit]:
        units = tied.units
        model = SplitModel(self.learner, tied.population, units.rows, tied.y - tied.origin, units.weight)
        crossings = [Crossing.of(units.stratum, part, units.rows) for part in domains.breakdowns]
        totals, variances, predictions, times_used = [], [], np.zeros(()), np.zeros(len(tied.population))
        for training in training_sets(units, self.splits, rng):
            chosen = np.flatnonzero(training & tied.observed)
            prediction = (model.predict(chosen, self.baseline == "linear", rng) + tied.origin).T
            weight = _split_weight(units, training)
            pairs = list(zip(prediction, tied.y.T, strict=True))
            totals.append([assisted_total(m, units.rows, y, weight, domains) for m, y in pairs])
            variances.append([_variance(crossings, y - m[units.rows], weight, units) for m, y in pairs])
            # The mean prediction leaves out a sampled unit's own training sets: ratios need honest residuals.
            used = np.ones(len(times_used))
            used[units.rows[training & (units.weight > 1)]] = 0
            predictions, times_used = predictions + prediction * used, times_used + used
        arrays = combine_splits(np.array(totals), np.array(variances))
        parameters = {"baseline": self.baseline, "splits": self.splits}
        return [
            Fit(prediction, parameters, {key: values[target] for key, values in arrays.items()})
            for target, prediction in enumerate(predictions / times_used)
        ]


def training_sets(units: Weighted, splits: int, rng: np.random.Generator) -> Iterator[Bools]:
    """All take-all units and half of each other stratum's, so long as that leaves two.

    They come in disjoint pairs, so that an outlier is tested about as often as it is trained on. T and V are
    unbiased however the splits depend on each other.
    """
    stratum, sampled = _sampled_strata(units), units.weight > 1
    counts = np.bincount(stratum)
    n, start = counts[stratum], (np.cumsum(counts) - counts)[stratum]
    m = np.where(sampled, np.minimum(n // 2, n - 2), n)
    place = np.empty(len(stratum), int)
    for split in range(splits):
        if split % 2 == 0:
            shuffled = rng.permutation(len(stratum))
            place[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum))
        yield (n - 1 - (place - start) if split % 2 else place - start) < m


def combine_splits(totals: Floats, variances: Floats) -> dict[str, Floats]:
    """The first axis is the splits."""
    deviations = totals - totals[0]
    return {
        "total": totals[0] + deviations.mean(axis=0),
        "split_variance": variances.mean(axis=0),
        "unbiased_variance": variances.mean(axis=0) - deviations.var(axis=0),
    }


def _sampled_strata(units: Weighted) -> Ints:
    """The units that stand only for themselves make stratum 0."""
    return (units.stratum + 1) * (units.weight > 1)


def _split_weight(units: Weighted, training: Bools) -> Floats:
    """1 in the training set, and else (N_h - m_h) / (n_h - m_h), written so that it suits unequal weights."""
    stratum = _sampled_strata(units)
    growth = np.bincount(stratum) / np.maximum(np.bincount(stratum, ~training), 1)
    return 1 + (units.weight - 1) * growth[stratum] * ~training


def _variance(crossings: list[Crossing], residual: Floats, weight: Floats, units: Weighted) -> Floats:
    return np.concatenate(
        [stratified_variance(each, residual, weight, units.relative_weight) for each in crossings]
    )
