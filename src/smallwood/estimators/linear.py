"""What the estimators built on a linear model share."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block, Fit
from smallwood.estimators.model_based import ModelEstimator
from smallwood.indicators.activity import ActiveUnits
from smallwood.models.calibration import calibrated
from smallwood.models.linear import tables
from smallwood.models.linear.formula import columns_of, parse_formula
from smallwood.models.linear.model import LinearModel
from smallwood.models.linear.model_choice import FixedChoices, choose
from smallwood.models.linear.specification import LinearSpecification
from smallwood.models.linear.transformations import Kind
from smallwood.models.population_model import PopulationModel
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData
from smallwood.uncertainty.parametric import ParametricModel


def relative_change(prediction: Floats, raw: Floats) -> float:
    """The share of its magnitude that calibration added to each raw prediction."""
    return float((prediction - raw).sum() / np.abs(raw).sum()) if raw.any() else 0.0


class LinearEstimator(ModelEstimator):
    """The options of a fixed part and of an error variance."""

    formula: str | None = Field(None, max_length=10_000)
    """The fixed part, such as `x + wp + wp:x`. Default: chosen from the target's covariates."""
    variance_of: str | None = None
    """The covariate that the error variance depends on. Default: the size measure."""
    variance_power: float | Literal["auto"] = "auto"
    """The error variance is proportional to this power of `variance_of`: 0 is equal variances."""

    @field_validator("formula")
    @classmethod
    def _is_readable(cls, formula: str | None) -> str | None:
        if formula is not None and not parse_formula(formula):
            raise ValueError("the formula has no term")
        return formula

    @field_validator("variance_power")
    @classmethod
    def _is_moderate(cls, power: float | str) -> float | str:
        if not isinstance(power, str) and not -2 <= power <= 4:
            raise ValueError("it must lie between -2 and 4")
        return power

    def named_covariates(self) -> list[str]:
        """Those of `formula` and `variance_of`."""
        in_formula = columns_of(parse_formula(self.formula)) if self.formula else []
        return [*in_formula, *filter(None, [self.variance_of])]

    def chosen(self, data: TargetData, transformation: Kind | Literal["auto"]) -> LinearSpecification:
        """The options, with the rest chosen from the sample."""
        formula = None if self.formula is None else parse_formula(self.formula)
        power = None if self.variance_power == "auto" else self.variance_power
        return choose(data, FixedChoices(formula, transformation, self.variance_of, power))


class NestedErrorEstimator(LinearEstimator):
    """t(y) = x'b + z v + e, with a normal effect v for each model domain."""

    likelihood: Literal["reml", "ml"] = "reml"
    """How the variance components are estimated."""
    bootstrap: Literal["size_aware", "parametric"] = "size_aware"
    """Where drawn errors come from: respondents of like size, or the model's normal distributions."""

    @abstractmethod
    def specification(self, data: TargetData) -> LinearSpecification:
        """The model for this sample."""

    @abstractmethod
    def expectation(self, fitted: LinearModel, mean: Floats) -> Floats:
        """The predictions of the target that follow from `mean` on the model's scale."""

    @abstractmethod
    def calibrates(self) -> bool:
        """Whether the predictions are scaled to the weighted sample."""

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """A refit keeps the specification, and estimates its parameters again."""
        specification = LinearSpecification.stored_in(tuned.parameters) if tuned else self.specification(data)
        fitted = LinearModel.fit(data, specification, self.likelihood)
        raw = self.expectation(fitted, fitted.conditional)
        prediction = calibrated(raw, data.sample) if self.calibrates() else raw
        if tuned:
            return Fit(prediction, {"specification": tuned.parameters["specification"]})
        model = fitted.model
        change = relative_change(prediction, raw)
        step = fitted.by_unit(np.full(len(model.effects), np.sqrt(model.effect_variance)))
        low, centre, high = (self.expectation(fitted, fitted.fixed + sign * step) for sign in (-1, 0, 1))
        arrays = {"marginal": centre + change * np.abs(centre), "effect_sd": (1 + change) * (high - low) / 2}
        transformation = specification.transformation
        parameters = specification.parameters() | {
            "transformation": transformation.kind,
            "power": transformation.power,
            "shift": transformation.shift,
            "effect": "slope" if specification.random_slope else "intercept",
            "calibration_factor": 1 + change,
        }
        diagnostics = {
            "coefficients": tables.coefficients(model, specification.design(data.population).names),
            "variance_components": tables.variance_components(model),
            "domain_effects": tables.domain_effects(model, data),
        }
        return Fit(prediction, parameters, arrays, diagnostics)

    def linear_model(self, data: TargetData, fit: Fit) -> LinearModel:
        """Fitting again takes less time than reading the model's arrays would."""
        return LinearModel.fit(data, LinearSpecification.stored_in(fit.parameters), self.likelihood)

    def population_model(self, data: TargetData, fit: Fit) -> PopulationModel:
        """That of the chosen `bootstrap`."""
        if self.bootstrap == "parametric":
            return ParametricModel(self.linear_model(data, fit))
        return super().population_model(data, fit)

    def active_units(self, data: TargetData, fit: Fit) -> ActiveUnits:
        """Parametric populations are the model's own, and are not aligned with the sample."""
        units = super().active_units(data, fit)
        return replace(units, is_aligned=not isinstance(units.model, ParametricModel))

    def distribution_estimates(
        self, block: Block, name: str, fit: Fit, indicators: list[Indicator], seed: int
    ) -> list[Floats]:
        """Under normal errors a share has a closed form."""
        data = block.data[name]
        if self.bootstrap != "parametric" or not data.sample.active.all():
            return super().distribution_estimates(block, name, fit, indicators, seed)
        others = [one for one in indicators if one.threshold is None]
        simulated = iter(super().distribution_estimates(block, name, fit, others, seed) if others else [])
        model = ParametricModel(self.linear_model(data, fit))
        return [next(simulated) if one in others else model.share(one, block.domains) for one in indicators]
