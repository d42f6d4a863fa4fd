"""Supplied design weights: what they say of how the sample was drawn, and whether they fit the frame."""

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.design import Design
from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.calibration_terms import Term
from smallwood.survey.strata import Strata

NOTICED = 0.01
"""A smaller relative difference is put down to rounded weights."""
BEYOND_CHANCE = 4
"""In standard errors of a sum of weights under Poisson sampling, the design in which it varies most."""
GROSS = 2
"""Calibrated weights whose sum is this many times off the count belong to another frame or scale."""
SELECTIONS = (
    "`design.selection: poisson` if each was drawn on its own, or `fixed_size` if their number was set"
)


def has_fixed_size(strata: Strata, covariates: pd.DataFrame, config: Config) -> bool:
    """Whether each stratum's sample size was fixed: as the config says, or else as the weights prove."""
    if config.design.selection is not None:
        return config.design.selection == "fixed_size"
    if strata.supplied_weight is None or config.survey.replicate_weights or config.survey.calibrated_weight:
        return True
    if not _unequal(strata).any():
        return not _off_the_count(strata).any()
    return any(_is_drawn_by(strata, x.to_numpy()) for _, x in covariates.select_dtypes(float).items())


def weights_table(strata: Strata) -> pd.DataFrame:
    """Each stratum's sum of weights beside its count in the frame."""
    sums = strata.sum(strata.drawn_weight)
    table = {
        "stratum": strata.names,
        "n_population": strata.n_population,
        "sum_of_weights": sums,
        "difference": sums / strata.n_population - 1,
    }
    return pd.DataFrame(table)[~strata.take_none].reset_index(drop=True)


def check_selection(strata: Strata, fixed_size: bool, config: Config) -> list[Finding]:
    """The errors differ up to tenfold between the designs that could have given these weights."""
    if fixed_size or config.design.selection is not None:
        return []
    if (unequal := _unequal(strata)).any():
        message = f"The weights differ within strata, and the errors depend on why: {strata.listed(unequal)}."
        remedy = (
            f"If units had unequal probabilities, as in a Poisson sample, set {SELECTIONS}. "
            "If the weights are calibrated, give them as `survey.calibrated_weight`. "
            "If clusters were drawn, set `design.cluster`."
        )
        return [Finding("error", "unknown_selection", message, "survey", remedy=remedy)]
    message = "The weights don't add up to the frame's counts, so the errors are those of a Poisson sample."
    remedy = f"Say how the units were drawn: {SELECTIONS}."
    return [Finding("warning", "unknown_selection", message, "survey", remedy=remedy)]


def check_weights(strata: Strata, config: Config) -> list[Finding]:
    """The weights are used as they stand, so those that can't belong to this frame stop the round."""
    weight = strata.drawn_weight
    counts = np.where(strata.n_selected > 0, strata.n_population, 0)
    sums = strata.sum(weight)
    cluster_size = strata.within_weight / strata.primary_share
    variance = strata.sum(weight * np.maximum(strata.primary_weight - 1, 0) * cluster_size)
    # The last entry is the whole frame.
    gap = np.abs(np.append(sums - counts, sums.sum() - counts.sum()))
    limit = np.maximum(
        config.design.weight_tolerance * np.append(counts, counts.sum()),
        BEYOND_CHANCE * np.sqrt(np.append(variance, variance.sum())),
    )
    # With few, unequal weights the estimated variance of a stratum's sum is no guide.
    is_random = config.design.selection == "poisson"
    judged = np.append(~_unequal(strata) & (not is_random and strata.cluster is None), True)
    wrong = ((gap > limit) & judged).any() or (strata.primary_weight < 1 - NOTICED).any()
    differing = _off_the_count(strata)
    if not (wrong or (differing.any() and not is_random)):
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


def check_calibrated(
    strata: Strata, weight: Floats, covariates: pd.DataFrame, design: Design
) -> list[Finding]:
    """Whether supplied calibrated weights give the frame's count, and the totals that they are said to."""
    covered = 1.0 * ~strata.take_none[strata.code]
    gap = abs(weight.sum() - covered.sum())
    # The weights' own spread says nothing of clusters, so only a gross gap is beyond doubt.
    if not 1 / GROSS < weight.sum() / covered.sum() < GROSS and gap > design.weight_tolerance * covered.sum():
        message = (
            f"The calibrated weights add up to {weight.sum():,.0f} for {covered.sum():,.0f} frame units."
        )
        remedy = (
            "Check that they are not scaled, and are for this frame. If so, raise `design.weight_tolerance`."
        )
        return [Finding("error", "weights_and_frame", message, "survey", remedy=remedy)]
    frame_weight = np.bincount(strata.selected, weight, len(covered)).astype(float)
    terms = (
        [Term.of(columns, covariates) for columns in design.calibration.variables]
        if design.calibration
        else []
    )
    missed = [
        term.name
        for term in terms or [Term.of([], covariates)]
        if not np.allclose(term.sums(frame_weight), term.sums(covered), rtol=NOTICED, atol=0)
    ]
    message = f"The calibrated weights miss the frame's totals of {listing(missed)} by over {NOTICED:.0%}."
    remedy = "Errors are too small if `design.calibration` lists a variable that they were not calibrated to."
    return [Finding("warning", "weights_and_frame", message, "survey", remedy=remedy)] if missed else []


def _unequal(strata: Strata) -> Bools:
    """The strata whose sampling units differ in weight, leaving aside those that were likely to be drawn."""
    weight = strata.primary_weight
    unlikely = weight > 2
    mean = (strata.sum(weight * unlikely) / np.maximum(strata.sum(unlikely), 1))[strata.of_selected]
    return strata.sum(unlikely & (np.abs(weight - mean) > NOTICED * mean)) > 0


def _off_the_count(strata: Strata) -> Bools:
    """The sampled strata whose weights add up neither to their units nor to their clusters."""
    units = strata.sum(strata.drawn_weight) / strata.n_population
    clusters = strata.sum(strata.primary_weight * strata.primary_share) / strata.n_primary
    return (strata.n_selected > 0) & (np.minimum(np.abs(units - 1), np.abs(clusters - 1)) > NOTICED)


def _is_drawn_by(strata: Strata, size: np.ndarray) -> bool:
    """Whether the probabilities are proportional to this size, and add up to each stratum's sample size."""
    sampled = strata.drawn_weight > 1
    frame = np.bincount(strata.code, size) - strata.sum(size[strata.selected] * ~sampled)
    n = strata.sum(sampled)[strata.of_selected]
    implied = (strata.drawn_weight * size[strata.selected] * n)[sampled]
    return bool(np.allclose(implied, frame[strata.of_selected][sampled], rtol=NOTICED / 10, atol=0))
