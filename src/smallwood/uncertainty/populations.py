"""Bootstrap populations for targets that are drawn together, and the samples that are observed of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from smallwood.config.targets import Identity
from smallwood.indicators.activity import ActiveUnits
from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData
from smallwood.survey.redraw import redraw
from smallwood.uncertainty.dependence import Copula


@dataclass(frozen=True)
class Drawn:
    """One population."""

    values: dict[str, Floats]
    active: Bools | None
    """None where inactive units are not told apart."""
    levels: Mapping[str, Floats] = field(default_factory=dict)
    scores: Mapping[str, Floats] = field(default_factory=dict)
    """By target, the random numbers that it was drawn with."""


class Populations:
    """The populations of targets that are drawn together, with their errors as dependent as the data show."""

    def __init__(
        self, units: Mapping[str, ActiveUnits], identities: list[Identity], correlation: float
    ) -> None:
        """`correlation` is that of the targets' domain effects."""
        self.units = units
        self.correlation = correlation
        self.copula = Copula(units) if len(units) > 1 else None
        self.identities = _solved(identities, {name: one.data for name, one in units.items()})

    def draw(self, seed: int, replicate: int) -> Drawn:
        """One replicate's population, which keeps the identities."""
        first = next(iter(self.units.values()))
        rng = stream(seed, "population", *self.units, replicate)
        n_units = len(first.data.population)
        levels = self.copula.levels(rng) if self.copula else dict.fromkeys(self.units, rng.random(n_units))
        # Sharing the effects' random numbers in that share of the replicates gives them that correlation.
        shared = rng.random() < self.correlation
        values = {}
        scores = {}
        for name, one in self.units.items():
            effects = stream(seed, "effects", *(self.units if shared else [name]), replicate)
            scores[name] = effects.standard_normal(one.model.n_effects)
            values[name] = one.model.draw(levels[name], scores[name])
        values = self.keeping_identities(values)
        if first.probability is None:
            return Drawn(values, None, levels, scores)
        active = rng.random(n_units) < first.probability
        return Drawn({name: np.where(active, y, 0.0) for name, y in values.items()}, active, levels, scores)

    def keeping_identities(self, values: dict[str, Floats]) -> dict[str, Floats]:
        """The values, with the target that each identity is solved for worked out from the others."""
        values = dict(values)
        for identity in self.identities:
            if identity.total in values and identity.parts.keys() <= values.keys():
                terms = (coefficient * values[part] for part, coefficient in identity.parts.items())
                values[identity.total] = sum(terms, np.full(len(values[identity.total]), identity.constant))
        return values

    def observe(self, data: TargetData, drawn: Drawn, seed: int, replicate: int) -> TargetData:
        """The data that the survey would have got from that population."""
        y = drawn.values[data.name]
        active = drawn.active
        if active is None and not data.sample.active.all():
            active = y != 0
        if self.units[data.name].model.redraws_sample:
            return redraw(data, y, stream(seed, "sample", replicate), active)
        rows = data.sample.rows
        sample = replace(
            data.sample, y=y[rows], active=data.sample.active if active is None else active[rows]
        )
        return replace(data, sample=sample, weighted=None)


def _solved(identities: list[Identity], data: Mapping[str, TargetData]) -> list[Identity]:
    """The identities, each solved for its largest target in terms of targets that none is solved for.

    A small target that was the difference of two large drawn ones would get far too much noise.
    """
    names = list(data)
    magnitude = np.array([one.sample.weight @ np.abs(one.sample.y) for one in data.values()])
    magnitude = np.maximum(magnitude, 1e-6 * magnitude.max() or 1)
    equations = np.zeros((len(identities), len(names) + 1))
    for equation, identity in zip(equations, identities, strict=True):
        equation[:] = [
            *(identity.parts.get(name, 0) - (name == identity.total) for name in names),
            identity.constant,
        ]
    pivots = {}
    for row, equation in enumerate(equations):
        # An identity that follows from the earlier ones has nothing left but rounding.
        if np.abs(equation[:-1]).max() > 1e-12:
            pivot = pivots[row] = int(np.argmax(np.abs(equation[:-1]) * magnitude))
            equation /= -equation[pivot]
            others = np.arange(len(equations)) != row
            equations[others] += np.outer(equations[others, pivot], equation)
    return [
        Identity(
            total=names[pivot],
            parts={
                name: equations[row, k] for k, name in enumerate(names) if k != pivot and equations[row, k]
            },
            constant=equations[row, -1],
        )
        for row, pivot in pivots.items()
    ]
