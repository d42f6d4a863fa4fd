"""What an estimator sees of one target. N counts population units, n respondents."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from smallwood.arrays import Bools, Floats, Ints
from smallwood.findings import Finding

T = TypeVar("T")


@dataclass(frozen=True)
class Population:
    """The frame side, which stays the same through all bootstrap replicates."""

    covariates: pd.DataFrame
    """N rows of float64 or categoricals, with gaps. Categories are in order of first appearance."""
    size: Floats
    """The size measure with its gaps filled. It may be zero or negative, and is 1 where there is none."""
    size_name: str | None
    stratum: Ints
    """Each unit's sampling stratum."""
    domain: Ints
    """Each unit's model domain, which carries its random effect."""
    domain_labels: pd.DataFrame
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.size)

    @property
    def n_domains(self) -> int:
        return len(self.domain_labels)

    def derived(self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(self, *arguments)`, computed once: design matrices, ranks and the like serve all refits."""
        key = (build, *arguments)
        if key not in self._derived:
            self._derived[key] = build(self, *arguments)
        return self._derived[key]


@dataclass(frozen=True)
class Sample:
    """The units whose target is known: respondents, and inactive units with their true zero."""

    rows: Ints
    """Their population positions, ascending."""
    y: Floats
    weight: Floats
    """Design weights after the adjustment for non-response. A unit that stands only for itself has 1."""
    stratum: Ints
    """Their strata for variance estimation."""
    active: Bools
    """False for dead and out-of-scope units."""

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class TargetData:
    name: str
    population: Population
    sample: Sample
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Diagnostics, such as response rates."""
    findings: list[Finding] = field(default_factory=list)

    def completed(self, prediction: Floats) -> Floats:
        """Each unit's observed value, or else its prediction."""
        values = np.array(prediction, dtype=float)
        values[self.sample.rows] = self.sample.y
        return values
