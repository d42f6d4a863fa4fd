"""Affine identities between targets, as linear algebra."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.config.targets import Identity
from smallwood.numerics.arrays import Bools, Floats

ROUNDING = 1e-12
CHUNK = 100_000


def tied_groups(names: Sequence[str], identities: Sequence[Identity]) -> list[list[str]]:
    """The targets, grouped so that those tied by identities are together. Each group starts with a total."""
    group_of = {name: {name} for name in names}
    for identity in identities:
        if identity.total in group_of:
            merged = set().union(*(group_of[name] for name in identity.targets))
            group_of.update(dict.fromkeys(merged, merged))
    totals = {identity.total for identity in identities}
    parts = {name for identity in identities for name in identity.parts}
    groups = [sorted(group, key=lambda n: (n not in totals, n in parts, n)) for group in group_of.values()]
    return [list(group) for group in dict.fromkeys(map(tuple, groups))]


def with_deductions(answers: pd.DataFrame, identities: Sequence[Identity]) -> pd.DataFrame:
    """A unit that left out just one member of an identity has in effect reported it."""
    answers = answers.copy()
    for identity in [*identities] * len(identities):
        coefficients = pd.Series({identity.total: -1.0, **identity.parts})
        members = answers[identity.targets]
        rest = identity.constant + (members * coefficients).sum(axis=1)
        rest = rest.where(rest.abs() > ROUNDING * members.abs().sum(axis=1), 0)
        alone = members.isna().sum(axis=1) == 1
        for name, coefficient in coefficients[coefficients != 0].items():
            answers.loc[alone & members[name].isna(), name] = -rest / coefficient + 0
    return answers


@dataclass(frozen=True)
class Identities:
    """matrix @ y = constant, where y holds a unit's values of some targets."""

    matrix: Floats
    constant: Floats
    is_total: Bools
    """The targets that stand on a left-hand side."""

    @classmethod
    def of(cls, names: Sequence[str], identities: Sequence[Identity]) -> "Identities":
        """Those whose totals are among these targets, with a column for each target."""
        own = [identity for identity in identities if identity.total in names]
        rows = [[(name == each.total) - each.parts.get(name, 0.0) for name in names] for each in own]
        is_total = np.array([any(each.total == name for each in own) for name in names])
        constant = np.array([each.constant for each in own])
        return cls(np.reshape(rows, (len(own), len(names))), constant, is_total)

    @property
    def origin(self) -> Floats:
        """The smallest values that keep the identities: zeros, unless one has a constant."""
        width = len(self.is_total)
        return self.reconcile(np.zeros((1, width)), np.ones(width))[0]

    def reconcile(self, values: Floats, spread: Floats) -> Floats:
        """Move each row of values, each in proportion to its spread, until the identities hold.

        A value of spread zero stays. `spread` is one row for all, or one for each.
        """
        if len(self.matrix) == 0:
            return values
        result = np.array(values, dtype=float)
        for start in range(0, len(result), CHUNK):
            rows = result[start : start + CHUNK]
            root = np.sqrt(spread if spread.ndim == 1 else spread[start : start + CHUNK])
            gain = root[..., :, None] * np.linalg.pinv(self.matrix * root[..., None, :], rcond=1e-10)
            # The second pass removes what rounding left of the first.
            for _ in range(2):
                rows += np.einsum("...ti,...i->...t", gain, self.constant - rows @ self.matrix.T)
        return result
