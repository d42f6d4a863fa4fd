"""The M-quantile small-domain estimator with survey weights."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from smallwood.estimators.base import Fit
from smallwood.estimators.linear import LinearEstimator, relative_change
from smallwood.models.calibration import calibrated
from smallwood.models.linear.m_quantiles import MQuantiles, fit_m_quantiles
from smallwood.models.linear.nested_error import Observations, fit_nested_error
from smallwood.models.linear.specification import LinearSpecification
from smallwood.models.linear.tables import domain_table
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide
from smallwood.numerics.robust import robust_sd
from smallwood.survey.data import TargetData

OUTLYING = 3.0
"""Robust standard deviations beyond which a residual says nothing more of its domain's effect."""


class _Orders(NamedTuple):
    domain: Floats
    centre: float


class MQuantile(LinearEstimator):
    """A total is the observed y plus x'b(q) for the other units (Chambers and Tzavidis 2006).

    b(q) is the M-quantile regression of order q, and a domain's q is the mean order of the lines through its
    respondents. Smith et al. (arXiv 2006.01864) add survey weights for business surveys.
    """

    huber: float = Field(1.345, ge=0.1, le=1000)
    """A residual's influence stops growing at this many robust standard deviations."""
    weighted: bool = True
    """Use the survey weights in the regressions, and in the domains' orders if these are not shrunk."""
    shrink: bool = True
    """Shrink each domain's order towards the overall one, as far as its sample is small."""
    bias_adjustment: float = Field(0, ge=0, le=1e6)
    """Add the domain's mean residual, with each cut at this many robust standard deviations. 0 adds none."""
    calibrate: bool = True
    """Scale the predictions to the weighted sample, which keeps the outliers in the overall level."""

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """Fit the lines, and predict each unit at its domain's order."""
        specification = (
            LinearSpecification.stored_in(tuned.parameters) if tuned else self.chosen(data, "none")
        )
        population = data.population
        sample = data.sample
        design = specification.design(population)
        bounded = specification.transformation.inverse
        lines = self._lines(data, specification)
        orders = self._orders(data, lines)
        raw = design.predict_by_group(lines.at(orders.domain), population.domain)
        if self.bias_adjustment:
            raw += self._adjustment(data, specification, raw, lines.scale)
        raw = bounded(raw)
        prediction = calibrated(raw, sample) if self.calibrate else raw
        if tuned:
            return Fit(
                prediction, {"specification": tuned.parameters["specification"], "converged": lines.converged}
            )

        change = relative_change(prediction, raw)
        central = lines.at(np.array([orders.centre]))[0]
        marginal = bounded(design.predict(central))
        arrays = {
            "marginal": marginal + change * np.abs(marginal),
            "effect_sd": (1 + change) * _effect_sd(data, specification, marginal, lines.scale),
        }
        fitted = {
            "residual_scale": lines.scale,
            "calibration_factor": 1 + change,
            "converged": lines.converged,
        }
        diagnostics = {
            "coefficients": pd.DataFrame({"term": design.names, "estimate": central})[
                lines.estimable
            ].reset_index(drop=True),
            "domain_effects": domain_table(data).assign(
                effect=orders.domain - orders.centre, order=orders.domain
            ),
        }
        return Fit(prediction, specification.parameters() | fitted, arrays, diagnostics)

    def _weight(self, data: TargetData) -> Floats:
        return data.sample.weight if self.weighted else np.ones(len(data.sample))

    def _lines(self, data: TargetData, specification: LinearSpecification) -> MQuantiles:
        design = specification.design(data.population)
        rows = data.sample.rows
        spread = np.sqrt(specification.variances(data.population)[rows])
        x = design.rows(rows)
        x /= spread[:, None]
        lines = fit_m_quantiles(x, data.sample.y / spread, self._weight(data), self.huber)
        return replace(lines, coefficients=design.fill_unseen(lines.coefficients, rows))

    def _orders(self, data: TargetData, lines: MQuantiles) -> _Orders:
        domain = data.population.domain[data.sample.rows]
        n_domains = data.population.n_domains
        model = fit_nested_error(
            Observations(lines.unit_orders, domain, n_domains, np.ones((len(domain), 1)))
        )
        centre = float(model.coefficients[0])
        if self.shrink:
            return _Orders(centre + model.effects, centre)
        return _Orders(_domain_means(data, lines.unit_orders, self._weight(data), 0.5), centre)

    def _adjustment(
        self, data: TargetData, specification: LinearSpecification, raw: Floats, scale: float
    ) -> Floats:
        """Welsh and Ronchetti's correction, shared among a domain's units by their error scales."""
        rows = data.sample.rows
        cut = self.bias_adjustment * scale
        spread = np.sqrt(specification.variances(data.population))
        residuals = np.clip((data.sample.y - raw[rows]) / spread[rows], -cut, cut)
        means = _domain_means(data, residuals, self._weight(data) * spread[rows], 0.0)
        return spread * means[data.population.domain]


def _effect_sd(
    data: TargetData, specification: LinearSpecification, marginal: Floats, scale: float
) -> Floats:
    """For the bootstrap. It comes from the residuals: the orders lie closer together than the domains do."""
    population = data.population
    rows = data.sample.rows
    spread = np.sqrt(specification.variances(population))
    residuals = (data.sample.y - marginal[rows]) / spread[rows]
    if data.unchanged.any():
        scale = robust_sd(residuals[~data.unchanged])
    residuals = np.clip(residuals, -OUTLYING * scale, OUTLYING * scale)
    model = fit_nested_error(
        Observations(residuals, population.domain[rows], population.n_domains, np.ones((len(rows), 1)))
    )
    return np.sqrt(model.effect_variance) * spread


def _domain_means(data: TargetData, values: Floats, weight: Floats, otherwise: float) -> Floats:
    domain = data.population.domain[data.sample.rows]
    n_domains = data.population.n_domains
    mass = np.bincount(domain, weight, n_domains)
    return divide(np.bincount(domain, weight * values, n_domains), mass, otherwise)
