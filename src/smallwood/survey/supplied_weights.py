"""Supplied design weights, checked against the frame's counts."""

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.survey.strata import Strata

NOTICED = 0.01
"""A smaller relative difference is put down to rounded weights."""
BEYOND_CHANCE = 4
"""In standard errors of a sum of weights under Poisson sampling, the design in which it varies most."""


def weights_table(strata: Strata) -> pd.DataFrame:
    sums = strata.sum(strata.design_weight)
    table = {
        "stratum": strata.names,
        "n_population": strata.n_population,
        "sum_of_weights": sums,
        "difference": sums / strata.n_population - 1,
    }
    return pd.DataFrame(table)[~strata.take_none].reset_index(drop=True)


def check_weights(strata: Strata, tolerance: float) -> list[Finding]:
    """The weights are used as they stand, so those that can't belong to this frame stop the round."""
    weight = strata.design_weight
    counts = np.where(strata.n_selected > 0, strata.n_population, 0)
    sums, variance = strata.sum(weight), strata.sum(weight * (weight - 1))
    # The last entry is the whole frame.
    gap = np.abs(np.append(sums - counts, sums.sum() - counts.sum()))
    limit = np.maximum(
        tolerance * np.append(counts, counts.sum()),
        BEYOND_CHANCE * np.sqrt(np.append(variance, variance.sum())),
    )
    # With few, unequal weights the estimated variance of a stratum's sum is no guide.
    judged = np.append(strata.sum(np.abs(strata.relative_weight - 1) > NOTICED) == 0, True)
    wrong = ((gap > limit) & judged).any()
    differing = gap[:-1] > NOTICED * counts
    if not (wrong or differing.any()):
        return []
    message = (
        f"The design weights add up to {sums.sum():,.0f} for {counts.sum():,} frame units. Strata in which "
        f"they differ from the frame's count by over {NOTICED:.0%}: {strata.listed(differing)}."
    )
    remedy = (
        "Check that they are design weights, not yet adjusted for non-response, and that the sample was "
        "drawn from this frame. "
    ) + ("If both hold, raise `design.weight_tolerance`." if wrong else "They are used as they stand.")
    count = int(differing.sum())
    return [
        Finding(
            "error" if wrong else "warning", "weights_and_frame", message, "survey", "", count, (), remedy
        )
    ]
