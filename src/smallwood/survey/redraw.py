"""A fresh stratified sample from a bootstrap population, with the real sample's counts."""

from dataclasses import replace

import numpy as np

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.data import Population, Sample, TargetData


def redraw(data: TargetData, y: Floats, rng: np.random.Generator, active: Bools | None = None) -> TargetData:
    """Each stratum gives as many respondents as it really did, and take-all units respond as they really did.

    The selection depends on `rng` and those counts alone, so that targets tied by an identity share it.
    Under unequal probabilities, which are known for the selected units alone, the sample stays as it is.
    """
    population = data.population
    real = data.sample
    units = data.weighted_units
    rows = real.rows
    weight = real.weight
    if units.design.has_equal_probabilities:
        members, frame_counts = population.derived(_members)
        certain = units.rows[units.design.take_all & ~units.take_none]
        kept = units.rows[units.design.take_all & units.observed]
        answered = np.bincount(population.stratum[real.rows], minlength=len(frame_counts))
        n_kept = np.bincount(population.stratum[kept], minlength=len(frame_counts))
        counts = answered - n_kept
        left = frame_counts - np.bincount(population.stratum[certain], minlength=len(counts))
        if n_kept @ counts:
            drawn = members[~np.isin(members, certain, kind="table")][_positions(left, counts, rng)]
        else:
            drawn = members[_positions(frame_counts, counts, rng)]
        rows = np.sort(np.concatenate([kept, drawn]))
        stratum = population.stratum[rows]
        # Take-all respondents stand for take-all non-respondents, unless their stratum has sampled units.
        is_mixed = (counts > 0)[stratum]
        weight = np.where(is_mixed, (frame_counts - n_kept)[stratum], frame_counts[stratum])
        weight = weight / np.where(is_mixed, counts[stratum], answered[stratum])
        weight[is_mixed & np.isin(rows, kept)] = 1
    is_active = np.ones(len(rows), bool) if active is None else active[rows]
    sample = Sample(rows, y[rows], weight, population.stratum[rows], is_active)
    return replace(data, sample=sample, weighted=None)


def _members(population: Population) -> tuple[Ints, Ints]:
    """The units in order of stratum, and each stratum's count."""
    return np.argsort(population.stratum, kind="stable"), np.bincount(population.stratum)


def _positions(frame_counts: Ints, counts: Ints, rng: np.random.Generator) -> Ints:
    """A simple random sample from each stratum, as positions in the strata laid end to end."""
    starts = np.cumsum(frame_counts) - frame_counts
    parts = [
        starts[stratum] + rng.choice(frame_counts[stratum], counts[stratum], replace=False, shuffle=False)
        for stratum in np.flatnonzero(counts)
    ]
    return np.concatenate([np.zeros(0, int), *parts])
