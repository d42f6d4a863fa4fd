"""The empirical best predictor under a transformed nested-error model."""

from typing import Literal

from smallwood.estimators.linear import NestedErrorEstimator
from smallwood.models.linear.back_transformations import normal_expectation, smeared
from smallwood.models.linear.model import LinearModel
from smallwood.models.linear.specification import LinearSpecification
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData


class Ebp(NestedErrorEstimator):
    """A total is the observed y plus E[y | sample] for the other units (Molina and Rao 2010).

    The model is t(y) = x'b + v + e. With `lognormal` and logs, E[y | sample] is
    exp(x'b + v + (var(e) + (1 - shrinkage) var(v)) / 2) (Molina and Martin 2018).
    """

    transformation: Literal["auto", "none", "log", "log_shift", "box_cox"] = "auto"
    """A named one has its parameter fitted by maximum likelihood. `auto` is the power that predicts best."""
    back_transformation: Literal["calibrated", "lognormal", "smearing"] = "calibrated"
    """`lognormal` is the expectation under normal errors, `smearing` that under the sample's residuals."""
    variance_power: float | Literal["auto"] = 0.0
    """The error variance, on the transformed scale, is proportional to this power of `variance_of`."""

    def calibrates(self) -> bool:
        """Only under the calibrated back-transformation."""
        return self.back_transformation == "calibrated"

    def specification(self, data: TargetData) -> LinearSpecification:
        """With the named transformation, or the one that predicts best."""
        return self.chosen(data, self.transformation)

    def expectation(self, fitted: LinearModel, mean: Floats) -> Floats:
        """By the chosen back-transformation."""
        transformation = fitted.specification.transformation
        if self.back_transformation == "lognormal":
            return normal_expectation(transformation, mean, fitted.conditional_variance)
        if self.back_transformation == "smearing":
            return smeared(transformation, mean, fitted.error_sd, fitted.standardised_residuals())
        return transformation.inverse(mean)
