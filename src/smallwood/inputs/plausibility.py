"""Faults that show only once the survey lies beside the frame."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.targets import Identity
from smallwood.findings import Finding
from smallwood.inputs.linkage import examples
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.threads import for_each_column
from smallwood.survey.domains import group_codes
from smallwood.survey.linked import Linked

MIN_PAIRS = 8
MAX_PAIRS = 10_000
CLOSE_CORRELATION = 0.8
ABOUT_A_THOUSAND = (700, 1400)
MAX_Z = 4.5
"""Chance exceeds it once in 150,000 comparisons."""
CERTAIN_Z = 6
GAPS = "missing values"
MIN_EFFECTIVE_SAMPLE = 30
QUANTILES = np.linspace(0, 1, 33)[1:-1]
COMPARED_CATEGORIES = 10


class Imbalance(NamedTuple):
    """How the sample differs from its strata in one feature of a covariate."""

    what: str = ""
    z: float = 0.0
    gap: float = 0.0
    """The weighted mean difference, as a share of the feature's range."""


def unit_mismatches(linked: Linked, source: str, config: Config) -> Iterator[Finding]:
    """Targets that are typically a thousand times off a covariate that they follow closely."""
    numeric = linked.covariates.select_dtypes(float).iloc[linked.selected["unit"]].reset_index(drop=True)
    numeric = numeric.where(numeric > 0)
    for name, target in config.targets.items():
        y = linked.answers[name].where(linked.answers[name] > 0)
        candidates = numeric[[column for column in numeric if column in [*target.covariates, target.size]]]
        fit = {column: rank_correlation(x, y) for column, x in candidates.items()}
        if not fit or max(fit.values()) < CLOSE_CORRELATION:
            continue
        best = max(fit, key=fit.__getitem__)
        usual = (y / numeric[best]).median()
        if ABOUT_A_THOUSAND[0] < max(usual, 1 / usual) < ABOUT_A_THOUSAND[1]:
            message = f"It is typically {usual:.3g} times `{best}`: one of them may be in thousands."
            remedy = "The estimates are in the survey's unit."
            yield Finding("warning", "unit_error", message, source, name, remedy=remedy)


def parts_above_totals(linked: Linked, source: str, config: Config) -> Iterator[Finding]:
    """Reported parts that exceed their total, so that a blank part would have to be negative.

    A blank target is at least zero if no unit reports less, and at least the sum of its own parts.
    """
    answers = linked.answers
    least = answers.fillna({name: -np.inf if (answers[name] < 0).any() else 0.0 for name in answers})

    def least_sum(identity: Identity) -> pd.Series:
        terms = [
            factor * (least[name] if factor > 0 else answers[name].fillna(np.inf))
            for name, factor in identity.parts.items()
            if factor
        ]
        return sum(terms, pd.Series(identity.constant, answers.index))

    for identity in config.identities * len(config.identities):
        total = identity.total
        least[total] = answers[total].fillna(least_sum(identity).clip(lower=least[total]))
    for identity in config.identities:
        members = answers[identity.targets]
        excess = least_sum(identity) - answers[identity.total]
        above = members.isna().any(axis=1) & (
            excess > config.survey.identity_tolerance * members.abs().max(axis=1)
        )
        if above.any():
            units = examples(linked.ids.iloc[linked.selected["unit"][above]])
            message = f"Units whose parts exceed this total, while other parts are blank: {units}."
            remedy = (
                "Correct them in the file or under `treatments`, fill in a part that is negative, "
                "or allow for rounding with `survey.identity_tolerance`."
            )
            yield Finding(
                "error", "part_above_total", message, source, identity.total, int(above.sum()), (), remedy
            )


def rank_correlation(x: pd.Series | Floats, y: pd.Series | Floats) -> float:
    """Spearman's, or zero where there are too few pairs, or one side is constant."""
    pairs = np.column_stack([x, y])
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    pairs = pairs[:: len(pairs) // MAX_PAIRS + 1]
    if len(pairs) < MIN_PAIRS or not np.ptp(pairs, axis=0).all():
        return 0.0
    return float(np.corrcoef(pd.DataFrame(pairs).rank().to_numpy().T)[0, 1])


def sample_imbalance(linked: Linked, source: str, config: Config) -> Iterator[Finding]:
    """Covariates on which the selected units differ from their strata by more than random selection would."""
    if config.design.cluster or config.survey.calibrated_weight or config.survey.replicate_weights:
        return
    stratum = group_codes(linked.codes, linked.strata_columns(config.design.strata)).astype(np.intp)
    counts = np.bincount(stratum)
    selected = linked.selected
    columns = {name: column for name, column in linked.covariates.items() if name not in config.design.strata}

    def worst(column: pd.Series) -> Imbalance:
        found = [_imbalance(what, values, stratum, counts, selected) for what, values in _features(column)]
        # Gaps are filled, so an excess of them biases little.
        return max(
            found, key=lambda it: (it.what != GAPS and abs(it.z) > MAX_Z, abs(it.z)), default=Imbalance()
        )

    for name, it in zip(columns, for_each_column(worst, columns.values(), len(stratum)), strict=True):
        if abs(it.z) > MAX_Z:
            side = "more" if it.z > 0 else "fewer"
            message = f"The sample has {side} {it.what} than its design explains (z = {it.z:.1f})."
            remedy = "Check `design.strata` and the weights, and that the survey lists non-respondents too."
            stops = it.what != GAPS and abs(it.z) > CERTAIN_Z and it.gap > config.design.balance_tolerance
            if stops:
                remedy += f" If all is right, set `design.balance_tolerance` above {it.gap + 0.005:.2f}."
            yield Finding(
                "error" if stops else "warning", "sample_imbalance", message, source, name, remedy=remedy
            )


def _features(column: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    """Bounded functions of a covariate, whose means are near normal however skewed it is."""
    if column.hasnans:
        yield GAPS, column.isna().to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype):
        for level in column.value_counts().index[:COMPARED_CATEGORIES]:
            yield f"units of category {level!r}", (column == level).to_numpy()
    elif not (gaps := np.isnan(values := column.to_numpy())).all():
        present = values[~gaps]
        edges = np.quantile(present[:: len(present) // 20_000 + 1], QUANTILES, method="lower")
        passed = gaps * np.uint8(len(edges) // 2)
        for edge in edges:  # faster than a binary search among so few
            passed += (values > edge).view(np.uint8)
        yield "large values", passed


def _imbalance(
    what: str, values: np.ndarray, stratum: Ints, counts: Ints, selected: pd.DataFrame
) -> Imbalance:
    unit = selected["unit"].to_numpy()
    values = values.astype(float)
    means = np.bincount(stratum, values) / counts
    deviation = values[unit] - means[stratum[unit]]
    n = np.bincount(stratum[unit], minlength=len(counts))
    weight: Floats = (
        selected["design_weight"].to_numpy()
        if "design_weight" in selected
        else counts[stratum[unit]] / n[stratum[unit]]
    )
    # Relative to its stratum's mean weight, so that a few heavy strata don't make the sum far from normal.
    relative = weight * (n / counts)[stratum[unit]]
    spread = np.maximum(np.bincount(stratum, values**2) - counts * means**2, 0) / np.maximum(counts - 1, 1)
    shares = relative**2 * (1 - 1 / weight)
    variance = max(float(shares @ spread[stratum[unit]]), float(shares @ deviation**2))
    # A rare category needs enough expected units for the normal approximation.
    if variance < MIN_EFFECTIVE_SAMPLE / 4 * (np.ptp(values) / 2) ** 2 or not variance:
        return Imbalance()
    gap = abs(weight @ deviation) / weight.sum() / np.ptp(values)
    return Imbalance(what, float(relative @ deviation / np.sqrt(variance)), float(gap))
