"""The domains of all breakdowns, numbered in one sequence of cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints

OVERALL = "overall"
PART = "::"
"""Among a round's codes, `nace::section` is one of the levels and aggregates that `nace` stands for."""


def group_codes(codes: pd.DataFrame, columns: list[str]) -> Ints:
    """Number the combinations of `columns` by first appearance, so that relabelling changes no draw."""
    combined = np.zeros(len(codes), dtype=np.int64)
    for column in columns:
        values = codes[column].array
        combined = pd.factorize(combined * len(values.categories) + values.codes)[0]
    return combined.astype(np.int32)


def partitions(codes: pd.DataFrame, breakdowns: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The columns of each breakdown, of which one by a classification becomes several: `by_nace:section`."""
    expanded = {}
    for name, variables in breakdowns.items():
        parts = [
            [column for column in codes if column.startswith(each + PART)] or [each] for each in variables
        ]
        for columns in product(*parts):
            suffixes = [column.partition(PART)[2] for column in columns if column not in variables]
            expanded[":".join([name, *suffixes])] = list(columns)
    return expanded


def nests_in(fine: Ints, coarse: Ints) -> bool:
    """Whether each group of `fine` lies within one group of `coarse`."""
    coarse_of = np.zeros(fine.max() + 1, coarse.dtype)
    coarse_of[fine] = coarse
    return np.array_equal(coarse_of[fine], coarse)


def group_labels(codes: pd.DataFrame, columns: list[str], group: Ints) -> pd.DataFrame:
    """The text of `columns` for each group that `group_codes` numbered."""
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))
    return codes[columns].iloc[first_rows].astype("str").reset_index(drop=True)


def joined(labels: pd.DataFrame, whole: str = OVERALL) -> np.ndarray:
    """Each row's codes as one text, which is `whole` where there are none."""
    return np.array([" / ".join(codes) or whole for codes in labels.to_numpy(object)], dtype=object)


def matching_rows(labels: pd.DataFrame, among: pd.DataFrame) -> Ints:
    """For each row of codes, the first row of `among` with the same codes and gaps, or -1."""
    both = pd.concat([among, labels], ignore_index=True).astype("str").assign(**{"": ""})
    group = both.groupby(list(both.columns), sort=False, dropna=False).ngroup().to_numpy()
    first = np.unique(group, return_index=True)[1][group[len(among) :]]
    return np.where(first < len(among), first, -1)


@dataclass(frozen=True)
class Breakdown:
    """A partition of the population into domains."""

    name: str
    code: Ints
    """Each population unit's domain."""
    labels: pd.DataFrame
    """One row for each domain, one text column for each variable."""

    def __len__(self) -> int:
        return len(self.labels)

    def sum(self, values: Floats | None = None, rows: Ints | None = None) -> Floats:
        """Domain sums of `values` (counts without), which belong to `rows` or else to all units."""
        code = self.code if rows is None else self.code[rows]
        return np.bincount(code, values, len(self)).astype(float)


@dataclass(frozen=True)
class Domains:
    """A cell is a position in the breakdowns' domains laid end to end. Cell 0 is the whole population."""

    breakdowns: list[Breakdown]

    @classmethod
    def of(cls, codes: pd.DataFrame, breakdowns: Mapping[str, list[str]]) -> "Domains":
        """The whole population, and then each of these breakdowns."""

        def breakdown(name: str, columns: list[str]) -> Breakdown:
            code = group_codes(codes, columns)
            labels = group_labels(codes, columns, code)
            return Breakdown(name, code, labels.rename(columns=lambda column: column.partition(PART)[0]))

        expanded = partitions(codes, {OVERALL: [], **breakdowns})
        return cls([breakdown(name, columns) for name, columns in expanded.items()])

    def __len__(self) -> int:
        return sum(map(len, self.breakdowns))

    def sum(self, values: Floats | None = None, rows: Ints | None = None) -> Floats:
        """Each cell's sum of `values` (its count without), which belong to `rows` or else to all units."""
        return np.concatenate([breakdown.sum(values, rows) for breakdown in self.breakdowns])

    def cells(self, rows: Ints) -> Ints:
        """Breakdowns by units: the cells in which these units lie."""
        starts = np.cumsum([0, *map(len, self.breakdowns)])
        return np.array([part.code[rows] for part in self.breakdowns]) + starts[:-1, None]

    def split(self, cells: np.ndarray) -> list[np.ndarray]:
        """Each breakdown's part of a value for each cell."""
        return np.split(cells, np.cumsum(list(map(len, self.breakdowns)))[:-1])

    def repeat(self, values: Sequence[float] | Floats) -> np.ndarray:
        """Each cell's entry of a value for each breakdown."""
        return np.repeat(values, list(map(len, self.breakdowns)))

    @cached_property
    def counts(self) -> Floats:
        """Each cell's units in the frame."""
        return self.sum()

    @cached_property
    def labels(self) -> pd.DataFrame:
        """One row for each cell: `breakdown` and the variables, null where a breakdown doesn't use one."""
        tables = [breakdown.labels.assign(breakdown=breakdown.name) for breakdown in self.breakdowns]
        return pd.concat(tables, ignore_index=True)
