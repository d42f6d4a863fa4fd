"""What the model-based estimators share: observed values plus predictions, and a bootstrap."""

from typing import Self

import numpy as np
from pydantic import Field

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block, BlockEstimates, Estimates, Estimator, Fit, Fits
from smallwood.indicators.activity import ActiveUnits, active_probability, active_respondents
from smallwood.indicators.definitions import Totals, cell_totals
from smallwood.indicators.simulation import completions, mean_over
from smallwood.models.population_model import PopulationModel
from smallwood.numerics.arrays import Floats
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData
from smallwood.uncertainty.size_aware import SizeAwareModel

REPLICATE_DRAWS = 8
"""Simulated populations in a replicate. Their noise is small against the replicate's own error."""
LEAST_PROBABILITY = 0.02
"""A prediction is not divided by a smaller probability of being active."""


class ModelEstimator(Estimator):
    """A total is the observed values plus the predictions for the other units."""

    draws: int = Field(64, ge=1, le=10_000)
    """The simulated populations over which quantiles, shares and Gini are averaged."""

    def population_model(self, data: TargetData, fit: Fit) -> PopulationModel:
        """The populations that this fit takes to be possible."""
        return SizeAwareModel(data, fit.prediction, fit.arrays.get("effect_sd"))

    def active_units(self, data: TargetData, fit: Fit) -> ActiveUnits:
        """The same, with the inactive units told apart. Their expected totals are still the fit's."""
        if data.sample.active.all():
            return ActiveUnits(data, self.population_model(data, fit))
        probability = active_probability(data)
        if not data.sample.active.any():
            return ActiveUnits(data, self.population_model(data, fit), probability)
        divisor = np.maximum(probability, LEAST_PROBABILITY)
        respondents = active_respondents(data)
        effect_sd = fit.arrays["effect_sd"] / divisor if "effect_sd" in fit.arrays else None
        model = SizeAwareModel(respondents, fit.prediction / divisor, effect_sd)
        return ActiveUnits(respondents, model, probability)

    def for_replicates(self) -> Self:
        """The estimator as the bootstrap repeats it."""
        return self.model_copy(update={"draws": min(self.draws, REPLICATE_DRAWS)})

    def estimate(self, block: Block, fits: Fits, seed: int) -> BlockEstimates:
        """Totals, means and ratios follow from the predictions, and the rest from simulated populations."""
        totals = _totals(block, fits)
        estimates = {}
        for name, indicators in block.indicators.items():
            values = {one.name: totals.indicator(name, one) for one in indicators if not one.of_distribution}
            if simulated := [one for one in indicators if one.of_distribution]:
                results = self.distribution_estimates(block, name, fits[name], simulated, seed)
                values |= {one.name: result for one, result in zip(simulated, results, strict=True)}
            for one in indicators:
                flags = {"undefined": np.isnan(values[one.name])}
                if any(
                    fits[target].parameters.get("converged") is False for target in [name, *one.other_targets]
                ):
                    flags["not_converged"] = np.ones(len(block.domains), bool)
                estimates[name, one.name] = Estimates(values[one.name], flags=flags)
        return estimates

    def distribution_estimates(
        self, block: Block, name: str, fit: Fit, indicators: list[Indicator], seed: int
    ) -> list[Floats]:
        """Each indicator's mean over populations in which the respondents keep their values."""
        data = block.data[name]
        rng = stream(seed, "distribution", name)
        return mean_over(
            completions(data, self.active_units(data, fit), block.domains, self.draws, rng), indicators
        )


def _totals(block: Block, fits: Fits) -> Totals:
    totals = {}
    active_counts = {}
    for name, data in block.data.items():
        totals[name] = cell_totals(data.completed(fits[name].prediction), block.domains)
        if not data.sample.active.all() and any(one.kind == "mean_active" for one in block.indicators[name]):
            active = active_probability(data)
            active[data.sample.rows] = data.sample.active
            active_counts[name] = block.domains.sum(active)
    return Totals(block.domains, totals, active_counts)
