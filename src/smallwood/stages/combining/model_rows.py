"""A model-based estimator's rows: its estimates with the errors that its replicates show."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from smallwood.estimators.base import NORMAL_MULTIPLE, Block, Estimates, Fit
from smallwood.estimators.model_based import ModelEstimator
from smallwood.numerics.arrays import Bools, Floats
from smallwood.stages.combining.checks import Checks
from smallwood.stages.combining.rows import Cells, rows_of
from smallwood.stages.fit import Fitted
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.uncertainty.adjustment import Adjustment
from smallwood.uncertainty.errors import Key, ReplicateErrors
from smallwood.uncertainty.size_aware import SizeAwareWorld

SCALE_WITH_TARGET = ("total", "mean", "mean_active", "quantile", "ratio")
MOST_FREEDOM = 15
"""With any number of replicates, an RMSE rests on one sample's tails, and varies by about a sixth."""


@dataclass(frozen=True)
class ModelRows:
    name: str
    estimator: ModelEstimator
    fitted: Fitted
    errors: dict[Key, ReplicateErrors]
    checks: Checks

    def of(self, block: Block, cells: dict[Key, Cells]) -> dict[Key, pd.DataFrame]:
        tables = {}
        for target, data in block.data.items():
            fit = self.fitted.fits[target]
            doubts = {
                "disagrees_with_direct": self.checks.disagreement(self.name, data, fit.prediction),
                "extrapolated": self.checks.extrapolation(self.name, data, fit.prediction),
            }
            bootstrapped = any(key[0] == target for key in self.errors)
            adjustment = _adjustment(self.estimator, data, fit, block.domains) if bootstrapped else None
            for indicator in block.indicators[target]:
                key = (target, indicator.name)
                estimates, multiple = self._measured(
                    key, adjustment if indicator.kind in SCALE_WITH_TARGET else None
                )
                tables[key] = rows_of(_flagged(estimates, cells[key], doubts), cells[key], multiple)
        return tables

    def _measured(self, key: Key, adjustment: Adjustment | None) -> tuple[Estimates, Floats | float]:
        """The estimates with their RMSE, and the multiples of it that their intervals reach."""
        estimates, errors = self.fitted.estimates[key], self.errors.get(key)
        if errors is None:
            return estimates, NORMAL_MULTIPLE
        self.checks.monte_carlo(self.name, key, errors)
        mse = for_interval = errors.mse
        freedom = np.maximum(errors.count, 1)
        if adjustment:
            mse = adjustment.mse(errors, estimates.estimate)
            for_interval = adjustment.for_interval(mse, estimates.estimate)
            freedom = np.minimum(freedom, MOST_FREEDOM)
            if (self.name, key[1]) == ("final", "total"):
                self.checks.unmodelled_effects(key[0], 2 * adjustment.unmodelled > mse)
        widening = np.sqrt(np.divide(for_interval, mse, out=np.ones(len(mse)), where=mse > 0))
        # Student's t, because an RMSE from few replicates is itself uncertain.
        return replace(estimates, rmse=np.sqrt(mse)), stdtrit(freedom, 0.975) * widening


def _adjustment(estimator: ModelEstimator, data: TargetData, fit: Fit, domains: Domains) -> Adjustment | None:
    with threadpool_limits(1, "blas"):
        world = estimator.world(data, fit)
        return Adjustment(world, fit.prediction, domains) if isinstance(world, SizeAwareWorld) else None


def _flagged(estimates: Estimates, cells: Cells, doubts: dict[str, Bools]) -> Estimates:
    """A model predicts only what was not observed, so a domain that was observed whole is exact."""
    flags = {
        **estimates.flags,
        "census": cells.census,
        **{flag: marks & ~cells.census for flag, marks in doubts.items()},
    }
    if estimates.rmse is None:
        rmse, flags["no_replicates"] = np.full(len(cells.census), np.nan), ~cells.census
    else:
        rmse = estimates.rmse
        flags["undefined"] = flags.get("undefined", False) | (np.isnan(rmse) & ~cells.census)
        flags["no_variation"] = (rmse == 0) & ~cells.census
    return Estimates(estimates.estimate, np.where(cells.census, 0, np.where(rmse == 0, np.nan, rmse)), flags)
