"""Which of the unobserved units are active, and what the active ones look like."""

from dataclasses import dataclass, replace

import numpy as np

from smallwood.models.linear.nested_error import Observations, fit_nested_error
from smallwood.models.population_model import PopulationModel
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import TargetData

MOST_CLASSES = 10
INACTIVE_PER_CLASS = 15


@dataclass(frozen=True)
class ActiveUnits:
    """A unit is active with some probability, and then has a value from `model`."""

    data: TargetData
    """With the respondents that `model` rests on."""
    model: PopulationModel
    probability: Floats | None = None
    """None is certainty."""
    is_aligned: bool = True
    """Whether an estimate calibrates the drawn values to the sample's distribution."""


def active_probability(data: TargetData) -> Floats:
    """For all N units: the weighted rate of their size class, moved by their domain's random effect."""
    population = data.population
    sample = data.sample
    inactive = (~sample.active).astype(float)
    n_classes = int(np.clip(inactive.sum() // INACTIVE_PER_CLASS, 1, MOST_CLASSES))
    size_class = size_classes(population.size, population.size[sample.rows], n_classes)
    own = size_class[sample.rows]
    # A unit that stands only for itself says little of the unobserved ones, but it is better than none.
    others = np.maximum(sample.design.represented, 1e-6)
    rate = (np.bincount(own, others * inactive) / np.bincount(own, others))[size_class]

    expected = rate[sample.rows]
    deviations = Observations(
        inactive - expected,
        population.domain[sample.rows],
        population.n_domains,
        precision=1 / np.maximum(expected * (1 - expected), 0.01),
        loading=expected,
    )
    moved = rate * np.maximum(1 + fit_nested_error(deviations).effects, 0)[population.domain]
    level = others @ moved[sample.rows]
    return 1 - np.minimum(moved * (others @ inactive / level if level else 1), 1)


def size_classes(size: Floats, respondents: Floats, n_classes: int) -> Ints:
    """Classes of about equally many respondents, none of them empty. Equal sizes share a class."""
    edges = np.unique(np.quantile(respondents, np.arange(1, n_classes) / n_classes, method="lower"))
    return np.searchsorted(edges[edges < respondents.max()], size)


def active_respondents(data: TargetData) -> TargetData:
    """The data without the inactive units of the sample."""
    return replace(data, sample=data.sample.subset(data.sample.active), weighted=None)
