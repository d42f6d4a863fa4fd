"""The mixed effects random forest."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np

from smallwood.estimators.base import Fit
from smallwood.estimators.model_based import ModelEstimator
from smallwood.models.linear.transformations import Transformation
from smallwood.models.merf.back_transformation import back_transform
from smallwood.models.merf.diagnostics import diagnostic_findings, diagnostic_tables
from smallwood.models.merf.fitting import MixedForest, fit_merf, variance_factor
from smallwood.models.merf.options import MerfOptions
from smallwood.models.merf.scale import Scale, describe, fit_scale
from smallwood.models.merf.specification import MerfSpecification, pose, specify
from smallwood.models.population_model import PopulationModel
from smallwood.survey.data import TargetData
from smallwood.uncertainty.two_level import TwoLevelModel

REFIT_GROWING_ITERATIONS = 2
"""Growing is most of a refit's time, and after the second pass the trees hardly change."""


class Merf(MerfOptions, ModelEstimator):
    """The mixed effects random forest of Krennmair and Schmid (2023), over a baseline.

        g(y) = b(x) + u(x) * (f(x) + v_d + e),    Var(e) proportional to 1 / size^power

    with a transformation g, a ratio or linear baseline b of magnitude u, and a forest f. The forest and the
    domain effects v are fitted in turn, the effects to out-of-bag residuals. A total is the observed values
    plus the back-transformed predictions of the other units. `baseline: none` sets b = 0 and u = 1.
    """

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """A refit keeps the specification and the leaf size, and grows a smaller forest."""
        if tuned is None or self.refit_trees is None:
            options = self
            specification = specify(data, self, rng)
            correction = None
        else:
            kept = tuned.parameters
            options = self._lighter(tuned)
            specification = _kept(kept, data)
            correction = kept["correction"]
        scale = fit_scale(data, specification.transformation, specification.baseline, self)
        model = fit_merf(pose(data, scale, specification.relative_size), options, rng, correction)

        fixed = model.forest.predict() + model.level
        effect_sd = np.sqrt(model.components.effect_variance)
        variants = np.array([fixed + model.effects[data.population.domain], fixed, fixed + effect_sd])
        prediction, marginal, raised = back_transform(variants, data, scale, model, self)
        if self.bootstrap == "size_aware":
            arrays = {"marginal": marginal, "effect_sd": raised - marginal}
        else:
            arrays = {"fixed": scale.transformed(fixed), "unit": scale.unit, "precision": scale.precision}
            arrays["effects"] = model.effects

        fit = Fit(prediction, _parameters(specification, model), arrays, kept=model.forest.kept)
        if tuned is not None:
            return fit
        tables = diagnostic_tables(model, data, self, rng)
        return replace(fit, tables=tables, findings=diagnostic_findings(model, data.name))

    def population_model(self, data: TargetData, fit: Fit) -> PopulationModel:
        """That of the chosen `bootstrap`."""
        if self.bootstrap == "size_aware":
            return super().population_model(data, fit)
        arrays = fit.arrays
        transformation = Transformation(**fit.parameters["transformation"])
        scale = Scale(transformation, arrays["fixed"], arrays["unit"], arrays["precision"])
        return TwoLevelModel(data, scale, arrays["effects"], variance_factor(fit.parameters["correction"]))

    def _lighter(self, tuned: Fit) -> Self:
        assert self.refit_trees is not None
        growing = min(self.growing_iterations, REFIT_GROWING_ITERATIONS)
        learner = self.learner.for_refit(self.refit_trees, tuned.parameters["leaf_size"], tuned.kept)
        return self.model_copy(update={"learner": learner, "growing_iterations": growing})


def _kept(parameters: dict[str, Any], data: TargetData) -> MerfSpecification:
    stored = parameters["transformation"] | {"nonnegative": bool((data.sample.y >= 0).all())}
    return MerfSpecification(Transformation(**stored), parameters["baseline"], parameters["relative_size"])


def _parameters(specification: MerfSpecification, model: MixedForest) -> dict[str, Any]:
    return asdict(specification) | {
        "scale": describe(specification.transformation, specification.baseline),
        "leaf_size": model.forest.leaf_size,
        "iterations": len(model.trace),
        "converged": model.converged,
        "domain_variance": model.components.effect_variance,
        "residual_variance": model.components.residual_variance,
        "correction": model.correction,
    }
