"""Distributions that the business populations share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints


def uneven_groups(units: int, groups: int, spread: float, rng: np.random.Generator) -> Ints:
    """Each unit's group. Shares run evenly on a log scale, the largest `spread` times the least."""
    shares = rng.permutation(np.geomspace(1, spread, groups))
    return rng.choice(groups, units, p=shares / shares.sum())


def effects(groups: int, sd: float, rng: np.random.Generator) -> Floats:
    """Normal effects, standardised so that the population has exactly the stated spread."""
    drawn = rng.standard_normal(groups)
    return sd * (drawn - drawn.mean()) / drawn.std()


def heavy_tailed(units: int, rng: np.random.Generator) -> Floats:
    """Student's t with 4 degrees of freedom and unit variance, cut at 8 so that exp(t) has a mean."""
    return np.clip(rng.standard_t(4, units) / np.sqrt(2), -8, 8)


def head_counts(tail: Floats, largest: int, rng: np.random.Generator) -> Ints:
    """Whole numbers from 1 to `largest`, from a truncated Pareto law with each unit's tail index."""
    level = rng.random(len(tail)) * (1 - (largest + 1.0) ** -tail)
    return np.floor((1 - level) ** (-1 / tail)).astype(int)


def labelled(codes: Ints, labels: Sequence[str]) -> pd.Categorical:
    """The codes as categories with these labels."""
    return pd.Categorical.from_codes(codes, list(labels)).remove_unused_categories()


def numbered(codes: Ints, prefix: str) -> pd.Categorical:
    """Labels such as R01, R02."""
    count = int(codes.max()) + 1
    return labelled(codes, [f"{prefix}{number:02d}" for number in range(1, count + 1)])
