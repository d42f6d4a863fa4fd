"""Design-based estimates of totals and their ratios, with errors by linearisation (Deville 1999)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Estimates
from smallwood.estimators.design_distribution import DesignDistribution
from smallwood.estimators.design_total import DesignTotal, Support
from smallwood.indicators.definitions import beyond_rounding
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import quotient


def estimate_indicator(
    indicator: Indicator, total: DesignTotal, totals: Mapping[str, DesignTotal]
) -> Estimates:
    """One indicator of the target that `total` belongs to. `totals` holds those of all targets."""
    # Where the number of units drawn is random, a mean divides by their weighted count, as in R's svymean.
    if indicator.kind == "mean" and not total.assisted and not total.units.design.knows_counts:
        return _mean(total, np.ones(len(total.residual)), total.support)
    if indicator.kind in ("total", "mean"):
        count = total.domains.counts if indicator.kind == "mean" else 1.0
        variance = total.variance / count**2
        return total.support.report(total.estimate / count, variance, total.freedom, total.magnitude / count)
    if indicator.denominator is not None:
        return _ratio(total, totals[indicator.denominator])
    # Inactive units are no respondents for an indicator that leaves them out.
    units = total.units
    active = units.design.count(units.observed & (units.active > 0), total.domains)
    support = replace(total.support, respondents=active)
    if indicator.kind == "mean_active":
        return _mean(total, units.active, support)
    if total.assisted:
        null = np.full(len(total.domains), np.nan)
        return Estimates(null, null, {"unsupported": np.ones(len(null), bool)})
    return DesignDistribution(units, total.domains, support).estimates(indicator)


def _mean(total: DesignTotal, counted: Floats, support: Support) -> Estimates:
    """The total over a count. `direct` weights the counted units, and the others take N times their share."""
    units = total.units
    domains = total.domains
    cells = domains.cells(units.rows)
    count: Floats = domains.sum(units.weight * counted, units.rows)
    values = counted
    if total.assisted:
        weights = domains.sum(units.weight, units.rows)
        share: Floats = np.where(weights > 0, quotient(count, weights), count[0] / weights[0])
        count = share * domains.counts
        values = (counted - share[cells]) * quotient(domains.counts, weights)[cells]
    estimate = quotient(total.estimate, count)
    below = units.design.linearised(values, domains, by_size=False)
    is_exact = total.own_variance is not None and units.active.all()
    linearised = total.linearised.ratio_variance(estimate, below, count) + total.added_variance
    variance = total.variance if is_exact else linearised
    freedom = total.freedom_of(total.residual - np.nan_to_num(estimate)[cells] * values)
    return support.report(estimate, quotient(variance, count**2), freedom, quotient(total.magnitude, count))


def _ratio(above: DesignTotal, below: DesignTotal) -> Estimates:
    """R = Y / X has the variance of Y - R X, over X squared. Each target keeps its own non-response."""
    divisor = beyond_rounding(below.estimate, below.magnitude)
    estimate = quotient(above.estimate, divisor)
    ratio = np.nan_to_num(estimate)
    variance = above.linearised.ratio_variance(ratio, below.linearised, divisor)
    variance += above.added_variance + ratio**2 * below.added_variance
    beside = above.units.design.of_weighted(below.units.design.of_selected(below.residual), 0.0)
    freedom = above.freedom_of(above.residual - ratio[above.domains.cells(above.units.rows)] * beside)
    magnitude = quotient(above.magnitude, np.abs(divisor))
    return (above.support & below.support).report(
        estimate, quotient(variance, divisor**2), freedom, magnitude
    )
