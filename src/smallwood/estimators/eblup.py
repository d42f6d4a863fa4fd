"""The unit-level empirical best linear unbiased predictor."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from smallwood.estimators.base import Block, BlockEstimates, Fits
from smallwood.estimators.linear import NestedErrorEstimator
from smallwood.models.linear.model import LinearModel
from smallwood.models.linear.model_choice import with_best_effect
from smallwood.models.linear.prasad_rao import total_mse
from smallwood.models.linear.specification import LinearSpecification
from smallwood.models.linear.transformations import Transformation
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData


class Eblup(NestedErrorEstimator):
    """A total is the observed y plus x'b + z v for the other units (Battese, Harter and Fuller 1988).

    The model is y = x'b + z v + e. The domain's effect v is a random intercept (z = 1) or a random slope on
    the size measure, and the variance of e is a power of a size variable.
    """

    effect: Literal["auto", "intercept", "slope"] = "auto"
    """Whether a domain's effect is the same for all its units, or proportional to their size measure."""
    mse: Literal["bootstrap", "analytic"] = "bootstrap"
    """`analytic` gives totals and means Prasad and Rao's MSE, which assumes normal errors."""
    calibrate: bool | None = None
    """Scale the predictions to the weighted sample. Default: yes, unless the MSE is analytic."""
    nonnegative: bool = True
    """Raise negative predictions to zero if no respondent is negative."""

    @model_validator(mode="after")
    def _analytic_is_uncalibrated(self) -> Self:
        if self.calibrate and self.mse == "analytic":
            raise ValueError(
                "the analytic MSE leaves out the error of calibration: drop one of the two options"
            )
        return self

    def calibrates(self) -> bool:
        """By default yes, unless the MSE is analytic."""
        return self.mse != "analytic" if self.calibrate is None else self.calibrate

    def specification(self, data: TargetData) -> LinearSpecification:
        """Without a transformation, and with the likelier kind of effect unless one is named."""
        chosen = self.chosen(data, "none")
        if not self.nonnegative:
            chosen = chosen.model_copy(update={"transformation": Transformation()})
        if self.effect == "auto":
            return with_best_effect(data, chosen)
        return chosen.model_copy(update={"random_slope": self.effect == "slope"})

    def expectation(self, fitted: LinearModel, mean: Floats) -> Floats:
        """The mean itself, raised to zero if the options say so."""
        return fitted.specification.transformation.inverse(mean)

    def estimate(self, block: Block, fits: Fits, seed: int) -> BlockEstimates:
        """With `mse: analytic`, totals and means get their error here."""
        estimates = super().estimate(block, fits, seed)
        divisors = {"total": 1.0, "mean": block.domains.counts}
        for name, data in block.data.items():
            linear = [kind for kind in divisors if (name, kind) in estimates]
            if self.mse == "analytic" and linear:
                rmse = np.sqrt(total_mse(self.linear_model(data, fits[name]), block.domains, self.likelihood))
                for kind in linear:
                    estimates[name, kind] = replace(estimates[name, kind], rmse=rmse / divisors[kind])
        return estimates
