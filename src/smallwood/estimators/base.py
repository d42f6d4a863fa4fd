"""The interface of all estimators."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config.base import Settings
from smallwood.config.indicators import Indicator
from smallwood.config.targets import Identity
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains

NORMAL_MULTIPLE = 1.959963984540054
"""A 95% interval reaches this many standard errors each way."""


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
class Block:
    """Targets that are estimated together, most often just one, and what is asked of them."""

    data: dict[str, TargetData]
    indicators: dict[str, list[Indicator]]
    identities: list[Identity]
    domains: Domains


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
