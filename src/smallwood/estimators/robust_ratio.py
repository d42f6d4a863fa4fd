"""A ratio to the size measure with a robust random slope for each domain."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from smallwood.estimators.base import Fit
from smallwood.estimators.model_based import ModelEstimator
from smallwood.models.calibration import calibrated
from smallwood.models.linear import tables
from smallwood.models.linear.nested_error import NestedError, Observations, fit_nested_error
from smallwood.models.size_ratio import ratio_magnitude, starting_ratio
from smallwood.numerics.arrays import Floats
from smallwood.numerics.robust import winsorised
from smallwood.numerics.spread import Spread
from smallwood.survey.data import TargetData

CLIPS = (2.0, 3.0, 5.0, 8.0)
"""From what suits very skewed targets to what leaves a normal one whole."""


class RobustRatio(ModelEstimator):
    """y = (b + v_d) x + e, where x is the size measure, v_d a random slope and sd(e) goes as x^power.

    The residuals of a common slope, over x^power, are clipped. A random-intercept model is fitted to the
    clipped y / x with precision x^(2 - 2 power). The predictions are then calibrated, which returns the
    clipped mass to the overall level.
    """

    power: float | None = Field(None, ge=0, le=1)
    """The power of the size that the residual standard deviation follows. Default: estimated."""
    clip: float | None = Field(None, gt=0)
    """Residuals are clipped at this many robust standard deviations. Default: by leave-one-out error."""
    domain_slopes: bool = True
    """With false, one calibrated ratio serves all domains."""

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """Fit the slopes and calibrate. A refit keeps the chosen clip."""
        size = ratio_magnitude(data)
        sample = data.sample
        if not self.domain_slopes:
            return Fit(calibrated(size, sample))

        slopes = _Slopes(data, size[sample.rows], self.power)
        clip = self.clip or (tuned.parameters["clip"] if tuned else min(CLIPS, key=slopes.held_out_error))
        model = slopes.fit(clip)
        slope = model.coefficients[0] + model.effects
        prediction = size * (slope if (sample.y < 0).any() else np.maximum(slope, 0))[data.population.domain]
        result = calibrated(prediction, sample)
        arrays = {
            "marginal": size * model.coefficients[0] + result - prediction,
            "effect_sd": size * np.sqrt(model.effect_variance),
        }
        fit = Fit(result, {"power": slopes.spread.power, "clip": clip}, arrays)
        if tuned:
            return fit
        diagnostics = {
            "variance_components": tables.variance_components(model),
            "domain_effects": tables.domain_effects(model, data),
        }
        return replace(fit, tables=diagnostics)


class _Slopes:
    def __init__(self, data: TargetData, x: Floats, power: float | None) -> None:
        self.x = x
        self.y = data.sample.y
        self.domain = data.population.domain[data.sample.rows]
        self.n_domains = data.population.n_domains
        self.common = x * starting_ratio(self.y, x)
        self.spread = Spread.of(x, self.y - self.common, power)
        self.scale = self.spread.at(x)
        self.precision = (x / self.scale) ** 2

    def ratios(self, clip: float) -> Floats:
        return (self.common + self.scale * winsorised((self.y - self.common) / self.scale, clip)) / self.x

    def fit(self, clip: float) -> NestedError:
        intercept = np.ones((len(self.y), 1))
        return fit_nested_error(
            Observations(self.ratios(clip), self.domain, self.n_domains, intercept, self.precision)
        )

    def held_out_error(self, clip: float) -> float:
        """The absolute error of each respondent's prediction from the others of its domain."""
        model = self.fit(clip)
        own = self.precision * (self.ratios(clip) - model.coefficients[0])
        others, mass = (np.bincount(self.domain, v)[self.domain] - v for v in (own, self.precision))
        ratio = model.effect_variance / (model.residual_variance or 1)
        slope = model.coefficients[0] + ratio * others / (1 + ratio * mass)
        return float(np.sum(np.abs(self.y - slope * self.x) / self.scale))
