"""A sampling design applied to a frame, and the samples that it gives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.config.sampling import Sampling
from smallwood.errors import InputError
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.seeds import stream
from smallwood.survey.planning.rounding import allocate, positions_within


@dataclass(frozen=True)
class Plan:
    stratum: Ints
    """Each frame unit's stratum. Units over a take-all threshold are in strata of their own."""
    sample_counts: Ints
    response: Floats
    """Each frame unit's probability of responding."""

    @classmethod
    def of(
        cls, codes: pd.DataFrame, numbers: pd.DataFrame, sampling: Sampling, take_none: Bools | None = None
    ) -> "Plan":
        """`codes` holds the columns of `sampling.strata`, and `numbers` its `numeric_columns`."""
        certain = over_threshold(numbers, sampling)
        keys = [*(codes[column].array for column in sampling.strata), certain]
        stratum = pd.Series(certain).groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
        first = np.unique(stratum, return_index=True)[1]
        most = np.bincount(stratum) * (1 if take_none is None else ~take_none[first])
        least = np.where(certain[first], most, np.minimum(sampling.minimum, most))
        shares: Floats | Ints = most
        if sampling.given:
            shares = _given(codes[sampling.strata].iloc[first], most * ~certain[first], sampling)
        elif sampling.size:
            shares = most * numbers[sampling.size].groupby(stratum).std().fillna(0).to_numpy()
        if sampling.n is None:
            return cls(stratum, np.maximum(shares, least).astype(int), _response(numbers, sampling))
        _check_size(sampling.n, int(least.sum()), int(most.sum()))
        return cls(stratum, allocate(sampling.n, shares, least, most), _response(numbers, sampling))

    @property
    def frame_counts(self) -> Ints:
        return np.bincount(self.stratum)

    @property
    def weights(self) -> Floats:
        """Each stratum's design weight, and NaN for a take-none stratum."""
        return self.frame_counts / np.where(self.sample_counts > 0, self.sample_counts, np.nan)

    def select(self, random_numbers: Floats) -> Ints:
        """The ascending rows of the units with the lowest random numbers in their stratum."""
        order, counts = np.lexsort((random_numbers, self.stratum)), self.frame_counts
        return np.sort(order[positions_within(counts) < np.repeat(self.sample_counts, counts)])

    def draw(self, seed: int, sample: int) -> tuple[Ints, Bools]:
        """The selected rows, and which respond. Plans share their random numbers, to compare fairly."""
        rows = self.select(stream(seed, "study", "selection", sample).random(len(self.stratum)))
        responds = stream(seed, "study", "response", sample).random(len(self.stratum)) < self.response
        return rows, responds[rows]

    def facts(self) -> dict[str, float]:
        whole = self.sample_counts == self.frame_counts
        return {
            "units": len(self.stratum),
            "n": int(self.sample_counts.sum()),
            "strata": len(self.sample_counts),
            "strata_with_two": int((self.sample_counts == 2).sum()),
            "take_all_units": int(self.sample_counts[whole].sum()),
            "largest_weight": float(np.nanmax(self.weights)),
        }


def over_threshold(numbers: pd.DataFrame, sampling: Sampling) -> Bools:
    certain = np.zeros(len(numbers), dtype=bool)
    for column, threshold in sampling.take_all.items():
        certain |= numbers[column].to_numpy() >= threshold
    return certain


def _check_size(n: int, least: int, units: int) -> None:
    if n > units:
        raise InputError(f"A sample of {n:,} is larger than the {units:,} units that can be selected.")
    if n < least:
        raise InputError(
            f"A sample of {n:,} is too small: the take-all units and the minimum of each stratum need "
            f"{least:,}. Raise the sample size or the thresholds, or use fewer strata."
        )


def _given(labels: pd.DataFrame, available: Ints, sampling: Sampling) -> Ints:
    """The given sample size of each stratum that has units `available` for a random draw, else 0."""
    strata = list(map(tuple, labels.astype("str").to_numpy()))
    given = {tuple(entry.stratum): entry.n for entry in sampling.given}
    sampled = {stratum: count for stratum, count in zip(strata, available, strict=True) if count}
    listed = pd.Series([tuple(entry.stratum) for entry in sampling.given])
    faults = {
        "lists these strata twice": list(listed[listed.duplicated()]),
        "lists strata that the frame does not have": sorted(given.keys() - set(strata)),
        "lacks these strata": sorted(sampled.keys() - given.keys()),
        "asks for more units than these strata have": [
            stratum for stratum, count in sampled.items() if given.get(stratum, 0) > count
        ],
    }
    messages = [
        f"The given allocation {fault}: {', '.join(str(list(stratum)) for stratum in found[:10])}."
        for fault, found in faults.items()
        if found
    ]
    if messages:
        raise InputError("\n".join(messages))
    return np.array(
        [given[stratum] if count else 0 for stratum, count in zip(strata, available, strict=True)]
    )


def _response(numbers: pd.DataFrame, sampling: Sampling) -> Floats:
    model = sampling.nonresponse
    if model is None:
        return np.ones(len(numbers))
    size = numbers[model.size]
    rank = ((size.rank() - 1) / max(size.count() - 1, 1)).fillna(0.5).to_numpy()
    return model.smallest + (model.largest - model.smallest) * rank
