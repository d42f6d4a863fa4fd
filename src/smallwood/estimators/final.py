"""The one figure that gets published."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from smallwood.errors import InputError
from smallwood.estimators.base import Block, Fit, Fits
from smallwood.estimators.model_based import ModelEstimator
from smallwood.models.benchmarking import benchmarked, scaled_to
from smallwood.models.chaining import chained
from smallwood.models.composite.effects import CAUTION
from smallwood.models.composite.explanation import explanation
from smallwood.models.composite.groupings import groupings
from smallwood.models.composite.model import Composite, FinalSpecification, Tuning, fit_composite
from smallwood.models.learners import Learner
from smallwood.models.learners.explain import importance, partial_dependence
from smallwood.models.learners.settings import MAX_TREES
from smallwood.models.linear import tables
from smallwood.models.population_model import PopulationModel
from smallwood.models.reconciliation import reconciled
from smallwood.models.supplied_total import check_supplied_total
from smallwood.numerics.arrays import Floats
from smallwood.numerics.robust import ROUNDING
from smallwood.survey.data import TargetData
from smallwood.survey.identities import Identities, tied_groups
from smallwood.uncertainty.size_aware import GroupEffects, SizeAwareModel

RAKING_PASSES = 100
"""Totals that this many passes can't meet contradict the identities."""


class Final(ModelEstimator):
    """y = baseline(x) (1 + forest(x)) exp(v_d), fitted robustly and then benchmarked.

    The baseline is the average of a linear and a log-linear regression. A forest corrects it if that pays out
    of bag. Outliers have a bounded say in all of this, and their mass comes back through the benchmark.
    """

    totals: dict[str, float] = Field({})
    """Known overall totals, by target, which the estimates then add up to."""
    total_tolerance: float = Field(0.1, ge=0)
    """The round stops if one of `totals` differs from the sample's by more than this share, beyond what
    sampling error explains."""
    specification: dict[str, FinalSpecification] = Field({})
    """By target, the choices to keep in place of making them from the sample."""
    learner: Learner = Learner()
    """The forest that may correct the baseline."""
    refit_trees: int | None = Field(40, ge=2, le=MAX_TREES)
    """Trees in a bootstrap refit, which keeps the real fit's choices. Null repeats the whole fit instead."""

    def named_targets(self) -> list[str]:
        """Those with a supplied total or a pinned specification."""
        return [*self.totals, *self.specification]

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """Fit the composite model, and benchmark its predictions."""
        model = fit_composite(data, self._tuning(data.name, tuned), rng)
        if data.name in self.totals:
            if not tuned:
                check_supplied_total(data, model.prediction, self.totals[data.name], self.total_tolerance)
            prediction = scaled_to(data, model.prediction, self.totals[data.name])
        else:
            prediction = benchmarked(data, model.prediction, model.volatility)
        prediction = chained(data, prediction)
        if tuned:
            return Fit(prediction, arrays=_arrays(model), kept=model.forest and model.forest.ensemble.kept)
        return self._described(prediction, data, model, rng)

    def fit_block(self, block: Block, seed: int, tuned: Fits | None = None) -> Fits:
        """Fit each target on its own, and then make the tied ones keep their identities."""
        fits = dict(super().fit_block(block, seed, tuned))
        for names in tied_groups(list(block.data), block.identities):
            if len(names) > 1:
                tied = [block.data[name] for name in names]
                identities = Identities.of(names, block.identities)
                predictions = self._tied(tied, [fits[name].prediction for name in names], identities)
                for name, prediction in zip(names, predictions, strict=True):
                    fits[name] = replace(fits[name], prediction=prediction)
        return fits

    def population_model(self, data: TargetData, fit: Fit) -> PopulationModel:
        """Populations come from the model before benchmarking, since their outliers bring that mass back."""
        groups = [
            GroupEffects(level, fit.arrays[f"group_error_{number}"])
            for number, level in enumerate(data.population.derived(groupings))
        ]
        centre = fit.arrays["unbenchmarked"]
        # A few dozen domains estimate the effects' variance poorly, and narrower draws missed small domains.
        known = self.totals.get(data.name)
        effect_sd = fit.arrays["effect_sd"]
        return SizeAwareModel(data, centre, effect_sd, groups, known, whole_effects=True, caution=CAUTION)

    def _tuning(self, target: str, tuned: Fit | None) -> Tuning:
        if tuned is None or self.refit_trees is None:
            return Tuning(self.learner, self.specification.get(target))
        kept = tuned.parameters
        learner = self.learner.for_refit(self.refit_trees, kept["leaf_size"], tuned.kept)
        specification = FinalSpecification.model_validate(kept["specification"])
        return Tuning(learner, specification, kept["variance_ratio"])

    def _tied(
        self, tied: list[TargetData], predictions: list[Floats], identities: Identities
    ) -> list[Floats]:
        """Keeping the identities moves the totals, so supplied ones are met by raking."""
        for _ in range(RAKING_PASSES):
            predictions = reconciled(tied, predictions, identities)
            met = True
            for position, data in enumerate(tied):
                total = data.completed(predictions[position]).sum()
                known = self.totals.get(data.name, total)
                if abs(total - known) > ROUNDING / 100 * abs(known):
                    predictions[position] = scaled_to(data, predictions[position], known)
                    met = False
            if met:
                return predictions
        names = ", ".join(data.name for data in tied)
        raise InputError(
            f"final: the supplied totals can't be met together with the identities between {names}."
        )

    def _described(
        self, prediction: Floats, data: TargetData, model: Composite, rng: np.random.Generator
    ) -> Fit:
        """The fit, with what the bootstrap and the report need."""
        total = data.completed(prediction).sum()
        parameters = {
            "specification": model.specification.model_dump(),
            "explanation": explanation(
                model, data, total, data.name in self.specification, data.name in self.totals
            ),
            "leaf_size": model.forest.ensemble.leaf_size if model.forest else None,
            "variance_ratio": model.effects.effect_variance / (model.effects.residual_variance or 1),
            "converged": model.converged,
            "scale": "log of the ratio to the baseline",
        }
        diagnostics = {
            "variance_components": tables.variance_components(model.effects),
            "domain_effects": tables.domain_effects(model.effects, data),
        }
        if model.forest and model.specification.forest:
            diagnostics["importance"] = importance(model.forest.ensemble, rng)
            diagnostics["partial_dependence"] = partial_dependence(model.forest.ensemble, rng)
        return Fit(prediction, parameters, _arrays(model), diagnostics)


def _arrays(model: Composite) -> dict[str, Floats]:
    """What populations are drawn from. A refit needs it too, for its quantiles, shares and Gini."""
    arrays = {"unbenchmarked": model.prediction, "marginal": model.marginal, "effect_sd": model.effect_sd}
    for number, group in enumerate(model.groups):
        arrays[f"group_error_{number}"] = np.sqrt(group.effect_error_variance)
    return arrays
