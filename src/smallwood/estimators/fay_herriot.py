"""The Fay-Herriot estimator of a round."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator
from scipy import sparse

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block, BlockEstimates, Estimates, Estimator, Fit, Fits
from smallwood.indicators.definitions import ROUNDING
from smallwood.models.linear.area_level import fit_area_model, smoothed_variances
from smallwood.models.linear.design_matrix import design_matrix
from smallwood.models.linear.formula import columns_of, parse_formula
from smallwood.models.linear.tables import domain_table
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide
from smallwood.numerics.spread import USUAL_POWER
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Breakdown, Domains
from smallwood.survey.imputation_variance import imputation_variance
from smallwood.survey.size import floored, positive_size

SPARE_AREAS = 2
"""The sampled areas, beyond one for each coefficient, that it takes to estimate their variance."""


class FayHerriot(Estimator):
    """An area-level model of each model domain's ratio of the target to the size measure.

    The ratio is that of the unobserved units, so that observed ones count as they are. Its direct estimate
    is R + sum (w - 1)(y - R x) / X, with R the overall ratio and X the area's unobserved size.
    """

    formula: str | None = None
    """Terms whose area totals, over the size measure's, explain the ratio, such as `employees + form`.
    Default: none, so that the areas are drawn towards their mean."""
    fitting: Literal["reml", "adjusted_reml"] = "adjusted_reml"
    """How the areas' variance is estimated. Plain REML often gives zero, and then too small errors."""

    @model_validator(mode="after")
    def _formula_reads(self) -> Self:
        self.named_covariates()
        return self

    def named_covariates(self) -> list[str]:
        """Those of the formula."""
        return columns_of(parse_formula(self.formula)) if self.formula else []

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """Each unit's prediction is its size times its area's estimated ratio."""
        areas = _Areas(data)
        names, x = self._columns(areas)
        sampled = ~np.isnan(areas.direct)
        ratio = np.where(sampled, areas.direct, areas.common)
        table = domain_table(data).assign(direct=areas.direct, variance=areas.variance, smoothed=areas.psi)
        # Without areas enough to tell how they differ, each keeps its direct estimate and its variance.
        arrays = {"own_error": areas.psi, "shared_error": np.zeros((len(x), 0))}
        parameters = {"effect_variance": 0.0, "unit_variance": areas.unit_variance}
        tables = {}
        if (areas.psi[sampled] > 0).all() and sampled.sum() >= np.linalg.matrix_rank(
            x[sampled]
        ) + SPARE_AREAS:
            model = fit_area_model(areas.direct, areas.psi, x, self.fitting == "adjusted_reml")
            ratio = model.estimate
            arrays = {"own_error": model.own_error, "shared_error": model.shared_error}
            parameters["effect_variance"] = model.effect_variance
            errors = np.linalg.norm(model.root, axis=1)
            terms = pd.DataFrame({"term": names, "estimate": model.coefficients, "standard_error": errors})
            tables["coefficients"] = terms[errors > 0].reset_index(drop=True)
            table["shrinkage"] = model.shrinkage
        if (data.sample.y >= 0).all():
            ratio = np.maximum(ratio, 0)
        tables["areas"] = table.assign(ratio=ratio)
        return Fit(areas.size * ratio[data.population.domain], parameters, arrays, tables)

    def estimate(self, block: Block, fits: Fits, seed: int) -> BlockEstimates:
        """Totals and means. The model says nothing of other indicators."""
        estimates = {}
        for name, data in block.data.items():
            total = block.domains.sum(data.completed(fits[name].prediction))
            mse = np.concatenate([_mse(data, fits[name], part) for part in block.domains.breakdowns])
            for indicator in block.indicators[name]:
                estimates[name, indicator.name] = _estimates(indicator, total, mse, data, block.domains)
        return estimates

    def _columns(self, areas: "_Areas") -> tuple[list[str], Floats]:
        population = areas.data.population
        ones = np.ones((population.n_domains, 1))
        if self.formula is None:
            return ["intercept"], ones
        design = population.derived(design_matrix, parse_formula(self.formula))
        sums = design.sums(_unobserved(areas.data), population.domain, population.n_domains)
        terms = [place for place, name in enumerate(design.names) if name != "intercept"]
        x = divide(sums[:, terms], areas.unobserved_size[:, None])
        return ["intercept", *(design.names[place] for place in terms)], np.hstack([ones, x])


class _Areas:
    """Each model domain's direct estimate of the ratio, with its variance as estimated and as smoothed."""

    def __init__(self, data: TargetData) -> None:
        population = data.population
        sample = data.sample
        self.data = data
        self.size = _size(data)
        areas = Breakdown("areas", population.domain, population.domain_labels)
        self.unobserved_size = areas.sum(self.size * _unobserved(data))
        x = self.size[sample.rows]
        represented = sample.design.represented
        weight = represented if represented.any() else sample.weight
        self.common = weight @ sample.y / (weight @ x)
        residual = sample.y - self.common * x
        self.unit_variance = float(weight @ residual**2 / (weight @ x ** (2 * USUAL_POWER)))

        n = areas.sum(1.0 * (represented > 0), sample.rows)
        sampled = (n > 0) & (self.unobserved_size > 0)
        scale = np.where(sampled, self.unobserved_size, np.nan)
        self.direct = self.common + areas.sum(represented * residual, sample.rows) / scale
        units = data.weighted_units
        domains = Domains([*Domains.of(population.covariates, {}).breakdowns, areas])
        variance = units.design.variance(units.y - self.common * self.size[units.rows], domains)
        self.variance = (variance + imputation_variance(units, domains))[1:] / scale**2

        spread = areas.sum(sample.weight * represented * x ** (2 * USUAL_POWER), sample.rows)
        self.psi = self.unit_variance * spread / scale**2
        usable = sampled & (n >= 2) & (self.variance > (ROUNDING * self.common) ** 2)
        if usable.any():
            predictors = np.column_stack([n, scale])[sampled]
            self.psi[sampled] = smoothed_variances(
                self.variance[sampled], usable[sampled], predictors, 1 / n[sampled]
            )


def _size(data: TargetData) -> Floats:
    return floored(data.population.derived(positive_size))


def _unobserved(data: TargetData) -> Floats:
    unobserved = np.ones(len(data.population))
    unobserved[data.sample.rows] = 0
    return unobserved


def _mse(data: TargetData, fit: Fit, breakdown: Breakdown) -> Floats:
    """A cell's MSE from its unobserved size X in each area, of which it may hold only a share s.

    A part of an area has errors that the area's ratio lacks: its units' own, and an effect that is taken to
    be as large as the area's. Both count 1 - s times.
    """
    size = _size(data) * _unobserved(data)
    area = data.population.domain
    unobserved = size > 0
    places = (breakdown.code[unobserved], area[unobserved])
    shape = (len(breakdown), data.population.n_domains)
    held = sparse.csr_array((size[unobserved], places), shape)
    noise = sparse.csr_array((size[unobserved] ** (2 * USUAL_POWER), places), shape)
    outside = held.copy()
    outside.data = np.maximum(1 - held.data / np.bincount(area, size)[held.indices], 0)
    within = outside * (fit.parameters["effect_variance"] * held**2 + fit.parameters["unit_variance"] * noise)
    shared = held @ fit.arrays["shared_error"]
    return held**2 @ fit.arrays["own_error"] + (shared**2).sum(axis=1) + within.sum(axis=1)


def _estimates(
    indicator: Indicator, total: Floats, mse: Floats, data: TargetData, domains: Domains
) -> Estimates:
    is_mean = indicator.kind == "mean" or (indicator.kind == "mean_active" and data.sample.active.all())
    if not (is_mean or indicator.kind == "total"):
        null = np.full(len(domains), np.nan)
        return Estimates(null, null, {"unsupported": np.ones(len(null), bool)})
    count = domains.counts if is_mean else 1
    census = domains.sum(rows=data.sample.rows) == domains.counts
    varies = mse > (ROUNDING * total) ** 2
    flags = {"census": census, "no_variation": ~varies & ~census & ~np.isnan(mse), "undefined": np.isnan(mse)}
    return Estimates(total / count, np.sqrt(np.where(varies | census, mse, np.nan)) / count, flags)
