"""What the estimators ask of a learner. Targets are n values or n rows, and predictions follow suit."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Population

DOMAIN = "(domain)"
"""The name of the model domain among the features."""
LARGE_FRAME = 200_000
"""From this many units, bootstrap refits may share their trees. Below it, growing trees is quick."""


@dataclass(frozen=True)
class Training:
    """The units that a learner is fitted to."""

    population: Population
    rows: Ints
    y: Floats
    weight: Floats
    """A unit of weight zero is not learnt from, but gets its prediction."""
    strata: Ints | None = None
    """Bags and folds are drawn within these."""

    @property
    def groups(self) -> Ints:
        """The strata, or one for all units."""
        return np.zeros(len(self.rows), int) if self.strata is None else self.strata


class Ensemble(Protocol):
    """Learners fitted to parts of a sample. Affine identities between targets hold in all predictions."""

    @property
    def training(self) -> Training:
        """What it was last fitted to."""

    @property
    def features(self) -> dict[str, pd.Series]:
        """The population's columns that it learns from."""

    @property
    def leaf_size(self) -> int | None:
        """The fewest units in a leaf, or None for a learner that has no leaves."""

    @property
    def out_of_bag(self) -> Floats:
        """Each training unit's prediction by the learners that did not see it."""

    def predict(self) -> Floats:
        """All N units' predictions, which for the training units are those out of bag."""

    def refit(self, y: Floats, weight: Floats | None = None, keep_partitions: bool = True) -> "Ensemble":
        """Fit again on the same bags. A forest that keeps its partitions only recomputes its leaf means."""

    @property
    def kept(self) -> object:
        """What a weak forest's refit on a large frame leaves for the next ones, and else None."""

    def out_of_bag_with(self, column: int, donors: Ints) -> Floats:
        """`out_of_bag`, had the training units taken one feature from the population units `donors`."""

    def predict_with(self, units: Ints, column: int, donors: Ints) -> Floats:
        """The predictions of population `units`, had they taken one feature from `donors`."""


class Singles(Protocol):
    """Learners that each see one chosen part of a sample."""

    def predict(self, chosen: Ints, y: Floats, weight: Floats, rng: np.random.Generator) -> Floats:
        """All N predictions of a learner that sees only the sample positions `chosen`, with these values."""


def is_large(population: Population) -> bool:
    """Whether bootstrap refits on this frame may share their trees."""
    return len(population) >= LARGE_FRAME


def features_of(population: Population, with_domain: bool) -> dict[str, pd.Series]:
    """The covariates, the size measure if it is not one of them, and on request the model domain."""
    features = {str(name): column for name, column in population.covariates.items()}
    if not features or population.size_name not in (None, *features):
        features[population.size_name or "(constant)"] = pd.Series(population.size)
    if with_domain:
        features[DOMAIN] = pd.Series(
            pd.Categorical.from_codes(population.domain, range(population.n_domains))
        )
    return features
