"""How well one estimator did over repeated samples, with Monte Carlo errors.

Every measure is a function of means over samples. Each is computed once with equal weights and again for
resamples of the samples, whose spread is its Monte Carlo error. That also holds for medians over domains,
and allows for the domains of one sample being dependent.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.seeds import stream

RESAMPLES = 200
ROUNDING = 1e-12
"""An estimate that misses the truth by this share of it is exact."""
MISS_PENALTY = 40
"""2 / 0.05, which makes the true 2.5% and 97.5% points score best (Gneiting and Raftery 2007)."""
THIRDS = ["coverage_small", "coverage_middle", "coverage_large"]


@dataclass(frozen=True)
class Draws:
    """One estimator's results for one indicator: a row for each sample, a column for each domain."""

    estimate: Floats
    rmse: Floats
    lower: Floats
    upper: Floats
    n_sample: Floats
    disagrees: Bools
    with_error: int
    """The samples, from the first, in which the estimator was asked for its error."""


class Performance:
    """Arrays of measures have a column for each domain. Row 0 is the measure, the others its resamples."""

    def __init__(
        self,
        draws: Draws,
        truth: Floats,
        n_population: Ints,
        first: int | None = None,
        is_change: bool = False,
    ) -> None:
        """The `first` samples are resampled apart from the rest. Estimators that share it are paired.

        A change is relative already, so its errors stay in points.
        """
        self.magnitude = np.where(np.isfinite(truth), 1.0, np.nan) if is_change else np.abs(truth)
        self.draws = draws
        self.truth = truth
        self.weights = _resampling_weights(len(draws.estimate), draws.with_error if first is None else first)
        self.enumerated = draws.n_sample == n_population
        self.asked = (np.arange(len(draws.estimate)) < draws.with_error)[:, None] & ~self.enumerated
        self.asked &= np.isfinite(truth)
        self.has_interval = self.asked & np.isfinite(draws.lower) & np.isfinite(draws.upper)
        self.intervals = self.weights @ self.has_interval
        slack = ROUNDING * self.magnitude
        above = self.has_interval & (truth > draws.upper + slack)
        below = self.has_interval & (truth < draws.lower - slack)
        outcomes = {
            "coverage": self.has_interval & ~above & ~below,
            "truth_above": above,
            "truth_below": below,
        }
        self.counts = {name: self.weights @ happened for name, happened in outcomes.items()}
        error = draws.estimate - truth
        self.measures = self._measures(np.where(np.abs(error) <= slack, 0, error))

    def by_domain(self) -> pd.DataFrame:
        """A row of measures for each domain."""
        counts = {
            "n_sample": self.draws.n_sample.mean(axis=0),
            "samples": len(self.draws.estimate),
            "enumerated_samples": self.enumerated.sum(axis=0),
            "null_estimates": (~np.isfinite(self.draws.estimate)).sum(axis=0),
            "intervals": self.has_interval.sum(axis=0),
            "null_intervals": (self.asked & ~self.has_interval).sum(axis=0),
        }
        return pd.DataFrame({**counts, **_with_errors(self.measures)})

    def over(self, domains: Ints, overall: int) -> dict[str, float]:
        """The summary of a breakdown's `domains`. `overall` is the column of the whole population."""
        own = {name: values[:, domains] for name, values in self.measures.items()}
        sampled = domains[~self.enumerated[:, domains].all(axis=0)]
        by_size = sampled[np.argsort(self.draws.n_sample[:, sampled].mean(axis=0), kind="stable")]
        thirds = np.array_split(by_size if len(by_size) >= 3 else by_size[:0], 3)
        disagrees = self.draws.disagrees[:, domains].any(axis=1, keepdims=True)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # All may be null.
            measures = {
                "median_rrmse": np.nanmedian(own["rrmse"], axis=1),
                "mean_rrmse": np.nanmean(own["rrmse"], axis=1),
                "mean_relative_bias": np.nanmean(own["relative_bias"], axis=1),
                "mean_absolute_bias": np.nanmean(np.abs(own["bias"]), axis=1),
                "mean_mse": np.nanmean(own["mse"], axis=1),
                "overall_bias": self.measures["relative_bias"][:, overall],
                **{outcome: self._share(sampled, outcome) for outcome in self.counts},
                **dict(zip(THIRDS, map(self._share, thirds), strict=True)),
                "overall_coverage": self.measures["coverage"][:, overall],
                "interval_score": np.nanmean(own["interval_score"], axis=1),
                "median_rmse_ratio": np.nanmedian(own["rmse_ratio"], axis=1),
                "disagrees_with_direct": self._mean(disagrees.astype(float))[:, 0],
            }
        asked = self.asked[:, domains]
        return {
            "samples": len(self.draws.estimate),
            "samples_with_error": self.draws.with_error,
            "domains": len(domains),
            "enumerated_domains": len(domains) - len(sampled),
            "domains_without_rrmse": int(np.isnan(own["rrmse"][0]).sum()),
            "null_estimate_share": (~np.isfinite(self.draws.estimate[:, domains])).mean(),
            "null_interval_share": 1 - self.has_interval[:, domains].sum() / asked.sum()
            if asked.any()
            else np.nan,
            **{name: float(value) for name, value in _with_errors(measures).items()},
        }

    def _measures(self, error: Floats) -> dict[str, Floats]:
        bias = self._mean(error)
        mse = self._mean(error**2)
        lower = self.draws.lower
        upper = self.draws.upper
        miss = np.maximum(self.truth - upper, 0) + np.maximum(lower - self.truth, 0)
        score = np.where(self.has_interval, upper - lower + MISS_PENALTY * miss, np.nan)
        asked = np.arange(len(error))[:, None] < self.draws.with_error
        estimated = np.where(asked, self.draws.rmse**2, np.nan)
        estimated_mse = self._mean(estimated)
        return {
            "mean_estimate": self.truth + bias,
            "bias": bias,
            "relative_bias": _ratio(bias, self.magnitude),
            "variance": self._variance(error),
            "mse": mse,
            "rrmse": _ratio(np.sqrt(mse), self.magnitude),
            "estimated_mse": estimated_mse,
            "estimated_mse_bias": _ratio(estimated_mse, mse) - 1,
            "estimated_mse_variance": self._variance(estimated),
            "rmse_ratio": np.sqrt(_ratio(estimated_mse, mse)),
            **{outcome: _ratio(count, self.intervals) for outcome, count in self.counts.items()},
            "interval_score": _ratio(self._mean(score), self.magnitude),
        }

    def _mean(self, values: Floats) -> Floats:
        known = np.isfinite(values)
        return _ratio(self.weights @ np.where(known, values, 0), self.weights @ known)

    def _variance(self, values: Floats) -> Floats:
        centred = values - self._mean(values)[0]
        count = np.isfinite(values).sum(axis=0)
        spread = np.maximum(self._mean(centred**2) - self._mean(centred) ** 2, 0)
        return _ratio(spread * count, count - 1.0)

    def _share(self, domains: Ints, outcome: str = "coverage") -> Floats:
        return _ratio(self.counts[outcome][:, domains].sum(axis=1), self.intervals[:, domains].sum(axis=1))


def ranks(rrmse: dict[str, Floats]) -> dict[str, dict[str, object]]:
    """Each estimator's `rank` by mean RRMSE, and the others that it is `tied_with`.

    `rrmse` holds paired resamples. Two estimators are tied if they differ by no more than two Monte Carlo
    errors of their difference, on the domains that both estimate. A rank is one more than the number of
    estimators that are better beyond that.
    """
    result: dict[str, dict[str, object]] = {}
    for name, own in rrmse.items():
        better = 0
        tied = []
        for other in [other for other in rrmse if other != name]:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                excess = np.nanmean(own - rrmse[other], axis=1)
                margin = 2 * np.nanstd(excess[1:], ddof=1)
            better += excess[0] > margin
            if abs(excess[0]) <= margin:
                tied.append(other)
        result[name] = {
            "rank": np.nan if np.isnan(own[0]).all() else 1.0 + better,
            "tied_with": ", ".join(tied),
        }
    return result


def _resampling_weights(samples: int, with_error: int) -> Floats:
    """How often each sample counts. Those with and without errors are resampled apart."""
    rng = stream(0, "monte carlo error")
    parts = [size for size in (with_error, samples - with_error) if size]
    resampled = np.hstack([rng.multinomial(size, np.full(size, 1 / size), RESAMPLES) for size in parts])
    return np.vstack([np.ones(samples), resampled])


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _with_errors(measures: dict[str, Floats]) -> dict[str, Floats]:
    columns = {}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for name, values in measures.items():
            columns[name] = values[0]
            columns[f"{name}_mce"] = np.nanstd(values[1:], axis=0, ddof=1)
    return columns
