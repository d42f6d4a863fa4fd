"""How the errors of several targets go together, as the respondents show it."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from smallwood.indicators.activity import ActiveUnits, size_classes
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide

MOST_CLASSES = 8
RESPONDENTS_PER_CLASS = 100


class Copula:
    """Each unit takes, in all targets, the ranks that one respondent's residuals have in its size class."""

    def __init__(self, units: Mapping[str, ActiveUnits]) -> None:
        rows = reduce(np.intersect1d, [one.data.sample.rows for one in units.values()])
        size = next(iter(units.values())).data.population.size
        self.n_units = len(size)
        self.ranks = dict.fromkeys(units, np.zeros(0))
        if len(rows) == 0:
            return
        n_classes = int(np.clip(len(rows) // RESPONDENTS_PER_CLASS, 1, MOST_CLASSES))
        size_class = size_classes(size, size[rows], n_classes)
        counts = np.bincount(size_class[rows])
        starts = np.cumsum(counts) - counts
        self.count = counts[size_class]
        self.start = starts[size_class]
        by_class = np.argsort(size_class[rows], stable=True)
        for name, one in units.items():
            levels = one.model.respondent_levels()[np.searchsorted(one.data.sample.rows, rows)]
            ranks = np.argsort(np.lexsort((levels, size_class[rows])))
            self.ranks[name] = (ranks - starts[size_class[rows]])[by_class]

    def levels(self, rng: np.random.Generator) -> dict[str, Floats]:
        """N uniform numbers for each target. Without a common respondent they are independent."""
        if not all(map(len, self.ranks.values())):
            return {name: rng.random(self.n_units) for name in self.ranks}
        position = rng.random(self.n_units) * self.count
        offset = position.astype(np.intp)
        donor = self.start + offset
        within = position - offset
        return {name: (ranks[donor] + within) / self.count for name, ranks in self.ranks.items()}


def fitted_effects(domain: Ints, prediction: Floats, arrays: Mapping[str, Floats]) -> Floats | None:
    """Each model domain's fitted effect in standard deviations, from a fit's arrays."""
    if "marginal" not in arrays or "effect_sd" not in arrays:
        return None
    moved = np.bincount(domain, prediction - arrays["marginal"])
    spread = np.bincount(domain, arrays["effect_sd"])
    return divide(moved, spread)


def effect_correlation(effects: list[Floats | None]) -> float:
    """The mean correlation between the targets' fitted domain effects, if they all have some."""
    known = [one for one in effects if one is not None and one.any()]
    if len(known) < 2:
        return 0.0
    directions = np.array([one / np.linalg.norm(one) for one in known])
    return float((directions @ directions.T)[np.triu_indices(len(known), 1)].mean())
