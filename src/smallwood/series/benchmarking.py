"""Benchmarked totals for all breakdowns, from the annual figures of one.

A total that is NaN stays so, and no other depends on it. The public series is benchmarked from the published
figures alone, and so tells nothing about a hidden one.
"""

import numpy as np

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.domains import Breakdown, Domains, nests_in

RAKING_PASSES = 200


def denton_ratios(series: Floats, years: Bools, annual: Floats) -> Floats:
    """The ratios r that minimise sum (r_t - r_(t-1))^2, with r times the series summing to `annual`.

    This is the proportional method of Denton and Cholette. `years` has a row for each annual figure, which
    marks its periods. Before the first of those years and after the last, the nearest ratio carries on.
    """
    n_periods = len(series)
    differences = np.diff(np.eye(n_periods), axis=0)
    # Each constraint is divided by its year's sum, so that the system is well scaled in any currency.
    constraints = np.where(years, series, 0)
    sums = constraints.sum(axis=1)
    constraints /= sums[:, None]
    system = np.block(
        [[differences.T @ differences, constraints.T], [constraints, np.zeros((len(sums),) * 2)]]
    )
    return np.linalg.solve(system, np.concatenate([np.zeros(n_periods), annual / sums]))[:n_periods]


def domain_ratios(totals: Floats, overall: Floats, years: Bools, annual: Floats) -> tuple[Floats, Floats]:
    """Each domain's Denton ratios, and those of the overall total.

    `totals` has a row for each domain and a column for each period, and `annual` a column for each of the
    `years`. The domains whose series has a gap, a negative value or a year of zeros are benchmarked together.
    """
    alone = (totals >= 0).all(axis=1) & (totals @ years.T > 0).all(axis=1) & ~np.isnan(annual).any(axis=1)
    ratios = np.ones(totals.shape)
    for domain in np.flatnonzero(alone):
        ratios[domain] = denton_ratios(totals[domain], years, annual[domain])
    rest = (overall - totals[alone].sum(axis=0)) * (~alone).any()
    if (years @ rest > 0).all():
        ratios[~alone] = together = denton_ratios(rest, years, np.nansum(annual[~alone], axis=0))
        rest = rest * together
    return ratios, ((totals * ratios)[alone].sum(axis=0) + rest) / overall


def cell_ratios(domains: Domains, totals: Floats, known: dict[str, Floats]) -> Floats:
    """One period's ratio for each cell, such that the breakdowns add up, from those of the `known` ones.

    A breakdown that is made of another's domains gets their sums. Any other is raked to coarser ones.
    """
    parts = {breakdown.name: breakdown for breakdown in domains.breakdowns}
    total = dict(zip(parts, domains.split(totals), strict=True))
    ratio = dict(known)
    while waiting := sorted((parts[name] for name in parts if name not in ratio), key=len, reverse=True):
        sums = [(each, name) for each in waiting for name in ratio if nests_in(parts[name].code, each.code)]
        if sums:
            coarse, name = sums[0]
            parent = _parents(parts[name], coarse)
            ratio[coarse.name] = _of_sums(total[name], ratio[name], parent, total[coarse.name])
            continue
        fine = waiting[0]
        margins = [
            (_parents(fine, parts[name]), total[name], ratio[name])
            for name in ratio
            if nests_in(fine.code, parts[name].code)
        ]
        ratio[fine.name] = _raked(total[fine.name], margins)
    return np.concatenate([ratio[name] for name in parts])


def _parents(fine: Breakdown, coarse: Breakdown) -> Ints:
    parent = np.zeros(len(fine), int)
    parent[fine.code] = coarse.code
    return parent


def _of_sums(totals: Floats, ratios: Floats, parent: Ints, parent_totals: Floats) -> Floats:
    """What its hidden parts hold of a total moves by their mean ratio."""
    hidden = np.isnan(totals)
    seen = np.bincount(parent, np.nan_to_num(totals))
    moved = np.bincount(parent, np.nan_to_num(totals) * ratios).astype(float)
    n_hidden = np.bincount(parent, hidden)
    rest = np.where(n_hidden > 0, np.nan_to_num(parent_totals - seen), 0)
    moved = moved + rest * np.bincount(parent, ratios * hidden) / np.maximum(n_hidden, 1)
    plain_mean = np.bincount(parent, ratios) / np.bincount(parent)
    return divide(moved, seen + rest, plain_mean)


def _raked(totals: Floats, margins: list[tuple[Ints, Floats, Floats]]) -> Floats:
    ratios = np.ones(len(totals))
    for _ in range(RAKING_PASSES):
        before = ratios
        for parent, parent_totals, wanted in margins:
            present = _of_sums(totals, ratios, parent, parent_totals)
            ratios = ratios * divide(wanted, present, 1)[parent]
        if np.allclose(ratios, before, rtol=1e-13, atol=0):
            break
    return ratios
