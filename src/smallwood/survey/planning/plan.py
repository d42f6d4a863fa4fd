"""A sampling design applied to a frame, and the textbook allocations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.config.sampling import TAKE_ALL, BySize, Sampling
from smallwood.errors import InputError
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.seeds import stream
from smallwood.survey.domains import joined
from smallwood.survey.linked import Linked
from smallwood.survey.planning.pieces import first_rows


@dataclass(frozen=True)
class Plan:
    """Strata, from each of which a simple random sample is drawn."""

    stratum: Ints
    """Each frame unit's stratum. Units over a take-all threshold are in strata of their own."""
    sample_counts: Ints
    response: Floats
    """Each frame unit's probability of responding."""
    names: np.ndarray
    """Each stratum's name."""
    columns: list[str]
    """The frame's columns that no stratum cuts across."""
    added: dict[str, np.ndarray]
    """The columns that a round needs besides those to tell the strata apart, with each stratum's value."""

    @classmethod
    def of(
        cls, codes: pd.DataFrame, numbers: pd.DataFrame, sampling: Sampling, take_none: Bools | None = None
    ) -> "Plan":
        """Allocate to the strata of the config. `codes` has their columns, and `numbers` the numeric ones."""
        certain = over_threshold(numbers, sampling)
        keys = [*(codes[column].array for column in sampling.strata), certain]
        stratum = pd.Series(certain).groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
        first = first_rows(stratum)
        labels = codes[sampling.strata].iloc[first].astype("str")
        most = np.bincount(stratum) * (1 if take_none is None else ~take_none[first])
        least = np.where(certain[first], most, np.minimum(sampling.minimum, most))
        shares: Floats | Ints = most
        if sampling.given:
            shares = _given(labels, most * ~certain[first], sampling)
        elif sampling.size:
            shares = most * numbers[sampling.size].groupby(stratum).std().fillna(0).to_numpy()
        if sampling.n is None:
            counts = np.maximum(shares, least).astype(int)
        else:
            check_size(sampling.n, least.sum(), most.sum())
            counts = allocate(sampling.n, shares, least, most)
        names = distinct(joined(labels) + np.where(certain[first], " / take-all", ""))
        added = {TAKE_ALL: np.where(certain[first], "yes", "no")} if sampling.take_all else {}
        return cls(stratum, counts, response_rates(numbers, sampling), names, sampling.strata, added)

    @property
    def frame_counts(self) -> Ints:
        """Each stratum's number of units."""
        return np.bincount(self.stratum)

    @property
    def probabilities(self) -> Floats:
        """Each frame unit's inclusion probability."""
        return (self.sample_counts / self.frame_counts)[self.stratum]

    @property
    def round_strata(self) -> list[str]:
        """The strata as a round must declare them."""
        return [*self.columns, *self.added]

    def marked(self, linked: Linked) -> Linked:
        """The linked tables with all the columns of `round_strata`."""
        for name in self.added.keys() & {*linked.codes, *linked.covariates}:
            raise InputError(f"sampling: the plan adds a column `{name}`, but that name is in use.")
        added = {name: pd.Categorical(values)[self.stratum] for name, values in self.added.items()}
        return replace(linked, codes=linked.codes.assign(**added))

    def select(self, random_numbers: Floats) -> Ints:
        """The ascending rows of the units with the lowest random numbers in their stratum."""
        return lowest(random_numbers, self.stratum, self.sample_counts)

    def draw(self, seed: int, sample: int) -> tuple[Ints, Bools]:
        """The selected rows, and which respond. Plans share their random numbers, to compare fairly."""
        rows = self.select(stream(seed, "study", "selection", sample).random(len(self.stratum)))
        responds = stream(seed, "study", "response", sample).random(len(self.stratum)) < self.response
        return rows, responds[rows]

    def facts(self) -> dict[str, float]:
        """The counts that describe the design."""
        sampled = self.sample_counts > 0
        return {
            "units": len(self.stratum),
            "n": int(self.sample_counts.sum()),
            "strata": len(self.sample_counts),
            "strata_with_two": int((self.sample_counts == 2).sum()),
            "take_all_units": int(self.sample_counts[self.sample_counts == self.frame_counts].sum()),
            "largest_weight": float(
                np.max(self.frame_counts[sampled] / self.sample_counts[sampled], initial=1)
            ),
        }


def distinct(names: Sequence[str] | np.ndarray) -> np.ndarray:
    """A round tells strata apart by name, so names that repeat are numbered."""
    unique = pd.Series(names, dtype=object)
    while (repeated := unique.duplicated()).any():
        unique[repeated] += " #" + (unique.groupby(unique).cumcount()[repeated] + 1).astype(str)
    return unique.to_numpy()


def lowest(values: Floats, group: Ints, counts: Ints) -> Ints:
    """The ascending rows of the `counts` lowest values of each group."""
    sizes = np.bincount(group, minlength=len(counts))
    return np.sort(np.lexsort((values, group))[_positions_within(sizes) < np.repeat(counts, sizes)])


def allocate(n: int, shares: Floats | Ints, least: Ints, most: Ints) -> Ints:
    """n_h = round(c * share_h) held between its bounds, with c such that they sum to n.

    This is Webster's apportionment: the k-th unit of a stratum has priority share / (k - 1/2). No
    stratum's sample shrinks as n grows. Strata of share zero fill up last, in proportion to their size.
    """
    spare = n - int(least.sum())
    room = np.minimum(most - least, spare)
    stratum = np.repeat(np.arange(len(room)), room)
    divisor = least[stratum] + _positions_within(room) + 0.5
    order = np.lexsort((-most[stratum] / divisor, -shares[stratum] / divisor))
    return least + np.bincount(stratum[order[:spare]], minlength=len(room))


def over_threshold(numbers: pd.DataFrame, sampling: Sampling) -> Bools:
    """The units that are at or above a take-all threshold."""
    certain = np.zeros(len(numbers), dtype=bool)
    for column, threshold in sampling.take_all.items():
        certain |= numbers[column].to_numpy() >= threshold
    return certain


def response_rates(numbers: pd.DataFrame, sampling: Sampling) -> Floats:
    """Each unit's probability of responding."""
    model = sampling.nonresponse
    if model is None:
        return _by_size(numbers, sampling.response)
    size = numbers[model.size]
    rank = ((size.rank() - 1) / max(size.count() - 1, 1)).fillna(0.5).to_numpy()
    return model.smallest + (model.largest - model.smallest) * rank


def unit_costs(numbers: pd.DataFrame, sampling: Sampling) -> Floats:
    """What it costs to select each unit."""
    return _by_size(numbers, sampling.cost)


def _by_size(numbers: pd.DataFrame, rule: BySize | None) -> Floats:
    if rule is None:
        return np.ones(len(numbers))
    limits, values = np.array(sorted(rule.classes.items())).T
    return values[np.searchsorted(limits[1:], numbers[rule.size].fillna(-np.inf), side="right")]


def _positions_within(counts: Ints) -> Ints:
    """0, 1, ... within each of the groups laid end to end."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def _given(labels: pd.DataFrame, available: Ints, sampling: Sampling) -> Ints:
    """The given sample size of each stratum that has units `available` for a random draw, else 0."""
    strata = list(map(tuple, labels.to_numpy()))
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
    return np.array([given.get(stratum, 0) for stratum in strata]) * (available > 0)


def check_size(n: float, least: float, units: float) -> None:
    """Refuse a sample size that the strata cannot give."""
    if n > units:
        raise InputError(f"A sample of {n:,} is larger than the {units:,.0f} units that can be selected.")
    if n < least:
        raise InputError(
            f"A sample of {n:,} is too small: the take-all units and the minimum of each stratum need "
            f"{least:,.0f}. Raise the sample size or the thresholds, or use fewer strata."
        )
