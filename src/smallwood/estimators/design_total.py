"""The design-based total of one target in each cell, with its variance and what supports it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from smallwood.estimators.base import Estimates, Fit
from smallwood.indicators.definitions import ROUNDING
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.data import Weighted
from smallwood.survey.domains import Domains
from smallwood.survey.imputation_variance import imputation_variance
from smallwood.survey.linearised import Linearised, Regression

WINSORISED = "winsorised_values"
"""A key of `Fit.arrays`, with an entry for each weighted unit."""


@dataclass(frozen=True)
class Support:
    """What the sample holds of each cell."""

    respondents: Floats
    """Those of one sampled cluster count once."""
    census: Bools
    """All its units are take-all and were observed."""
    estimable: Bools
    unrepresented: Bools
    """It has units outside the sample, and no sampled unit that stands for more than itself."""
    flags: dict[str, Bools] = field(default_factory=dict)

    def __and__(self, other: "Support") -> "Support":
        flags = {code: self.flags.get(code, False) | marked for code, marked in other.flags.items()}
        return Support(
            np.minimum(self.respondents, other.respondents),
            self.census & other.census,
            self.estimable & other.estimable,
            self.unrepresented | other.unrepresented,
            self.flags | flags,
        )

    def report(
        self, estimate: Floats, variance: Floats, freedom: Floats, magnitude: Floats | float
    ) -> Estimates:
        """Null, with a flag, for each figure that the sample can't give, and never a false zero error."""
        estimate = np.where(self.estimable, estimate, np.nan)
        open_to_error = ~self.census & ~np.isnan(estimate)
        has_error = open_to_error & (self.respondents >= 2)
        # An imputed unit's variance must not pass for that of units which nobody stands for.
        varies = (variance > (ROUNDING * magnitude) ** 2) & ~self.unrepresented
        rmse = np.where(self.census & ~np.isnan(estimate), 0, np.nan)
        np.sqrt(variance, out=rmse, where=has_error & varies)
        flags = {
            "census": self.census,
            "no_sample": (self.respondents == 0) & ~self.census,
            "one_respondent": (self.respondents == 1) & ~self.census,
            "no_variation": has_error & ~varies,
            "undefined": self.estimable & np.isnan(estimate),
        }
        return Estimates(estimate, rmse, flags | self.flags, freedom=freedom)


@dataclass(frozen=True)
class DesignTotal:
    """T = sum over the frame of m + sum over the sample of w (y - m), for each cell."""

    units: Weighted
    domains: Domains
    assisted: bool
    model: Regression | None
    estimate: Floats
    residual: Floats
    """Each weighted unit's y - m."""
    added_variance: Floats
    """What imputation adds, and winsorisation's squared effect, so that intervals allow for its bias."""
    magnitude: Floats
    """The weighted sum of |y| and |m|, against which a figure is told from rounding."""
    support: Support
    own_variance: Floats | None = None
    """The sampling variance, where the estimator has a formula of its own."""

    @classmethod
    def of(
        cls, units: Weighted, fit: Fit, domains: Domains, assisted: bool, model: Regression | None = None
    ) -> "DesignTotal":
        """From a fit's predictions m."""
        y = fit.arrays.get(WINSORISED, units.y)
        predicted = fit.prediction[units.rows]
        estimate = domains.sum(unit_contributions(fit.prediction, units.rows, y, units.weight))
        added = (
            imputation_variance(units, domains) + domains.sum(units.weight * (y - units.y), units.rows) ** 2
        )
        magnitude = domains.sum(units.weight * (np.abs(y) + np.abs(predicted)), units.rows)
        support = _support(units, domains, assisted, y != units.y)
        return cls(units, domains, assisted, model, estimate, y - predicted, added, magnitude, support)

    @cached_property
    def linearised(self) -> Linearised:
        """The residuals with their calibration factors, from which every indicator's variance follows."""
        return self.units.design.linearised(self.residual, self.domains, self.model)

    @cached_property
    def variance(self) -> Floats:
        """Of the estimate."""
        sampling = self.linearised.variance() if self.own_variance is None else self.own_variance
        return sampling + self.added_variance

    @cached_property
    def freedom(self) -> Floats:
        """The degrees of freedom of the variance."""
        return self.freedom_of(self.residual)

    def freedom_of(self, values: Floats) -> Floats:
        """The degrees of freedom of the variance of these values' weighted sums."""
        return self.units.design.freedom(values, self.units.observed, self.domains, self.model)

    @property
    def unit_values(self) -> Floats:
        """Each weighted unit's residual, after calibration and times its factor for the overall total."""
        return self.units.design.overall_values(self.residual, self.model)


def unit_contributions(prediction: Floats, rows: Ints, y: Floats, weight: Floats) -> Floats:
    """m, or m + w (y - m) at `rows`, written so that a take-all unit adds its own value without rounding."""
    values = prediction.copy()
    values[rows] = y + (weight - 1) * (y - prediction[rows])
    return values


def _support(units: Weighted, domains: Domains, assisted: bool, winsorised: Bools) -> Support:
    def count(chosen: Bools) -> Floats:
        return domains.sum(rows=units.rows[chosen])

    respondents = units.design.count(units.observed, domains)
    take_all = units.design.take_all
    census = count(take_all & units.observed) == domains.counts
    # Where each unit has a value of its own, if only a modelled one, no sample is needed.
    complete = count(take_all) == domains.counts
    estimable = assisted | (respondents > 0) | complete
    flags = {"collapsed": count(units.collapsed) > 0, "winsorised": count(winsorised) > 0}
    return Support(respondents, census, estimable, ~complete & (count(~take_all) == 0), flags)
