"""The frame summed into pieces: sets of units that are in the same domains and about equally large.

Each stratum that is tried is a union of pieces, so the search never goes back to the units.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.domains import Domains
from smallwood.survey.planning.anticipated import Anticipation
from smallwood.survey.planning.error_model import ErrorModel

STEPS_PER_DOUBLING = 5
"""Units of one piece differ by at most 15%, which is far finer than any stratum."""


@dataclass(frozen=True)
class Expected:
    """One target's means and variances, for units or summed over pieces."""

    mean: Floats
    variance: Floats
    model: ErrorModel


def crossed(*codes: np.ndarray) -> Ints:
    """Number the combinations of these whole numbers by first appearance."""
    combined = np.zeros(len(codes[0]), np.int64)
    for code in codes:
        code = code.astype(np.int64) - int(code.min())
        combined = pd.factorize(combined * (code.max() + 1) + code)[0]
    return combined


def first_rows(code: Ints) -> Ints:
    """The first member of each of the groups that `crossed` numbered."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(code), prepend=-1))


def _steps(values: Floats) -> Ints:
    return np.floor(STEPS_PER_DOUBLING * np.log2(values / values.max()) + 1e-6).astype(int)


@dataclass(frozen=True)
class Pieces:
    """Each array but `of_unit` has an entry for each piece."""

    of_unit: Ints
    first: Ints
    """One of its units."""
    units: Floats
    cost: Floats
    """Summed over its units, as `response` is."""
    response: Floats
    domains: list[Ints]
    """Its domain in each breakdown, the overall one first."""
    targets: list[Expected]
    squares: list[Floats]
    """Each target's sum of squared means."""

    @classmethod
    def of(
        cls,
        targets: Mapping[str, Expected],
        domains: Domains,
        kept_apart: Sequence[np.ndarray],
        cost: Floats,
        response: Floats,
    ) -> "Pieces":
        """Units that differ in any of the codes of `kept_apart` share no piece."""
        risk = sum(target.variance / target.mean.sum() ** 2 for target in targets.values())
        codes = [breakdown.code for breakdown in domains.breakdowns]
        piece = crossed(*codes, *kept_apart, _steps(np.sqrt(risk)), _steps(cost), _steps(response))
        first = first_rows(piece)

        def summed(values: Floats) -> Floats:
            return np.bincount(piece, values).astype(float)

        return cls(
            of_unit=piece,
            first=first,
            units=np.bincount(piece).astype(float),
            cost=summed(cost),
            response=summed(response),
            domains=[code[first] for code in codes],
            targets=[
                Expected(summed(each.mean), summed(each.variance), each.model) for each in targets.values()
            ],
            squares=[summed(each.mean**2) for each in targets.values()],
        )

    def by_domain(self, share: Floats | float) -> Floats:
        """The number of units in each domain, when each piece counts with this share of its units."""
        return np.concatenate([np.bincount(code, share * self.units) for code in self.domains]).astype(float)

    def anticipation(self, stratum: Ints, estimator: str, unexplained: float = 0.0) -> Anticipation:
        """The errors under these strata. Figures run through the domains for each target in turn.

        `direct` has the variance of the means within a stratum on top of the residuals', and `greg` that of
        the domain effects. `unexplained` adds that share of each squared mean, for strata yet to be formed.
        """
        units = np.bincount(stratum, self.units)
        offsets = np.cumsum([0, *(code.max() + 1 for code in self.domains)])
        cell = np.concatenate([code + offset for code, offset in zip(self.domains, offsets, strict=False)])
        column = np.tile(stratum, len(self.domains))
        places = (cell.astype(np.int32), column.astype(np.int32))

        def summed(values: Floats) -> sparse.csr_array:
            return sparse.csr_array((np.tile(values, len(self.domains)), places), (offsets[-1], len(units)))

        counts = self.by_domain(1.0)
        # The overall total of `final` is benchmarked, so it has a design variance.
        by_model = (np.arange(len(counts)) > 0) & (estimator == "final")
        noises = []
        effects = []
        for target, squares in zip(self.targets, self.squares, strict=True):
            means = summed(target.mean)
            per_total = sparse.diags_array(1 / means.sum(axis=1))
            noise = sparse.diags_array(target.model.tail_factors(counts, by_model)) @ summed(target.variance)
            if estimator == "final":
                effects.append(target.model.effect_sd * per_total @ means)
            else:
                between = summed(squares) - means.power(2) @ sparse.diags_array(1 / units)
                between = between.maximum(0) @ sparse.diags_array(units / np.maximum(units - 1, 1))
                share = 1 if estimator == "direct" else min(target.model.effect_sd**2, 1)
                noise = noise + share * (between + summed(unexplained * squares))
            noises.append(per_total**2 @ noise)
        noise = sparse.vstack(noises, format="csr")
        response = np.bincount(stratum, self.response) / units
        if not effects:
            return Anticipation(noise, response)
        overall = np.repeat(np.arange(len(effects)) * len(counts), len(counts))
        return Anticipation(noise, response, sparse.vstack(effects, format="csr"), overall)
