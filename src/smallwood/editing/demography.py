"""Treatments of whole units: `dead` and `merged`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.editing.treatments import Treatments
from smallwood.editing.values import survey_rows
from smallwood.findings import Finding, stop_on_errors
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.linked import CALIBRATED_WEIGHT, INACTIVE, NONRESPONDENT, REPLICATE, Linked
from smallwood.survey.size import candidates_at, size_errors
from smallwood.survey.strata import Strata

PROPORTIONAL = 0.9
"""As a ratio predictor, an amount has less than this share of the error of a constant."""
MOST_DEATHS = 0.5
"""A list with this share of the deaths that the sample implies is nearer to complete than to empty."""


def with_deaths_and_mergers(linked: Linked, treatments: Treatments, config: Config) -> Linked:
    """Units that leave the population are dropped, so that no estimator predicts or counts them."""
    rows = treatments.having("dead", "merged").drop_duplicates(["unit", "into_unit"])
    if rows.empty:
        return linked
    treatments.refuse(rows[rows.duplicated("unit", keep=False)], "give one unit different fates", "Keep one.")
    dead = rows[rows["action"] == "dead"]
    merged = rows[rows["action"] == "merged"].drop_duplicates("unit")
    successor = _successors(merged, dead, treatments)
    stop_on_errors(treatments.findings)

    answered = np.append((linked.answers.abs() > 0).any(axis=1), False)[survey_rows(linked, rows["unit"])]
    remedy = "If the unit reports for itself again, end the row with `until`."
    treatments.warn(rows[answered], "set aside an answer, as the unit is dead or merged", remedy)
    strata = Strata.of(linked, config.design)
    linked = _with_inactive(linked, dead["unit"].to_numpy())
    gone = _dead_that_leave(linked, dead["unit"].to_numpy(), strata, treatments)
    if len(merged):
        linked = _with_mergers(linked, merged["unit"].to_numpy(), successor, strata, config)
    return _without(linked, np.concatenate([gone, merged["unit"]]), config)


def _successors(merged: pd.DataFrame, dead: pd.DataFrame, treatments: Treatments) -> Ints:
    """The unit that reports for each in the end, through any chain of mergers."""
    successor = merged["into_unit"].set_axis(merged["unit"])
    # Each pass doubles the length of the chains that have been followed.
    for _ in range(len(merged).bit_length()):
        successor = successor.map(successor).fillna(successor).astype(int)
    treatments.refuse(merged[successor.isin(merged["unit"]).to_numpy()], "lead into a circle of mergers")
    treatments.refuse(
        merged[successor.isin(dead["unit"]).to_numpy()], "merge into a dead unit", "Use `dead`."
    )
    return successor.to_numpy()


def _with_inactive(linked: Linked, units: Ints) -> Linked:
    dead = linked.selected["unit"].isin(units)
    selected = linked.selected.assign(status=linked.selected["status"].mask(dead, INACTIVE))
    unique = None if linked.unique is None else linked.unique.mask(dead, False, axis=0)
    return replace(linked, selected=selected, answers=linked.answers.mask(dead, 0.0, axis=0), unique=unique)


def _dead_that_leave(linked: Linked, dead: Ints, strata: Strata, treatments: Treatments) -> Ints:
    """The dead units outside the sample. Those in it stay, and stand for the deaths that nobody knows of.

    If most deaths outside the sample are declared, that would count them twice, so then all leave.
    """
    unselected = dead[survey_rows(linked, dead) < 0]
    inactive = (linked.selected["status"] == INACTIVE).to_numpy()
    implied = (strata.design_weight[inactive] - 1).sum()
    if not 0 < MOST_DEATHS * implied <= len(unselected):
        return unselected
    message = (
        f"It declares {len(unselected):,} dead units outside the sample, where the sample implies "
        f"{implied:,.0f}. So the list is taken as complete, and the sample's dead units leave the frame too."
    )
    treatments.findings.append(Finding("note", "treatment", message, treatments.name))
    return np.concatenate([unselected, linked.selected["unit"][inactive]])


def _with_mergers(linked: Linked, units: Ints, successor: Ints, strata: Strata, config: Config) -> Linked:
    """A successor has the amounts of all its parts, and stands for itself: it is like no unit of its stratum.

    One that was not selected counts as a take-all non-respondent, or the design would lose what it took over.
    """
    covariates = linked.covariates.copy(deep=False)
    successors = np.unique(successor)
    for name in _amounts(linked, strata, config):
        parts = covariates[name].iloc[np.concatenate([units, successors])]
        sums = parts.groupby(np.concatenate([successor, successors])).sum(min_count=1)
        covariates.loc[sums.index, name] = sums
    unselected = successors[
        (survey_rows(linked, successors) < 0) & ~strata.take_none[strata.code[successors]]
    ]
    weights = dict.fromkeys(linked.selected.select_dtypes(float), 1.0)
    added = pd.DataFrame({"unit": unselected, "status": NONRESPONDENT, **weights})
    selected = pd.concat([linked.selected, added], ignore_index=True).sort_values("unit")
    selected["successor"] = selected["unit"].isin(successors)
    return replace(_with_selected(linked, selected), covariates=covariates)


def _amounts(linked: Linked, strata: Strata, config: Config) -> list[str]:
    """The covariates that add up in a merger: those that could be a size measure, unlike an age or a rate."""
    amounts = [target.size for target in config.targets.values() if target.size]
    for name in config.targets:
        y = linked.answers[name].to_numpy()
        known = ~np.isnan(y)
        candidates = candidates_at(linked.covariates, strata.code, strata.selected[known])
        errors = size_errors(candidates, y[known], strata.design_weight[known])
        amounts += [column for column, error in errors.items() if error < PROPORTIONAL]
    return list(dict.fromkeys(amounts))


def _with_selected(linked: Linked, selected: pd.DataFrame) -> Linked:
    """`selected` has the old rows' labels, and new labels for units without answers."""
    rows = selected.index
    unique = None if linked.unique is None else linked.unique.reindex(rows, fill_value=False)
    return replace(
        linked,
        selected=selected.reset_index(drop=True),
        answers=linked.answers.reindex(rows).reset_index(drop=True),
        unique=None if unique is None else unique.reset_index(drop=True),
    )


def _without(linked: Linked, units: Ints, config: Config) -> Linked:
    """The other selected units of a stratum take over the units that a dropped one stood for."""
    if not len(units):
        return linked
    kept = np.ones(len(linked.ids), bool)
    kept[units] = False
    selected = linked.selected.copy()
    stays = kept[selected["unit"]]
    strata = Strata.of(linked, config.design)
    growth: Floats = np.ones(len(selected))
    for name in [name for name in ("design_weight", CALIBRATED_WEIGHT) if name in selected]:
        growth = _growth(selected[name].fillna(0).to_numpy(), stays, strata, kept)
        selected[name] *= growth
    # Replicates repeat the last of these weights.
    for name in selected.filter(like=REPLICATE):
        selected[name] *= growth
    selected["unit"] = (np.cumsum(kept) - 1)[selected["unit"]]

    def rest(table: pd.DataFrame) -> pd.DataFrame:
        return table[kept].reset_index(drop=True)

    return replace(
        _with_selected(linked, selected[stays]),
        ids=rest(linked.ids),
        codes=rest(linked.codes),
        covariates=rest(linked.covariates),
        sampling_codes=None if linked.sampling_codes is None else rest(linked.sampling_codes),
    )


def _growth(weight: Floats, stays: Bools, strata: Strata, kept: Bools) -> Floats:
    """Factors by which a stratum's sum of weights falls in proportion to its count. Take-all units keep 1."""
    stays = stays & (weight > 0)
    wanted = strata.sum(weight) * np.bincount(strata.code, kept) / strata.n_population
    others = strata.sum((weight - 1) * stays)
    factor = divide(wanted - strata.sum(stays), others, 1, where=others > 0)
    grown = 1 + (weight - 1) * np.maximum(factor, 0)[strata.of_selected]
    return divide(grown, weight, 1, where=stays)
