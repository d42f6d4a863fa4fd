"""What each indicator is, for a whole population or a weighted sample. Every estimator uses these."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.config.indicators import Indicator
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import quotient
from smallwood.numerics.sorting import stable_order
from smallwood.survey.domains import Domains

ROUNDING = 1e-11
"""A sum or an error below this share of what was added up is no more than rounding."""


def beyond_rounding(total: Floats, magnitude: Floats) -> Floats:
    """A sum, but zero where its terms cancel but for rounding. `magnitude` is the sum of their sizes."""
    return np.where(np.abs(total) > ROUNDING * magnitude, total, 0)


def cell_totals(values: Floats, domains: Domains) -> Floats:
    """Each cell's sum of all N values, so that a ratio never divides by what rounding left of zero."""
    totals = domains.sum(values)
    return totals if values.min() >= 0 else beyond_rounding(totals, domains.sum(np.abs(values)))


def is_beyond(values: Floats, share: Indicator) -> Bools:
    """Whether each value lies strictly on the share's side of its threshold."""
    assert share.threshold is not None
    return values > share.threshold if share.kind == "share_above" else values < share.threshold


@dataclass(frozen=True)
class Totals:
    """Each cell's totals and counts, by target, and the indicators that follow from them."""

    domains: Domains
    totals: Mapping[str, Floats]
    active_counts: Mapping[str, Floats]
    """Only for targets that have inactive units."""

    def indicator(self, target: str, indicator: Indicator) -> Floats:
        """A total, a mean or a ratio."""
        total = self.totals[target]
        counts = self.domains.counts
        if indicator.denominator is not None:
            return quotient(total, self.totals[indicator.denominator])
        if indicator.kind == "mean_active":
            return quotient(total, self.active_counts.get(target, counts))
        return total / counts if indicator.kind == "mean" else total


@dataclass(frozen=True)
class Distribution:
    """The values of active units. Each method gives one entry for each cell, NaN where it is undefined."""

    domains: Domains
    values: Floats
    rows: Ints | None = None
    """The values' population positions. None is all units."""
    weight: Floats | None = None

    @classmethod
    def of_population(cls, domains: Domains, values: Floats, active: Bools | None) -> "Distribution":
        """From the values of all N units."""
        return (
            cls(domains, values) if active is None else cls(domains, values[active], np.flatnonzero(active))
        )

    def indicator(self, indicator: Indicator) -> Floats:
        """A quantile, a share or Gini."""
        if indicator.p is not None:
            return self.quantile(indicator.p)
        if indicator.threshold is not None:
            return self.mean(is_beyond(self.values, indicator).astype(float))
        return self.gini()

    @cached_property
    def count(self) -> Floats:
        """Each cell's units, or their weights."""
        if self.rows is None and self.weight is None:
            return self.domains.counts
        return self.domains.sum(self.weight, self.rows)

    def mean(self, values: Floats) -> Floats:
        """Each cell's mean of a value for each of these units."""
        weighted = values if self.weight is None else self.weight * values
        return quotient(self.domains.sum(weighted, self.rows), self.count)

    def quantile(self, p: float | Floats) -> Floats:
        """The smallest value at or below which lies a share p of the weight. Each cell may have its own p."""
        from smallwood.indicators.kernels import first_reaching

        # The margin keeps a share of exactly p from being missed through rounding.
        needed = p * self.count * (1 - 1e-12)
        values, weight, codes = self._sorted
        ends = np.cumsum([len(breakdown) for breakdown in self.domains.breakdowns])
        parts = zip(codes, np.split(needed, ends[:-1]), strict=True)
        return np.concatenate([first_reaching(values, weight, code, part) for code, part in parts])

    def gini(self) -> Floats:
        """The mean absolute difference of two units over twice the mean, which must be positive."""
        from smallwood.indicators.kernels import pair_differences

        values, weight, codes = self._sorted
        parts = zip(codes, self.domains.breakdowns, strict=True)
        differences = np.concatenate(
            [pair_differences(values, weight, code, len(part)) for code, part in parts]
        )
        mean = beyond_rounding(self.mean(self.values), self.mean(np.abs(self.values)))
        return quotient(differences, self.count**2 * np.maximum(mean, 0))

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats, list[Ints]]:
        """One sort serves all breakdowns."""
        order = stable_order(self.values)
        rows = order if self.rows is None else self.rows[order]
        weight = np.ones(len(order)) if self.weight is None else self.weight[order].astype(float)
        return self.values[order], weight, [breakdown.code[rows] for breakdown in self.domains.breakdowns]
