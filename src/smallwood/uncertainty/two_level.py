"""The two-level residual bootstrap of the MERF literature (Chasiotis, Tzavidis, Bocci and Smith 2024)."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from smallwood.models.linear.nested_error import Observations, fit_nested_error
from smallwood.models.merf.scale import Scale
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData


class TwoLevelModel:
    """z* = f(x) + a resampled domain mean of the residuals + a resampled departure from such a mean.

    Both pools are centred and scaled to their variance components. Where the model has unequal variances, the
    means are weighted and the departures standardised.
    """

    redraws_sample = True

    def __init__(self, data: TargetData, scale: Scale, effects: Floats, variance_factor: float) -> None:
        """The baseline of `scale` includes the forest. `variance_factor` is the modified fit's correction."""
        population = data.population
        sample = data.sample
        domain = population.domain[sample.rows]
        precision = scale.precision[sample.rows]
        residual = scale.to_model(sample.y, sample.rows)
        # The fit's own components may be those of bounded residuals, and would make the populations too tame.
        intercept = np.ones((len(sample), 1))
        components = fit_nested_error(
            Observations(residual, domain, population.n_domains, intercept, precision)
        )

        mass = np.bincount(domain, precision)
        means = np.bincount(domain, precision * residual) / np.where(mass > 0, mass, 1)
        departures = (residual - means[domain]) * np.sqrt(precision)
        self.domain_pool = np.sort(_scaled(means[mass > 0], components.effect_variance * variance_factor))
        self.unit_pool = np.sort(_scaled(departures, components.residual_variance * variance_factor))
        self.ranks = departures.argsort(kind="stable").argsort()
        self.domain = population.domain
        self.effects = effects
        self.n_effects = len(effects)
        self.scale = scale
        if scale.transformation.kind == "none":
            # Stopping the values at zero would raise their mean above the model's.
            self.scale = replace(scale, transformation=replace(scale.transformation, nonnegative=False))

    def draw(self, levels: Floats, scores: Floats | None = None) -> Floats:
        """See `PopulationModel.draw`."""
        effects = self.effects if scores is None else _at(self.domain_pool, ndtr(scores))
        errors = _at(self.unit_pool, levels)
        return self.scale.from_model(effects[self.domain] + errors / np.sqrt(self.scale.precision))

    def respondent_levels(self) -> Floats:
        """See `PopulationModel.respondent_levels`."""
        return (self.ranks + 0.5) / len(self.ranks)


def _at(pool: Floats, levels: Floats) -> Floats:
    return pool.take((levels * len(pool)).astype(np.intp), mode="clip")


def _scaled(values: Floats, variance: float) -> Floats:
    return (values - values.mean()) * np.sqrt(variance) / (values.std() or 1)
