"""The exactly design-unbiased forest regression estimator."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from smallwood.estimators.base import Block, Fit
from smallwood.estimators.design_based import DesignBased
from smallwood.estimators.design_total import DesignTotal, unit_contributions
from smallwood.estimators.tied import Tied
from smallwood.models.learners import Learner
from smallwood.models.split_model import SplitModel
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData, Weighted
from smallwood.survey.domains import Domains
from smallwood.survey.splits import Splits


class RfreUnbiased(DesignBased):
    """The subsampling Rao-Blackwell estimator (Sanguiao-Sande and Zhang, arXiv 2003.11423).

    Split k learns m from m_h of each stratum's n_h units. With e = y - m for the others,
        T_k = y over the training set + m over the rest of U + sum_h (N_h - m_h) mean_h(e),
    and V_k is the stratified variance of the last term. T = mean T_k and V = mean V_k - mean (T_k - T)^2,
    less a control variate of mean zero.
    """

    learner: Learner = Learner()
    """The settings of each split's one tree, or a scikit-learn regressor."""
    baseline: Literal["linear", "none"] = "linear"
    """What the learner corrects: a robust linear fit to the training set, or nothing."""
    splits: int = Field(24, ge=2, le=1_000)
    """The training sets, each with a learner of its own. More of them steady the variance estimate."""

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """For one target, with the overall total alone."""
        return self._fit(
            Tied.alone(data), Domains.of(pd.DataFrame(index=range(len(data.population))), {}), rng
        )[0]

    def fit_targets(self, block: Block, seed: int) -> list[Fit]:
        """Tied targets share their splits and trees."""
        return self._fit(Tied.of(block), block.domains, stream(seed, "fit", *block.data))

    def contributions(self, data: TargetData, fit: Fit) -> Floats:
        """A sampled unit's is its mean over the splits."""
        values = super().contributions(data, fit)
        if "contributions" in fit.arrays:
            values[data.weighted_units.rows] = fit.arrays["contributions"]
        return data.with_unique(values)

    def total(self, data: TargetData, fit: Fit, domains: Domains) -> DesignTotal:
        """The exact formulas where they hold, and else the common form on the out-of-split predictions."""
        total = super().total(data, fit, domains)
        if "total" not in fit.arrays:
            return total
        unbiased = fit.arrays["unbiased_variance"]
        negative = (unbiased < 0) & (total.support.respondents >= 2)
        variance = np.where(negative, fit.arrays["split_variance"], unbiased)
        support = replace(total.support, flags=total.support.flags | {"negative_variance": negative})
        return replace(total, estimate=fit.arrays["total"], own_variance=variance, support=support)

    def _fit(self, tied: Tied, domains: Domains, rng: np.random.Generator) -> list[Fit]:
        units = tied.units
        splits = Splits(units, domains)
        is_exact = units.design.knows_counts and units.design.calibration is None
        model = SplitModel(
            self.learner, tied.population, units.rows, tied.y - tied.origin, 1 + units.design.represented
        )
        training_sets = list(splits.training_sets(self.splits, rng))
        tallies = [Tally(splits, units, y, len(tied.population)) for y in tied.y.T]
        for number, training in enumerate(training_sets):
            seen = tied.observed.copy()
            seen[splits.positions] &= training
            predictions = model.predict(np.flatnonzero(seen), self.baseline == "linear", rng) + tied.origin
            # No pair of splits straddles the halves, so these are independent.
            half = int(number >= len(training_sets) // 4 * 2)
            for tally, prediction in zip(tallies, predictions.T, strict=True):
                tally.add(prediction, training, half)
                if is_exact:
                    tally.add_estimates(prediction, training)
        parameters = {"baseline": self.baseline, "splits": self.splits}
        return [
            Fit(tally.mean_prediction(), parameters, tally.combined() if is_exact else {})
            for tally in tallies
        ]


class Tally:
    """One target's results, split by split."""

    def __init__(self, splits: Splits, units: Weighted, y: Floats, n_population: int) -> None:
        self.splits = splits
        self.units = units
        self.y = y
        self.totals: list[Floats] = []
        self.variances: list[Floats] = []
        self.predictions = np.zeros(n_population)
        self.contributions = np.zeros(len(y))
        self.halves: tuple[list[Bools], list[Bools]] = ([], [])
        self.tested_residuals = np.zeros((2, len(splits.rows)))

    def add(self, prediction: Floats, training: Bools, half: int) -> None:
        """Count one split's predictions."""
        self.predictions += prediction
        self.halves[half].append(training)
        self.tested_residuals[half] += self._residuals(prediction) * ~training

    def add_estimates(self, prediction: Floats, training: Bools) -> None:
        """Work out one split's T_k and V_k."""
        splits = self.splits
        weight = self.units.weight.copy()
        weight[splits.positions] = splits.split_weight(training)
        values = unit_contributions(prediction, self.units.rows, self.y, weight)
        self.contributions += values[self.units.rows]
        self.totals.append(splits.domains.sum(values))
        self.variances.append(splits.variance(self._residuals(prediction), weight[splits.positions]))

    def _residuals(self, prediction: Floats) -> Floats:
        return self.y[self.splits.positions] - prediction[self.splits.rows]

    def mean_prediction(self) -> Floats:
        """A sampled unit's leaves out the splits that trained on it, since ratios need honest residuals."""
        prediction = self.predictions / sum(map(len, self.halves))
        residual = self.tested_residuals.sum(axis=0) / _times_tested(self.halves[0] + self.halves[1])
        prediction[self.splits.rows] = self.y[self.splits.positions] - residual
        return prediction

    def combined(self) -> dict[str, Floats]:
        """Each half's mean residuals measure the luck of the other half's splits, which is taken out of V."""
        combined = combine_splits(np.array(self.totals), np.array(self.variances))
        combined["contributions"] = self.contributions / len(self.totals)
        for half in (0, 1) if all(self.halves) else ():
            residual = self.tested_residuals[half] / _times_tested(self.halves[half])
            combined["unbiased_variance"] -= self.splits.noise(residual, self.halves[1 - half]) / len(
                self.totals
            )
        return combined


def combine_splits(totals: Floats, variances: Floats) -> dict[str, Floats]:
    """The first axis is the splits. T and V are unbiased however these depend on each other."""
    deviations = totals - totals[0]
    return {
        "total": totals[0] + deviations.mean(axis=0),
        "split_variance": variances.mean(axis=0),
        "unbiased_variance": variances.mean(axis=0) - deviations.var(axis=0),
    }


def _times_tested(training_sets: list[Bools]) -> Ints:
    return len(training_sets) - np.sum(training_sets, axis=0)
