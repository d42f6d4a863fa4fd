"""The one figure that gets published."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from smallwood.errors import InputError
from smallwood.estimators.base import Block, Fit, Fits
from smallwood.estimators.model_based import ModelEstimator
from smallwood.models.benchmarking import Gap, closed, design_gap
from smallwood.models.composite.explanation import candidates, explanation
from smallwood.models.composite.groupings import groupings
from smallwood.models.composite.model import Composite, Specification, Tuning, fit_composite
from smallwood.models.learners import Learner
from smallwood.models.learners.explain import importance, partial_dependence
from smallwood.models.learners.settings import MAX_TREES
from smallwood.models.linear import tables
from smallwood.models.reconciliation import reconciled
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData
from smallwood.survey.identities import Identities, tied_groups
from smallwood.uncertainty.new_effects import GroupEffects
from smallwood.uncertainty.size_aware import SizeAwareWorld
from smallwood.uncertainty.world import World

RAKING_PASSES = 100


class Final(ModelEstimator):
    """y = baseline(x) exp(forest(x) + v_d), fitted robustly and then benchmarked.

    The baseline averages those of three parametric models that predict the respondents best. A forest
    corrects it if that pays out of bag. Outliers have a bounded say in all of this, and their mass comes back
    through the overall total, which is design-consistent or supplied.
    """

    totals: dict[str, float] = Field({})
    """Known overall totals, by target, which the estimates then add up to."""
    specification: dict[str, Specification] = Field({})
    """By target, the choices to keep in place of making them from the sample."""
    learner: Learner = Learner()
    """The forest that may correct the baseline."""
    refit_trees: int | None = Field(40, ge=2, le=MAX_TREES)
    """Trees in a bootstrap refit, which keeps the real fit's choices. Null repeats the whole fit instead."""

    def named_targets(self) -> list[str]:
        return [*self.totals, *self.specification]

    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        observed = data.sample.y
        if (
            not tuned
            and self.totals.get(data.name, np.inf) < observed.sum() + data.unique_excess
            and (observed >= 0).all()
        ):
            raise InputError(f"final: the supplied total of {data.name} is less than its respondents' sum.")
        model = fit_composite(data, self._tuning(data.name, tuned), rng)
        gap = self._gap(data, model.prediction)
        prediction = closed(data, model.prediction, gap)
        arrays = {"unbenchmarked": model.prediction, "marginal": model.marginal}
        if tuned:
            return Fit(prediction, arrays=arrays)
        arrays |= {f"effects_{number}": group.model.effects for number, group in enumerate(model.groups)}
        fit = Fit(prediction, arrays={**arrays, "effect_sd": model.effect_sd})
        return _described(fit, data, model, explanation(model, data, gap, data.name in self.totals), rng)

    def fit_block(self, block: Block, seed: int, tuned: Fits | None = None) -> Fits:
        fits = dict(super().fit_block(block, seed, tuned))
        for names in tied_groups(list(block.data), block.identities):
            if len(names) > 1:
                tied, identities = (
                    [block.data[name] for name in names],
                    Identities.of(names, block.identities),
                )
                predictions = self._tied(tied, [fits[name].prediction for name in names], identities)
                fits |= {
                    name: replace(fits[name], prediction=p)
                    for name, p in zip(names, predictions, strict=True)
                }
        return fits

    def world(self, data: TargetData, fit: Fit) -> World:
        """Populations come from the model before benchmarking: their outliers bring the gap back."""
        world = SizeAwareWorld(
            data, fit.arrays["unbenchmarked"], fit.arrays["marginal"], fit.arrays.get("effect_sd")
        )
        # A sample shows how much mass the outliers hold, but hardly which domains it belongs to.
        world.pools_bias, world.known_total = True, self.totals.get(data.name)
        levels = data.population.derived(groupings)
        world.groups = [
            GroupEffects(level, fit.arrays[f"effects_{number}"], sd)
            for number, (level, sd) in enumerate(
                zip(levels, fit.parameters.get("group_sd", []), strict=False)
            )
        ]
        return world

    def _tuning(self, target: str, tuned: Fit | None) -> Tuning:
        if tuned is None or self.refit_trees is None:
            return Tuning(self.learner, self.specification.get(target))
        kept = tuned.parameters
        learner = self.learner.for_refit(self.refit_trees, kept["leaf_size"])
        specification = Specification.model_validate(kept["specification"])
        return Tuning(learner, specification, kept["variance_ratio"])

    def _gap(self, data: TargetData, prediction: Floats) -> Gap:
        gap = design_gap(data, prediction)
        if data.name in self.totals:
            return replace(gap, amount=self.totals[data.name] - data.completed(prediction).sum())
        return gap

    def _tied(
        self, tied: list[TargetData], predictions: list[Floats], identities: Identities
    ) -> list[Floats]:
        """Keeping the identities moves the totals, so supplied ones are met by raking."""
        for _ in range(RAKING_PASSES):
            predictions = reconciled(tied, predictions, identities)
            missed = {
                position: Gap(self._gap(data, prediction).amount, 0.0)
                for position, (data, prediction) in enumerate(zip(tied, predictions, strict=True))
                if data.name in self.totals
                and not np.isclose(
                    data.completed(prediction).sum(), self.totals[data.name], rtol=1e-11, atol=0
                )
            }
            if not missed:
                return predictions
            for position, gap in missed.items():
                predictions[position] = closed(tied[position], predictions[position], gap)
        names = ", ".join(data.name for data in tied)
        raise InputError(
            f"final: the supplied totals can't be met together with the identities between {names}."
        )


def _described(
    fit: Fit, data: TargetData, model: Composite, words: list[str], rng: np.random.Generator
) -> Fit:
    parameters = {
        "specification": model.specification.model_dump(),
        "explanation": words,
        "leaf_size": model.trial.ensemble.leaf_size if model.trial else None,
        "variance_ratio": model.variance_ratio,
        "group_sd": [group.effect_sd() for group in model.groups],
        "scale": "log of the ratio to the baseline",
    }
    diagnostics = {
        "candidates": candidates(model),
        "variance_components": tables.variance_components(model.effects.model),
        "domain_effects": tables.domain_effects(model.effects.model, data),
    }
    if model.trial and model.specification.forest:
        diagnostics["importance"] = importance(model.trial.ensemble, rng)
        diagnostics["partial_dependence"] = partial_dependence(model.trial.ensemble, rng)
    return replace(fit, parameters=parameters, tables=diagnostics)
