"""The two-level residual bootstrap of the MERF literature (Chasiotis, Tzavidis, Bocci and Smith 2024)."""

from dataclasses import replace

import numpy as np

from smallwood.models.linear.nested_error import Observations, fit_nested_error
from smallwood.models.merf.scale import Scale
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData


class TwoLevelWorld:
    """z* = f(x) + a resampled domain mean of the residuals + a resampled departure from such a mean.

    Both pools are centred and scaled to their variance components. Where the model has unequal variances, the
    means are weighted and the departures standardised.
    """

    redraws_sample = True

    def __init__(self, data: TargetData, scale: Scale, effects: Floats, variance_factor: float) -> None:
        """The baseline of `scale` includes the forest. `variance_factor` is the modified fit's correction."""
        population, sample = data.population, data.sample
        domain, precision = population.domain[sample.rows], scale.precision[sample.rows]
        residual = scale.to_model(sample.y, sample.rows)
        # The fit's own components may be those of bounded residuals, and would make too tame a world.
        intercept = np.ones((len(sample), 1))
        components = fit_nested_error(
            Observations(residual, domain, population.n_domains, intercept, precision)
        )

        mass = np.bincount(domain, precision)
        means = np.bincount(domain, precision * residual) / np.where(mass > 0, mass, 1)
        departures = (residual - means[domain]) * np.sqrt(precision)
        self.domain_pool = _scaled(means[mass > 0], components.effect_variance * variance_factor)
        self.unit_pool = np.sort(_scaled(departures, components.residual_variance * variance_factor))
        self.ranks = departures.argsort(kind="stable").argsort()
        self.domain, self.effects = population.domain, effects
        self.scale = scale
        if scale.transformation.kind == "none":
            # Stopping the values at zero would raise their mean above the model's.
            self.scale = replace(scale, transformation=replace(scale.transformation, nonnegative=False))

    def draw(self, levels: Floats, rng: np.random.Generator, new_effects: bool) -> Floats:
        effects = rng.choice(self.domain_pool, len(self.effects)) if new_effects else self.effects
        errors = self.unit_pool.take((levels * len(self.unit_pool)).astype(np.intp), mode="clip")
        return self.scale.from_model(effects[self.domain] + errors / np.sqrt(self.scale.precision))

    def respondent_levels(self) -> Floats:
        return (self.ranks + 0.5) / len(self.ranks)


def _scaled(values: Floats, variance: float) -> Floats:
    return (values - values.mean()) * np.sqrt(variance) / (values.std() or 1)
