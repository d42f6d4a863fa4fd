"""The interface of all estimators."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config.base import Settings
from smallwood.config.estimators import EstimatorEntry
from smallwood.config.indicators import Indicator
from smallwood.config.targets import Identity
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.seeds import stream
from smallwood.survey.data import Past, TargetData
from smallwood.survey.domains import Domains

NORMAL_MULTIPLE = 1.959963984540054
"""A 95% interval reaches this many standard errors each way."""
LEVEL_COLUMNS = ["estimate", "rmse", "lower", "upper"]


@dataclass(frozen=True)
class Fit:
    """A fitted estimator as plain data, so that it is stored without pickling."""

    prediction: Floats
    """N predictions of the target. Respondents have one too: out of sample, where the method has that."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """Fitted and tuned values, as JSON."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    """Other one-dimensional arrays that the estimates or the bootstrap need."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Diagnostics for the report. A refit leaves them out."""
    findings: list[Finding] = field(default_factory=list)
    kept: object = None
    """A refit's trees, which later refits may use in place of growing their own. It is never stored."""


@dataclass(frozen=True)
class Estimates:
    """One indicator of one target, with an entry for each cell. NaN needs a flag that says why."""

    estimate: Floats
    rmse: Floats | None = None
    """None leaves the error to the bootstrap."""
    flags: dict[str, Bools] = field(default_factory=dict)
    freedom: Floats | None = None
    """The degrees of freedom of `rmse`, for Student's interval."""
    limits: tuple[Floats, Floats] | None = None
    """The 95% interval, where it is not symmetric about the estimate. NaN is no limit."""


@dataclass(frozen=True)
class Earlier:
    """An earlier period's round, matched to this one's units and cells."""

    period: str
    indicators: list[str]
    """Those that compare with it: `change`, `change_year` or both."""
    estimators: list[EstimatorEntry]
    unit: Ints
    """Each of this round's units' position in its frame, or -1."""
    restructured: Ints
    """This round's units whose earlier values say nothing of them, because of a merger."""
    cell: Ints
    """Each of this round's cells' position among its cells, or -1."""
    domains: Domains
    data: dict[str, TargetData]
    """Of the block's targets that it had."""
    predictions: dict[tuple[str, str], Floats]
    """By target and estimator, for those that borrow from it."""
    levels: dict[tuple[str, str], pd.DataFrame]
    """By target and estimator: its totals with their errors and limits, in this round's cells."""

    def for_units(self, values: np.ndarray, of_new: float = np.nan) -> np.ndarray:
        """A value for each of its units, as one for each of this round's."""
        return np.where(self.unit >= 0, values[self.unit], of_new)

    def for_cells(self, values: Floats) -> Floats:
        """A value for each of its cells, as one for each of this round's."""
        return np.where(self.cell >= 0, values[self.cell], np.nan)

    def entry_like(self, entry: EstimatorEntry) -> EstimatorEntry:
        """That estimator with the options that it had then, such as a supplied total."""
        same = (each for each in self.estimators if (each.name, each.method) == (entry.name, entry.method))
        return next(same, EstimatorEntry(name=entry.name, method=entry.method))

    def block(self, target: str) -> "Block":
        """One target on its own."""
        return Block({target: self.data[target]}, {target: []}, [], self.domains)

    def past(self, target: str, estimator: str = "") -> Past:
        """The target's answers, and the predictions of an `estimator` that borrows."""
        data = self.data[target]
        unknown = np.full(len(data.population), np.nan)
        answered, alone = np.zeros((2, len(unknown)), bool)
        answered[data.with_carried().sample.rows] = True
        alone[data.weighted_units.rows] = data.weighted_units.design.take_all
        # A unique outlier is not expected again, so the ordinary value that stood in for it is taken.
        ordinary = replace(data, unique=None).completed(self.predictions.get((target, estimator), unknown))
        values = self.for_units(ordinary)
        answered = self.for_units(answered, False)
        values[self.restructured] = np.nan
        answered[self.restructured] = False
        return Past(values, answered, self.for_units(alone, False))


@dataclass(frozen=True)
class Block:
    """Targets that are estimated together, most often just one, and what is asked of them."""

    data: dict[str, TargetData]
    indicators: dict[str, list[Indicator]]
    identities: list[Identity]
    domains: Domains
    earlier: list[Earlier] = field(default_factory=list)
    """The rounds that change is measured from."""

    def for_model(self, estimator: str) -> "Block":
        """As a model-based estimator sees it: with the carried values, and the past that it borrows from."""
        data = {name: each.with_carried() for name, each in self.data.items()}
        for before in (each for each in self.earlier if "change" in each.indicators):
            for name in (name for name in data if (name, estimator) in before.predictions):
                if data[name].follows_past:
                    data[name] = replace(data[name], past=before.past(name, estimator))
        return replace(self, data=data)


Fits = Mapping[str, Fit]
"""By target."""
BlockEstimates = dict[tuple[str, str], Estimates]
"""By target and indicator name."""


class Estimator(Settings):
    """An estimator's fields are its options in the config. It keeps no state."""

    def named_targets(self) -> list[str]:
        """The targets that its options name, so that a misspelt one is refused and not passed over."""
        return []

    def named_covariates(self) -> list[str]:
        """The covariates that its options name, which each target must have."""
        return []

    @abstractmethod
    def fit(self, data: TargetData, rng: np.random.Generator, tuned: Fit | None = None) -> Fit:
        """Fit one target. A bootstrap refit gets the real fit as `tuned`, and may keep its tuning."""

    def fit_block(self, block: Block, seed: int, tuned: Fits | None = None) -> Fits:
        """Fit each target on its own. An estimator that keeps identities overrides this."""
        return {
            name: self.fit(data, stream(seed, "fit", name), tuned[name] if tuned else None)
            for name, data in block.data.items()
        }

    @abstractmethod
    def estimate(self, block: Block, fits: Fits, seed: int) -> BlockEstimates:
        """Each indicator that the block asks for."""
