"""Design-based estimates of indicators, with errors by linearisation (Deville 1999)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import NORMAL_MULTIPLE, Estimates
from smallwood.estimators.design_total import DesignTotal, Support
from smallwood.indicators.definitions import Distribution, is_beyond, quotient
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.data import Weighted
from smallwood.survey.domains import Breakdown, Domains
from smallwood.survey.variance import Crossing, sampling_variance, stratified_variance


def estimate_indicator(
    indicator: Indicator, total: DesignTotal, totals: Mapping[str, DesignTotal]
) -> Estimates:
    if indicator.kind in ("total", "mean"):
        count = total.domains.counts if indicator.kind == "mean" else 1.0
        return total.support.report(
            total.estimate / count, total.variance / count**2, total.magnitude / count
        )
    if indicator.kind == "mean_active":
        return _mean_active(total)
    if indicator.denominator is not None:
        return _ratio(total, totals[indicator.denominator])
    if total.assisted:
        null = np.full(len(total.domains), np.nan)
        return Estimates(null, null, {"unsupported": np.ones(len(null), bool)})
    return _of_distribution(indicator, total)


def _mean_active(total: DesignTotal) -> Estimates:
    """`direct` divides by the weighted count of active units, the others by N times their share."""
    units, domains = total.units, total.domains
    count, weights = (
        domains.sum(units.weight * units.active, units.rows),
        domains.sum(units.weight, units.rows),
    )
    # The count's linearised value is scale (active - centre).
    scale: Floats = np.ones(len(count))
    centre = np.zeros(len(count))
    if total.assisted:
        scale = quotient(domains.counts, weights)
        centre = np.where(weights > 0, quotient(count, weights), count[0] / weights[0])
        count = domains.counts * centre
    estimate = quotient(total.estimate, count)
    slope = np.nan_to_num(estimate * scale)
    variances = [
        sampling_variance(units, part, total.residual - slope[cell] * (units.active - centre[cell]))
        for part, cell in _cells(domains, units.rows)
    ]
    variance = quotient(np.concatenate(variances) + total.added_variance, count**2)
    return _of_active(total).report(estimate, variance, quotient(total.magnitude, count))


def _ratio(above: DesignTotal, below: DesignTotal) -> Estimates:
    """The variance of e - R e' over the units that both targets have, plus what each has beyond that."""
    estimate = quotient(above.estimate, below.estimate)
    ratio = np.nan_to_num(estimate)
    rows, own, other = np.intersect1d(
        above.units.rows, below.units.rows, assume_unique=True, return_indices=True
    )
    weight, relative_weight = above.units.weight[own], above.units.relative_weight[own]
    first, second = above.residual[own], below.residual[other] * below.units.weight[other] / weight
    shared = []
    for part, cell in _cells(above.domains, rows):
        crossing = Crossing.of(above.units.stratum[own], part, rows)
        each = (first - ratio[cell] * second, first, second)
        shared.append([stratified_variance(crossing, values, weight, relative_weight) for values in each])
    joint, of_first, of_second = np.concatenate(shared, axis=1)
    variance = joint + _excess(above, of_first) + ratio**2 * _excess(below, of_second)
    magnitude = quotient(above.magnitude, np.abs(below.estimate))
    return (above.support & below.support).report(estimate, quotient(variance, below.estimate**2), magnitude)


def _excess(total: DesignTotal, shared: Floats) -> Floats:
    """The part of a total's variance from units, imputations or cuts that the other target lacks."""
    own = [sampling_variance(total.units, part, total.residual) for part in total.domains.breakdowns]
    excess = np.concatenate(own) - shared
    return np.where(excess > 1e-12 * shared, excess, 0) + total.added_variance


def _of_distribution(indicator: Indicator, total: DesignTotal) -> Estimates:
    """A quantile's error is Woodruff's: the interval of the share below it, mapped back to the values."""
    units, domains, active = total.units, total.domains, total.units.active > 0
    distribution = Distribution(
        domains, units.y[active], units.rows[active], (units.weight * units.active)[active]
    )
    estimate = distribution.indicator(indicator)
    variances = [
        _mean_variance(units, part, _influence(indicator, units, cell, estimate))
        for part, cell in _cells(domains, units.rows)
    ]
    variance, magnitude = np.concatenate(variances), np.ones(len(estimate))
    if indicator.p is not None:
        reach = NORMAL_MULTIPLE * np.sqrt(np.nan_to_num(variance))
        low, high = np.maximum(indicator.p - reach, 1e-300), np.minimum(indicator.p + reach, 1)
        slope = quotient(distribution.quantile(high) - distribution.quantile(low), high - low)
        variance, magnitude = variance * slope**2, np.abs(estimate)
    return _of_active(total).report(estimate, variance, magnitude)


def _influence(indicator: Indicator, units: Weighted, cell: Ints, estimate: Floats) -> Floats:
    """Values whose weighted mean over active units has the same linearised error as the indicator."""
    if indicator.p is not None:
        return (units.y <= estimate[cell]).astype(float)
    if indicator.threshold is not None:
        return is_beyond(units.y, indicator).astype(float)
    weight, order = units.weight * units.active, np.argsort(units.y, kind="stable")
    moments = pd.DataFrame({"count": weight, "sum": weight * units.y}).iloc[order]
    count_below, sum_below = moments.groupby(cell[order]).cumsum().sort_index().to_numpy().T
    count, whole = moments.groupby(cell[order]).transform("sum").sort_index().to_numpy().T
    distances = units.y * (2 * count_below - count) + whole - 2 * sum_below
    return np.nan_to_num(quotient(distances - estimate[cell] * count * units.y, whole))


def _mean_variance(units: Weighted, part: Breakdown, values: Floats) -> Floats:
    """An imputed value is taken to say nothing of where in its domain's distribution the unit lies."""
    weight, domain = units.weight * units.active, part.code[units.rows]
    count = part.sum(weight, units.rows)
    deviation = values - np.nan_to_num(quotient(part.sum(weight * values, units.rows), count))[domain]
    spread = quotient(part.sum(weight * deviation**2, units.rows), count)
    of_imputed = spread * part.sum(weight * ~units.observed, units.rows)
    return quotient(sampling_variance(units, part, deviation * units.active) + of_imputed, count**2)


def _of_active(total: DesignTotal) -> Support:
    """Inactive units are no respondents for an indicator that leaves them out."""
    units = total.units
    return replace(total.support, respondents=total.domains.sum(units.observed * units.active, units.rows))


def _cells(domains: Domains, rows: Ints) -> Iterator[tuple[Breakdown, Ints]]:
    """Each breakdown, with the cells in which these units lie."""
    start = 0
    for part in domains.breakdowns:
        yield part, start + part.code[rows]
        start += len(part)
