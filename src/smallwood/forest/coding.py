"""Covariates as integer codes: ranks for numbers, numbers for categories, and 0 for a gap.

Splits fall between ranks, so a change of currency or any other increasing transformation changes no tree.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.kernels import kernel
from smallwood.numerics.sorting import dense_ranks
from smallwood.numerics.threads import for_each_column

Table = tuple[Ints, Ints, int]
"""Codes, category offsets, and the column by which the rows are sorted (or -1)."""


@dataclass(frozen=True)
class Columns:
    """The codes of some rows."""

    codes: Ints
    """Columns by rows, int32."""
    categories: Ints
    """How many codes each categorical column has, and 0 for a numeric one."""

    @classmethod
    def of(cls, columns: Iterable[pd.Series], shape: tuple[int, int]) -> "Columns":
        """Code whole columns. `shape` is their number and their length."""
        codes = np.empty(shape, np.int32)
        categories = np.zeros(shape[0], np.int64)

        def code(numbered: tuple[int, pd.Series]) -> None:
            position, column = numbered
            if isinstance(column.dtype, pd.CategoricalDtype):
                # Categories are numbered by first appearance, so that their labels decide no tie.
                numbers, levels = pd.factorize(column)
                codes[position] = numbers + 1
                categories[position] = len(levels) + 1
            else:
                codes[position] = _ranks(column.to_numpy(float))

        for_each_column(code, enumerate(columns), shape[1])
        return cls(codes, categories)

    def __len__(self) -> int:
        return self.codes.shape[1]

    @property
    def offsets(self) -> Ints:
        """Where each column's categories start in a tree's table of category ranks, and where they end."""
        return np.concatenate([[0], np.cumsum(self.categories)])

    @property
    def lead(self) -> int:
        """The numeric column with the most values, or -1. Rows sorted by it go down a tree fastest."""
        highest = np.where(self.categories == 0, self.codes.max(axis=1, initial=0), -1)
        return int(highest.argmax()) if highest.max() >= 0 else -1

    @property
    def table(self) -> Table:
        """As the kernels take them."""
        return self.codes, self.offsets, self.lead

    def take(self, rows: Ints) -> "Columns":
        """A copy of these rows."""
        return Columns(self.codes.take(rows, axis=1), self.categories)


@dataclass(frozen=True)
class Codebook:
    """Codes for rows that were not known when the forest was grown. A frame needs none: it is coded whole."""

    levels: list[pd.Index]
    """Each column's known categories, or its known numbers in ascending order."""
    categorical: Bools

    @classmethod
    def of(cls, columns: list[pd.Series], categorical: Bools) -> "Codebook":
        """Learn the values that these columns hold."""
        known = [pd.Index(np.asarray(column.dropna().unique())) for column in columns]
        return cls(
            [own if kind else own.sort_values() for own, kind in zip(known, categorical, strict=True)],
            categorical,
        )

    def code(self, columns: list[pd.Series]) -> Columns:
        """A new number takes the nearest known one's rank, and all new categories share one more code."""
        codes = np.empty((len(columns), len(columns[0])), np.int32)
        for position, (column, known) in enumerate(zip(columns, self.levels, strict=True)):
            if self.categorical[position]:
                place = known.get_indexer(column) % (len(known) + 1)
            else:
                place = _nearest(np.array(known, float), np.array(column, float))
            codes[position] = np.where(column.isna(), 0, place + 1)
        return Columns(codes, np.array([len(known) + 2 for known in self.levels]) * self.categorical)


@dataclass(frozen=True)
class DistinctRows:
    """Units to predict: each distinct row once, sorted so that a split on `lead` only cuts a range."""

    columns: Columns
    row_of_unit: Ints
    lead: int

    @classmethod
    def of(cls, columns: Columns) -> "DistinctRows":
        """This overwrites `columns`: a frame's codes are too large to be held twice."""
        levels = columns.codes.max(axis=1, initial=0).astype(np.int64) + 1
        lead = columns.lead
        key: Ints = np.zeros(len(columns), np.int64)
        keys = 1
        for column in np.roll(np.arange(len(levels)), -lead):
            if keys * int(levels[column]) >= 2**63:
                key = dense_ranks(key)
                keys = int(key.max()) + 1
                if keys == len(columns):
                    break
            key = key * levels[column] + columns.codes[column]
            keys *= int(levels[column])
        row_of_unit = dense_ranks(key)
        examples = np.empty(row_of_unit.max(initial=-1) + 1, np.intp)
        examples[row_of_unit] = np.arange(len(columns))
        packed = columns.codes.reshape(-1)[: len(levels) * len(examples)].reshape(len(levels), len(examples))
        for position, codes in enumerate(columns.codes):
            packed[position] = codes[examples]
        return cls(Columns(packed, columns.categories), row_of_unit, lead)

    @property
    def table(self) -> Table:
        """As the kernels take them."""
        return self.columns.codes, self.columns.offsets, self.lead

    def units(self, units: Ints) -> Columns:
        """A copy of these units' rows."""
        return self.columns.take(self.row_of_unit[units])


@dataclass(frozen=True)
class Presorted:
    """Units to learn from, with each column sorted once for all trees and refits."""

    columns: Columns
    keys: Ints
    """For each column, `code << 32 | unit` in ascending order."""

    @classmethod
    def of(cls, columns: Columns) -> "Presorted":
        """Sort each column."""
        return cls(columns, np.sort(columns.codes.astype(np.int64) << 32 | np.arange(len(columns)), axis=1))

    def __len__(self) -> int:
        return len(self.columns)


def _ranks(values: Floats) -> Ints:
    """1 for the least value, 2 for the next, and 0 for a gap."""
    known = ~np.isnan(values)
    ranks = np.zeros(len(values), np.int32)
    ranks[known] = dense_ranks(values[known]) + 1
    return ranks


@kernel
def _nearest(known: Floats, values: Floats) -> Ints:
    """The position of the nearest of the ascending `known` values, by binary searches that run abreast."""
    places = np.zeros(len(values), np.uint32)
    boundaries = known[:-1] / 2 + known[1:] / 2
    remaining = len(known)
    while remaining > 1:
        half = remaining >> 1
        for row in range(len(values)):
            places[row] += half * (boundaries[np.uintp(places[row] + half - 1)] < values[row])
        remaining -= half
    return places
