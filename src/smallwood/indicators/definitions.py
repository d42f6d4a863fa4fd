"""What each indicator is, for a whole population or a weighted sample. Every estimator uses these."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.arrays import Floats, Ints
from smallwood.config.indicators import Indicator
from smallwood.survey.domains import Domains


def quotient(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is zero."""
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator != 0)


@dataclass(frozen=True)
class Distribution:
    """The values of active units. Each method gives one entry for each cell, NaN where it is undefined."""

    domains: Domains
    values: Floats
    rows: Ints | None = None
    """The values' population positions. None is all units."""
    weight: Floats | None = None

    def indicator(self, indicator: Indicator) -> Floats:
        """A quantile, a share or Gini."""
        if indicator.p is not None:
            return self.quantile(indicator.p)
        if indicator.threshold is not None:
            compare = np.greater if indicator.kind == "share_above" else np.less
            return self.mean(compare(self.values, indicator.threshold).astype(float))
        return self.gini()

    @cached_property
    def count(self) -> Floats:
        if self.rows is None and self.weight is None:
            return self.domains.counts
        return self.domains.sum(self.weight, self.rows)

    def mean(self, values: Floats) -> Floats:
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
        return quotient(differences, self.count**2 * np.maximum(self.mean(self.values), 0))

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats, list[Ints]]:
        """One sort serves all breakdowns. Weighted sums need ties in a fixed order, counts don't."""
        order = np.argsort(self.values, stable=self.weight is not None)
        rows = order if self.rows is None else self.rows[order]
        weight = np.ones(len(order)) if self.weight is None else self.weight[order].astype(float)
        return self.values[order], weight, [breakdown.code[rows] for breakdown in self.domains.breakdowns]
