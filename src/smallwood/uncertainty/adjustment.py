"""From a size-aware bootstrap's replicates to the error and the interval of each cell.

Everything here is a sum over a cell's own units, so the same units get the same error in any breakdown.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from smallwood.models.benchmarking import SHARED_MOVE
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.domains import Breakdown, Domains, nests_in
from smallwood.uncertainty.errors import ReplicateErrors
from smallwood.uncertainty.size_aware import SizeAwareModel, residuals

PART_SD = 0.5
"""How much the parts of a model domain are taken to differ, against the differences between domains."""
TAIL_REACH = 0.5
"""How much further an interval reaches on a side whose outliers hold all of the residual variance.
A sample seldom holds the largest outliers, so its populations have too thin a tail on that side."""


@dataclass(frozen=True)
class Gap:
    """What each cell's respondents say that its predictions lack, and the variance of that by chance."""

    amount: Floats
    variance: Floats

    @property
    def z(self) -> Floats:
        """The gap in standard errors."""
        return divide(self.amount, np.sqrt(self.variance))

    @property
    def significant(self) -> Bools:
        """At the 5% level."""
        return np.abs(self.z) > ndtri(0.975)

    def squared_bias(self, mse: Floats) -> Floats:
        """max(amount^2 - variance, 0), believed as far as the respondents are as precise as the model."""
        return np.maximum(self.amount**2 - self.variance, 0) * divide(mse, mse + self.variance)


@dataclass(frozen=True)
class Errors:
    """Each cell's RMSE, and the two errors that its interval reaches t times downwards and upwards."""

    rmse: Floats
    below: Floats
    above: Floats
    contradicted: Bools


class Adjustment:
    """What the respondents show beyond the model. It is worked out for totals."""

    def __init__(self, model: SizeAwareModel, prediction: Floats, domains: Domains) -> None:
        """`prediction` is the estimator's own, which a benchmark may have moved from the model's."""
        data = model.data
        rows = data.sample.rows
        design = data.sample.design
        domain = data.population.domain
        self.total = domains.sum(data.completed(prediction))
        self.absent = domains.sum(1.0 * model.absent) == domains.counts
        self.divides_domains = domains.repeat([not nests_in(domain, one.code) for one in domains.breakdowns])
        unobserved = np.ones(len(prediction))
        unobserved[rows] = 0
        magnitude = model.magnitude * unobserved
        predicted = domains.sum(magnitude)

        biases = design.conditional_biases(residuals(data, prediction))
        self.weighted = Gap(domains.sum(biases, rows), domains.sum(biases**2, rows))
        self.robust, noise = _robust_gap(model, domains, predicted)
        self.least = self.weighted.variance * divide(predicted, predicted[0]) ** 2

        prior = _between_parts(domains, domain, model.effect_sd * unobserved) * PART_SD**2
        self.parts = _unshown(prior, noise)

        # Each model domain may hold none of the clipped outliers' mass, or twice its share.
        excess = design.conditional_biases((model.standardised - model.clipped) * model.scale[rows])
        outlier_share = np.clip(divide(excess, predicted[0]), -SHARED_MOVE, SHARED_MOVE).sum()
        squares = [
            np.bincount(cell, part**2, len(one)) for one, cell, _, part in _parts(domains, domain, magnitude)
        ]
        self.outliers = _unshown(outlier_share**2 * np.concatenate(squares), self.weighted.variance)
        cut = np.sign(model.standardised) * (model.standardised**2 - model.clipped**2)
        self.skew = float(divide(design.represented @ cut, design.represented @ model.standardised**2))
        if model.known_total is not None:
            # What the other units hold of a known total, these can't hold.
            self.least[:] = 0
            self.outliers *= 1 - divide(predicted, predicted[0])

    def errors(self, replicates: ReplicateErrors, estimate: Floats, is_sum: bool) -> Errors:
        """The errors of an indicator that scales with its target, from its replicates.

        Outliers skew the error of a total or a mean, for which `is_sum` is true, and hardly that of a median.
        """
        mse = np.where(self.absent, 0, replicates.mse)
        unit = np.abs(divide(estimate, self.total))
        unit = np.where(unit > 0, unit, np.nan)
        own = np.maximum(mse / unit**2, self.least * is_sum) + self.parts + self.outliers * is_sum
        weighted = self.weighted.squared_bias(own)
        robust = self.robust.squared_bias(own) * self.robust.significant
        contradiction = np.maximum(weighted, robust)
        # The MSE holds the replicates' own bias already.
        bias = np.maximum(contradiction - (replicates.bias / unit) ** 2, 0)
        upwards = np.where(weighted > robust, self.weighted.amount, self.robust.amount) > 0
        skew = TAIL_REACH * self.skew * is_sum

        def scaled(squares: Floats) -> Floats:
            return np.where(np.isnan(unit), np.sqrt(mse), unit * np.sqrt(squares))

        return Errors(
            rmse=scaled(own + bias),
            below=scaled(own + bias * ~upwards) * (1 + max(-skew, 0)),
            above=scaled(own + bias * upwards) * (1 + max(skew, 0)),
            contradicted=(self.weighted.significant | self.robust.significant)
            & (np.sqrt(contradiction) > np.sqrt(own) / 2),
        )


def _unshown(prior: Floats, noise: Floats) -> Floats:
    """The part of a cell's `prior` variance that its respondents' gap, of variance `noise`, can't show."""
    return np.where(noise > 0, divide(prior * noise, prior + noise), prior)


def _robust_gap(model: SizeAwareModel, domains: Domains, predicted: Floats) -> tuple[Gap, Floats]:
    """The gap by each cell's precision-weighted mean of clipped relative residuals, and that mean's variance.

    The gap's own variance is smaller, by the part of the mean that the fitted domain effects took up.
    """
    rows = model.data.sample.rows
    domain = model.data.population.domain
    steadiness = model.magnitude[rows] / model.scale[rows]
    precision = domains.sum(steadiness**2, rows)
    mean = divide(domains.sum(steadiness * model.clipped, rows), precision)
    # Clipping skewed residuals moves their mean in all cells alike, and that contradicts nothing.
    amount = predicted * (mean - mean[0]) * (precision > 0)
    noise = predicted**2 * divide(np.mean(model.clipped**2), precision)
    taken = divide(1 - model.unknown, np.bincount(domain[rows], steadiness**2, len(model.unknown)))
    fitted = [
        np.bincount(cell, part**2 * taken[own], len(one))
        for one, cell, own, part in _parts(domains, domain, steadiness**2, rows)
    ]
    return Gap(amount, noise * np.maximum(1 - divide(np.concatenate(fitted), precision), 0)), noise


def _between_parts(domains: Domains, domain: Ints, effect_sd: Floats) -> Floats:
    """Each cell's variance if its part of each model domain had an effect against the rest of that domain."""
    whole = np.bincount(domain, effect_sd)
    variances = [
        np.bincount(cell, (part * (1 - divide(part, whole[own]))) ** 2, len(one))
        for one, cell, own, part in _parts(domains, domain, effect_sd)
    ]
    return np.concatenate(variances).astype(float)


def _parts(
    domains: Domains, domain: Ints, values: Floats, rows: Ints | slice = slice(None)
) -> Iterator[tuple[Breakdown, Ints, Ints, Floats]]:
    """For each breakdown: the cell, the model domain and the sum of `values` of each pair that has units."""
    span = int(domain.max()) + 1
    for breakdown in domains.breakdowns:
        part, pairs = pd.factorize(breakdown.code[rows].astype(np.int64) * span + domain[rows])
        yield breakdown, pairs // span, pairs % span, np.bincount(part, values).astype(float)
