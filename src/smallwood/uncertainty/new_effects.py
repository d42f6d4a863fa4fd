"""Each unit's expected value in a bootstrap population, whose domains have new effects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import TargetData

WIDEST = 0.3
"""A larger deviation on logs would throw a domain far from its real level, and its error with it."""
LARGEST_BEND = 1.0


@dataclass(frozen=True)
class GroupEffects:
    """Random effects of a classification other than the model domain."""

    level: Ints
    """Each unit's group."""
    effects: Floats
    """Each group's, on logs."""
    sd: float


@dataclass(frozen=True)
class NewEffects:
    domain: Ints
    centre: Floats
    """Each unit's value at a new effect of zero."""
    sd: Floats
    """How far an effect of one standard deviation moves each unit."""
    bend: Floats
    """Each domain's deviation on logs for a target that is never negative, and else zero."""

    @classmethod
    def of(
        cls, data: TargetData, prediction: Floats, marginal: Floats, effect_sd: Floats, unexplained: Floats
    ) -> "NewEffects":
        """`unexplained` is the share of the effects' variance that each domain's sample leaves open.

        Of very wide effects only a part is drawn anew. For the rest, a domain keeps what its sample shows.
        """
        domain, positive = data.population.domain, marginal > 0
        if (data.sample.y < 0).any() or not positive.any():
            return cls(domain, marginal, effect_sd, np.zeros(len(unexplained)))
        on_logs = float(np.median(effect_sd[positive] / marginal[positive]))
        if on_logs <= WIDEST:
            return cls(domain, marginal, effect_sd, np.full(len(unexplained), on_logs))
        kept = 1 - (WIDEST / on_logs) ** 2
        level = np.divide(
            np.maximum(prediction, 0), marginal, out=np.ones(len(domain)), where=positive
        ) ** np.sqrt(kept)
        bend = np.minimum(on_logs * np.sqrt(1 - kept + kept * unexplained), LARGEST_BEND)
        return cls(domain, marginal * level, effect_sd * level * (bend / on_logs)[domain], bend)

    def draw(self, rng: np.random.Generator, groups: Sequence[GroupEffects]) -> Floats:
        normal = rng.standard_normal(len(self.bend))
        effects = np.divide(np.expm1(self.bend * normal), self.bend, out=normal, where=self.bend > 0)
        expected = self.centre + self.sd * effects[self.domain]
        for group in groups:
            change = rng.normal(0, group.sd, len(group.effects)) - group.effects
            expected += np.abs(expected) * np.expm1(change)[group.level]
        return expected
