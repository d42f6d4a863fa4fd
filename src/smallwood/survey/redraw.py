"""A fresh stratified sample from a bootstrap population, with the real sample's counts."""

from dataclasses import replace

import numpy as np

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.data import Population, Sample, TargetData


def redraw(data: TargetData, y: Floats, rng: np.random.Generator, active: Bools | None = None) -> TargetData:
    """Each stratum gives as many respondents as it really did, and take-all units respond as they really did.

    The selection depends on `rng` and those counts alone, so that targets tied by an identity share it.
    """
    population, units = data.population, data.weighted_units
    members, frame_counts = population.derived(_members)
    kept = units.rows[units.observed & (units.weight == 1)]
    counts = np.bincount(population.stratum[data.sample.rows], minlength=len(frame_counts))
    is_drawn = np.bincount(population.stratum[kept], minlength=len(counts)) < counts
    drawn = members[_positions(frame_counts, counts * is_drawn, rng)]
    rows = np.sort(np.concatenate([kept[~is_drawn[population.stratum[kept]]], drawn]))
    stratum = population.stratum[rows]
    is_active = np.ones(len(rows), bool) if active is None else active[rows]
    sample = Sample(rows, y[rows], frame_counts[stratum] / counts[stratum], stratum, is_active)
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
