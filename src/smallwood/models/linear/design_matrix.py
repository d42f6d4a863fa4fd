"""The columns of a linear model: dense for a sample's rows, and term by term for the whole population."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import reduce

import numpy as np
import pandas as pd

from smallwood.errors import InputError
from smallwood.models.linear.formula import Factor, Formula, Term, columns_of, main_effects
from smallwood.models.linear.transformations import Transformation
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.quantiles import typical_magnitude
from smallwood.survey.data import Population
from smallwood.survey.size import Filled, filled_covariate

MAX_COLUMNS = 2_000
MAX_CELLS = 150_000_000
"""Of the sample's dense matrix: 1.2 GB."""
BLOCK = 32_768
"""Units that are predicted together: few enough to stay in the processor's cache from term to term."""

Scales = tuple[tuple[str, Transformation], ...]
"""What `scaled(x)` does to each covariate."""


@dataclass(frozen=True)
class Logged:
    """A covariate whose logs are taken as they are read, which spares a copy of it."""

    values: Floats | Filled
    stand_in: float | None
    """For the values up to zero, if there are any."""

    def __getitem__(self, rows: Ints | slice) -> Floats:
        values = self.values[rows]
        return np.log(values if self.stand_in is None else np.where(values > 0, values, self.stand_in))


Numbers = np.ndarray | Filled | Logged


@dataclass(frozen=True)
class Columns:
    """One term: the product of its numeric factors, in the column of the unit's category."""

    names: list[str]
    values: list[Numbers] = field(default_factory=list)
    level: Ints | None = None
    counts: Ints | None = None
    """The frame's units at each level."""

    def product(self, rows: Ints | slice) -> Floats | float:
        """The product of the numeric factors at these units, or 1 if there are none."""
        return reduce(np.multiply, [values[rows] for values in self.values]) if self.values else 1.0


@dataclass(frozen=True)
class DesignMatrix:
    """Each category has a column. The first category's comes last, so a fit takes it as the reference."""

    terms: list[Columns]
    n_units: int

    @property
    def names(self) -> list[str]:
        """Of the columns, in order."""
        return [name for term in self.terms for name in term.names]

    def rows(self, rows: Ints) -> Floats:
        """The dense matrix of these units."""
        width = len(self.names)
        if len(rows) * width > MAX_CELLS:
            raise _too_wide(
                f"{width:,} columns for {len(rows):,} units, over the limit of {MAX_CELLS:,} cells"
            )
        x = np.zeros((len(rows), width), order="F")
        for term, place in self._places():
            if term.level is None:
                x[:, place.start] = term.product(rows)
            else:
                x[np.arange(len(rows)), place.start + term.level[rows]] = term.product(rows)
        return x

    def predict(self, coefficients: Floats, fitted_rows: Ints | None = None) -> Floats:
        """Xb for all N units. Give the rows that b was fitted to, for the sake of `fill_unseen`."""
        if fitted_rows is not None:
            coefficients = self.fill_unseen(coefficients, fitted_rows)
        prediction = np.zeros(self.n_units)
        used = [(term, coefficients[place]) for term, place in self._places() if coefficients[place].any()]
        for start in range(0, self.n_units, BLOCK):
            rows = slice(start, start + BLOCK)
            for term, own in used:
                slope = own[0] if term.level is None else own.take(term.level[rows])
                prediction[rows] += slope * term.product(rows) if term.values else slope
        return prediction

    def predict_by_group(self, coefficients: Floats, group: Ints) -> Floats:
        """Xb for all N units, where each group has its own row of coefficients."""
        prediction = np.zeros(self.n_units)
        for term, place in self._places():
            own = coefficients[:, place]
            slope = own[:, 0].take(group) if term.level is None else own[group, term.level]
            prediction += slope * term.product(slice(None))
        return prediction

    def fill_unseen(self, coefficients: Floats, fitted_rows: Ints) -> Floats:
        """A category that the fit never saw gets the frame's average of the coefficients of the others."""
        filled = coefficients.copy()
        for term, place in self._places():
            if term.level is not None and term.counts is not None:
                seen = np.bincount(term.level[fitted_rows], minlength=len(term.names)) > 0
                if seen.any() and not seen.all():
                    own = filled[..., place]
                    own[..., ~seen] = np.average(own[..., seen], -1, term.counts[seen], keepdims=True)
        return filled

    def sums(self, weight: Floats, group: Ints, n_groups: int) -> Floats:
        """Each column's weighted sum in each group of the population, n_groups x p."""
        sums = np.zeros((n_groups, len(self.names)))
        for term, place in self._places():
            width = len(term.names)
            cell = group if term.level is None else group.astype(np.intp) * width + term.level
            totals = np.bincount(cell, weight * term.product(slice(None)), n_groups * width)
            sums[:, place] = totals.reshape(n_groups, width)
        return sums

    def _places(self) -> list[tuple[Columns, slice]]:
        ends = np.cumsum([len(term.names) for term in self.terms]).tolist()
        return [(term, slice(end - len(term.names), end)) for term, end in zip(self.terms, ends, strict=True)]


def design_matrix(
    population: Population, formula: Formula | None = None, scales: Scales = ()
) -> DesignMatrix:
    """Call it as `population.derived(design_matrix, formula)`. The default is each covariate as it stands.

    A gap in a number is filled as in the size measure. The log of a value up to zero is that of a small
    positive one. Each gets an indicator column, so that the sample corrects the guess.
    """
    formula = main_effects(list(population.covariates)) if formula is None else formula
    raw = {name: covariate(population, name) for name in columns_of(formula)}
    numeric = {name: column.to_numpy(float) for name, column in raw.items() if column.dtype != "category"}
    factors = {factor: None for term in formula for factor in term if factor.column in numeric}
    filled = {name: population.derived(filled_covariate, name) for name in numeric}
    values = {factor: _apply(factor, filled[factor.column], dict(scales)) for factor in factors}
    terms = [_term(term, values, raw) for term in formula]

    marks = {f"missing({name})": np.isnan(column) for name, column in numeric.items()}
    for factor in factors:
        if factor.function == "log":
            marks[f"not_positive({factor.column})"] = filled[factor.column][:] <= 0
    terms += [Columns([name], [mark]) for name, mark in marks.items() if mark.any() and not mark.all()]
    design = DesignMatrix(terms, len(population))
    if len(design.names) > MAX_COLUMNS:
        raise _too_wide(f"{len(design.names):,} columns, over the limit of {MAX_COLUMNS:,}")
    return design


def filled_column(population: Population, name: str) -> Floats:
    """A numeric covariate without gaps."""
    if covariate(population, name).dtype == "category":
        raise InputError(f"The covariate {name} holds categories, and a number is needed here.")
    return population.derived(filled_covariate, name)[:]


def covariate(population: Population, name: str) -> pd.Series:
    """A covariate or the size measure by name. Any other name is refused."""
    if name in population.covariates:
        return population.covariates[name]
    if name == population.size_name:
        return pd.Series(population.size)
    close = get_close_matches(name, list(population.covariates), n=1)
    remedy = f"Did you mean {close[0]}?" if close else "Add it to the target's `covariates`."
    raise InputError(f"An estimator's options name {name}, which is not a covariate of the target. {remedy}")


def _apply(factor: Factor, column: Floats | Filled, scales: dict[str, Transformation]) -> Numbers:
    if factor.function == "log":
        values = column[:]
        positive = values > 0
        return Logged(column, None if positive.all() else typical_magnitude(values[positive], 0.01))
    if factor.function == "sqrt":
        values = column[:]
        return np.copysign(np.sqrt(np.abs(values)), values)
    if factor.function == "scaled" and factor.column in scales:
        return scales[factor.column].forward(column[:])
    return column


def _term(term: Term, values: dict[Factor, Numbers], raw: dict[str, pd.Series]) -> Columns:
    numbers = [values[factor] for factor in term if factor in values]
    categories = {factor: raw[factor.column].array for factor in term if factor not in values}
    if not categories:
        return Columns([":".join(map(str, term)) or "intercept"], numbers)
    level = np.zeros(len(next(iter(categories.values()))), dtype=np.int64)
    for factor, column in categories.items():
        if factor.function not in ("", "scaled"):
            raise InputError(
                f"The formula takes {factor}, but the covariate {factor.column} holds categories."
            )
        level = pd.factorize(level * (len(column.categories) + 1) + column.codes + 1)[0]
    first_rows = np.roll(np.flatnonzero(np.diff(np.maximum.accumulate(level), prepend=-1)), -1)
    level = ((level - 1) % len(first_rows)).astype(np.int32)
    parts = [
        [
            f"{factor.column}[{'missing' if pd.isna(label) else label}]"
            for label in categories[factor][first_rows]
        ]
        if factor in categories
        else [str(factor)] * len(first_rows)
        for factor in term
    ]
    return Columns(
        [":".join(names) for names in zip(*parts, strict=True)], numbers, level, np.bincount(level)
    )


def _too_wide(cause: str) -> InputError:
    return InputError(f"The linear model would have {cause}. Use fewer or coarser categorical covariates.")
