"""From a size-aware bootstrap's replicates to the error and the interval of each cell.

Everything here is a sum over a cell's own units, so the same units get the same error in any breakdown.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.numerics.robust import winsorised
from smallwood.numerics.spread import CLIP
from smallwood.survey.domains import Breakdown, Domains, nests_in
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
        sample = data.sample
        rows = sample.rows
        domain = data.population.domain
        self.total = domains.sum(data.completed(prediction))
        unobserved = np.ones(len(prediction))
        unobserved[rows] = 0
        predicted = domains.sum(model.magnitude * unobserved)

        self.absent = domains.sum(1.0 * model.absent) == domains.counts

        biases = sample.design.conditional_biases(residuals(data, prediction))
        self.weighted = Gap(domains.sum(biases, rows), domains.sum(biases**2, rows))
        share = divide(predicted, predicted[:1]) if model.known_total is None else 0
        self.least = self.weighted.variance * share**2

        # The robust gap is the cell's mean clipped residual, relative to size and weighted by precision.
        standardised = residuals(data, model.prediction) / model.scale[rows]
        clipped = winsorised(standardised, CLIP)
        steadiness = model.magnitude[rows] / model.scale[rows]
        precision = domains.sum(steadiness**2, rows)
        noise = divide(np.mean(clipped**2), precision) * predicted**2
        signal = np.bincount(
            domain[rows], divide(model.effect_sd[rows] / model.scale[rows], clipped.std()) ** 2
        )
        absorbed = divide(signal / (1 + signal), np.bincount(domain[rows], steadiness**2))
        fitted = []
        between = []
        for breakdown in domains.breakdowns:
            cell, own, part = _parts(breakdown.code[rows], domain[rows], steadiness**2)
            fitted.append(np.bincount(cell, part**2 * absorbed[own], len(breakdown)))
            between.append(_between_parts(breakdown, domain, model.effect_sd * unobserved))
        self.robust = Gap(
            predicted * divide(domains.sum(steadiness * clipped, rows), precision),
            noise * np.maximum(1 - divide(np.concatenate(fitted), precision), 0),
        )
        # The more respondents a part has, the sooner its gap would show an effect of its own.
        prior = np.concatenate(between)
        self.divides_domains = domains.repeat([not nests_in(domain, one.code) for one in domains.breakdowns])
        self.parts = np.where(precision > 0, divide(prior * noise, prior + noise), prior)

        weight = sample.design.represented
        cut = np.sign(standardised) * (standardised**2 - clipped**2)
        self.skew = float(weight @ cut / (weight @ standardised**2 or 1))

    def errors(self, mse: Floats, estimate: Floats, is_sum: bool) -> Errors:
        """The errors of an indicator that scales with its target, from the MSE of its replicates.

        Outliers skew the error of a total or a mean, for which `is_sum` is true, and hardly that of a median.
        """
        mse = np.where(self.absent, 0, mse)
        unit = np.abs(divide(estimate, self.total))
        unit = np.where(unit > 0, unit, np.nan)
        own = np.maximum(mse / unit**2, self.least * is_sum) + self.parts
        weighted = self.weighted.squared_bias(own)
        robust = self.robust.squared_bias(own) * self.robust.significant
        bias = np.maximum(weighted, robust)
        upwards = np.where(weighted > robust, self.weighted.amount, self.robust.amount) > 0
        skew = TAIL_REACH * self.skew * is_sum

        def scaled(squares: Floats) -> Floats:
            return np.where(np.isnan(unit), np.sqrt(mse), unit * np.sqrt(squares))

        return Errors(
            rmse=scaled(own + bias),
            below=scaled(own + bias * ~upwards) * (1 + max(-skew, 0)),
            above=scaled(own + bias * upwards) * (1 + max(skew, 0)),
            contradicted=(self.weighted.significant | self.robust.significant)
            & (np.sqrt(bias) > np.sqrt(own) / 2),
        )


def _parts(cell: Ints, domain: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """The cell, the model domain and the sum of `values` of each pair that has units."""
    span = int(domain.max()) + 1
    part, pairs = pd.factorize(cell.astype(np.int64) * span + domain)
    return pairs // span, pairs % span, np.bincount(part, values).astype(float)


def _between_parts(breakdown: Breakdown, domain: Ints, effect_sd: Floats) -> Floats:
    """The variance that each cell gets if its part of each model domain differs from the rest of that."""
    if nests_in(domain, breakdown.code):
        return np.zeros(len(breakdown))
    cell, own, part = _parts(breakdown.code, domain, effect_sd)
    rest = 1 - divide(part, np.bincount(own, part)[own])
    return np.bincount(cell, (PART_SD * part * rest) ** 2, len(breakdown)).astype(float)
