"""The design-based total of one target in each cell, with its variance and what supports it."""

from dataclasses import dataclass, field

import numpy as np

from smallwood.estimators.base import Estimates, Fit
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.data import Weighted
from smallwood.survey.domains import Domains
from smallwood.survey.variance import imputation_variance, sampling_variance

WINSORISED, CALIBRATION_FACTOR = "winsorised_values", "calibration_factor"
"""Keys of `Fit.arrays`, each with an entry for each weighted unit."""
ROUNDING = 1e-11
"""An error below this share of what was added up is no more than rounding."""


@dataclass(frozen=True)
class Support:
    """What the sample holds of each cell."""

    respondents: Floats
    census: Bools
    """All its units are take-all and were observed."""
    estimable: Bools
    unrepresented: Bools
    """It has units outside the sample, and no sampled unit that stands for more than itself."""
    flags: dict[str, Bools] = field(default_factory=dict)

    def __and__(self, other: "Support") -> "Support":
        flags = {code: self.flags.get(code, False) | marked for code, marked in other.flags.items()}
        respondents = np.minimum(self.respondents, other.respondents)
        census, estimable = self.census & other.census, self.estimable & other.estimable
        unrepresented = self.unrepresented | other.unrepresented
        return Support(respondents, census, estimable, unrepresented, self.flags | flags)

    def report(self, estimate: Floats, variance: Floats, magnitude: Floats | float) -> Estimates:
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
        return Estimates(estimate, rmse, flags | self.flags)


@dataclass(frozen=True)
class DesignTotal:
    units: Weighted
    domains: Domains
    assisted: bool
    estimate: Floats
    variance: Floats
    added_variance: Floats
    """The part of the variance that imputation and winsorisation add."""
    residual: Floats
    """Each weighted unit's."""
    magnitude: Floats
    """The weighted sum of |y|, against which an error is told from rounding."""
    support: Support

    @classmethod
    def of(cls, units: Weighted, fit: Fit, domains: Domains, assisted: bool) -> "DesignTotal":
        """T = sum over U of m + sum over s of w (y - m), with the stratified variance of the residuals.

        The overall variance uses the calibration factors if the fit has any. Winsorisation adds its squared
        effect, so that intervals allow for its bias.
        """
        y = fit.arrays.get(WINSORISED, units.y)
        residual = y - fit.prediction[units.rows]
        estimate = assisted_total(fit.prediction, units.rows, y, units.weight, domains)
        overall, *others = domains.breakdowns
        parts = [sampling_variance(units, overall, residual * fit.arrays.get(CALIBRATION_FACTOR, 1))]
        variance = np.concatenate(parts + [sampling_variance(units, part, residual) for part in others])
        added = np.concatenate([imputation_variance(units, part) for part in domains.breakdowns])
        added += domains.sum(units.weight * (y - units.y), units.rows) ** 2
        magnitude = domains.sum(units.weight * np.abs(y), units.rows)
        support = _support(units, domains, assisted, y != units.y)
        return cls(units, domains, assisted, estimate, variance + added, added, residual, magnitude, support)


def assisted_total(prediction: Floats, rows: Ints, y: Floats, weight: Floats, domains: Domains) -> Floats:
    """Written so that a take-all unit adds its own value and nothing else, not even rounding."""
    values = prediction.copy()
    values[rows] = y + (weight - 1) * (y - prediction[rows])
    return domains.sum(values)


def _support(units: Weighted, domains: Domains, assisted: bool, winsorised: Bools) -> Support:
    def count(chosen: Bools) -> Floats:
        return domains.sum(rows=units.rows[chosen])

    respondents, for_itself = count(units.observed), units.weight == 1
    census = count(for_itself & units.observed) == domains.counts
    # Where each unit has a value of its own, if only a modelled one, no sample is needed.
    complete = count(for_itself) == domains.counts
    estimable = assisted | (respondents > 0) | complete
    flags = {"collapsed": count(units.collapsed) > 0, "winsorised": count(winsorised) > 0}
    return Support(respondents, census, estimable, ~complete & (count(~for_itself) == 0), flags)
