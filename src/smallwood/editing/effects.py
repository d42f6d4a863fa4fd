"""What suspect values do to the published totals, and which of them matter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.config.editing import Editing
from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.domains import Breakdown, Domains

FEW_DOMAINS = 100
"""Up to this many, as with NACE's 88 divisions, any doubtful value counts. Real change would swamp the
small domains of a finer breakdown, so there the severity needed grows. At ten times as many it is 1."""
LEAST_CREDIT = 0.75
"""The share of its effect that counts for a value at the limit of doubt, which is most often real."""
SHORTFALL = 1.4
"""The effect of a value that is too small rests on its expectation, which may well be this much too low."""
PASSES = 3
"""A large error hides a smaller one in its domain until it is set aside."""


@dataclass(frozen=True)
class Level:
    """A rough figure for each of the N units, which gross errors leave untouched."""

    magnitude: Floats
    observed: Bools
    relative_sd: float
    """Of a unit's value about its prediction."""

    def tolerances(self, breakdown: Breakdown, settings: Editing) -> Floats:
        """Each domain's margin of error as a share of its total, within the settings' limits.

        With m the magnitudes of its unobserved units and n its respondents, the margin is
        2 s sqrt(sum m^2 + (sum m)^2 / (n + 1)): the units' own noise, and that of the domain's ratio.
        """
        unobserved = self.magnitude * ~self.observed
        respondents = breakdown.sum(rows=np.flatnonzero(self.observed))
        variance = breakdown.sum(unobserved**2) + breakdown.sum(unobserved) ** 2 / (respondents + 1)
        margin = 2 * self.relative_sd * np.sqrt(variance) / np.maximum(breakdown.sum(self.magnitude), 1e-300)
        return np.clip(margin, settings.least_effect, settings.most_effect)


def influential(suspects: pd.DataFrame, level: Level, domains: Domains, settings: Editing) -> pd.DataFrame:
    """The suspects that matter, with the `effect` on the `cell` in which each matters most.

    A suspect has its `unit`, its `severity`, the `amount` by which it moves a total, and the `excess` that it
    adds to `level`. A doubtful value matters if its effect is over the tolerance. Gross values matter, from
    the largest down, until those that are left add up to under it in each direction.
    """
    best = suspects.assign(effect=0.0, cell=0, score=0.0)
    severity = suspects["severity"].to_numpy()
    credit = np.interp(severity, [0, 1], [LEAST_CREDIT, 1])
    credit[suspects["value"].abs() < suspects["expected"].abs()] *= SHORTFALL
    start = 0
    for breakdown in domains.breakdowns:
        domain = breakdown.code[suspects["unit"]]
        tolerance = level.tolerances(breakdown, settings)[domain]
        needed = np.clip(np.log10(len(breakdown) / FEW_DOMAINS), 0, 1)
        total = breakdown.sum(level.magnitude)[domain]
        excess = suspects["excess"].to_numpy()
        matters = np.zeros(len(suspects), bool)
        for _ in range(PASSES):
            others = np.bincount(domain, excess * matters)[domain] - excess * matters
            base = np.maximum(total - excess - others, np.abs(total - excess) * 1e-6 + 1e-300)
            effect = suspects["amount"].to_numpy() / base
            score = np.abs(effect) / tolerance
            matters = (score * credit > 1) & (severity >= needed)
            matters |= _beyond_the_rest(score * suspects["gross"].to_numpy(), 2 * domain + (effect > 0))
        better = matters & (score > best["score"].to_numpy())
        best.loc[better, ["effect", "score"]] = np.column_stack([effect, score])[better]
        best.loc[better, "cell"] = start + domain[better]
        start += len(breakdown)
    return best[best["score"] > 0]


def _beyond_the_rest(score: Floats, domain: np.ndarray) -> Bools:
    ascending = pd.Series(score).sort_values(kind="stable")
    return (ascending.groupby(domain[ascending.index]).cumsum().sort_index() > 1).to_numpy()
