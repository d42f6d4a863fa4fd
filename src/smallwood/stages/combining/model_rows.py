"""A model-based estimator's rows: its estimates with the errors that its replicates show."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block, Estimates, Fit
from smallwood.estimators.model_based import ModelEstimator
from smallwood.numerics.arrays import Bools
from smallwood.stages.combining.checks import Checks
from smallwood.stages.combining.rows import Cells, rows_of
from smallwood.stages.fit import Fitted
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.uncertainty.adjustment import Adjustment
from smallwood.uncertainty.errors import Key, ReplicateErrors
from smallwood.uncertainty.size_aware import SizeAwareModel

SUMS = ("total", "mean", "mean_active")
SCALE_WITH_TARGET = (*SUMS, "quantile", "ratio")


@dataclass(frozen=True)
class ModelRows:
    """One estimator's fits and replicates."""

    name: str
    estimator: ModelEstimator
    fitted: Fitted
    errors: dict[Key, ReplicateErrors]
    checks: Checks

    def of(self, block: Block, cells: dict[Key, Cells]) -> dict[Key, pd.DataFrame]:
        """A table for each target and indicator."""
        tables = {}
        for target, data in block.data.items():
            fit = self.fitted.fits[target]
            doubts = {
                "disagrees_with_direct": self.checks.disagreement(self.name, data, fit.prediction),
                "extrapolated": self.checks.extrapolation(self.name, data, fit.prediction),
            }
            bootstrapped = any(key[0] == target for key in self.errors)
            adjustment = _adjustment(self.estimator, data, fit, block.domains) if bootstrapped else None
            if adjustment and self.name == "final":
                self.checks.unmodelled_effects(target, adjustment.robust.z, adjustment.divides_domains)
            for indicator in block.indicators[target]:
                key = (target, indicator.name)
                estimates = self._measured(key, indicator, adjustment)
                tables[key] = rows_of(_flagged(estimates, cells[key], doubts), cells[key])
        return tables

    def _measured(self, key: Key, indicator: Indicator, adjustment: Adjustment | None) -> Estimates:
        """The estimates with their RMSE and intervals."""
        estimates = self.fitted.estimates[key]
        replicates = self.errors.get(key)
        if replicates is None:
            return estimates
        self.checks.monte_carlo(self.name, key, replicates)
        # Student's t, because an RMSE from few replicates is itself uncertain.
        freedom = np.maximum(replicates.count, 1)
        if adjustment is None or indicator.kind not in SCALE_WITH_TARGET:
            return replace(estimates, rmse=np.sqrt(replicates.mse), freedom=freedom)
        estimate = estimates.estimate
        errors = adjustment.errors(replicates, estimate, indicator.kind in SUMS)
        multiple = stdtrit(freedom, 0.975)
        limits = (estimate - multiple * errors.below, estimate + multiple * errors.above)
        flags = {**estimates.flags, "contradicts_model": errors.contradicted}
        return Estimates(estimate, errors.rmse, flags, limits=limits)


def _adjustment(estimator: ModelEstimator, data: TargetData, fit: Fit, domains: Domains) -> Adjustment | None:
    with threadpool_limits(1, "blas"):
        model = estimator.population_model(data, fit)
        return Adjustment(model, fit.prediction, domains) if isinstance(model, SizeAwareModel) else None


def _flagged(estimates: Estimates, cells: Cells, doubts: dict[str, Bools]) -> Estimates:
    """A model predicts only what was not observed, so a domain that was observed whole is exact."""
    flags = {
        **estimates.flags,
        "census": cells.census,
        **{flag: marks & ~cells.census for flag, marks in doubts.items()},
    }
    if estimates.rmse is None:
        rmse = np.full(len(cells.census), np.nan)
        flags["no_replicates"] = ~cells.census
    else:
        rmse = estimates.rmse
        flags["undefined"] = flags.get("undefined", False) | (np.isnan(rmse) & ~cells.census)
        flags["no_variation"] = (rmse == 0) & ~cells.census
    rmse = np.where(cells.census, 0, np.where(rmse == 0, np.nan, rmse))
    limits = estimates.limits
    if limits is not None:
        # Without an error there is no interval, and an exact figure is its own.
        lower, upper = (np.where(rmse > 0, limit, estimates.estimate + rmse) for limit in limits)
        limits = (lower, upper)
    return replace(estimates, rmse=rmse, flags=flags, limits=limits)
