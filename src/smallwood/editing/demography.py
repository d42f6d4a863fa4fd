"""Treatments of whole units: `dead` and `merged`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.editing.treatments import Treatments
from smallwood.editing.values import survey_rows
from smallwood.findings import Finding, stop_on_errors
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.domains import group_codes
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, Linked
from smallwood.survey.size import candidates_at, size_errors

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
    stratum = group_codes(linked.design_codes, linked.strata_columns(config.design.strata))
    linked = _with_inactive(linked, dead["unit"].to_numpy())
    gone = _dead_that_leave(linked, dead["unit"].to_numpy(), stratum, treatments)
    if len(merged):
        linked = _with_mergers(linked, merged["unit"].to_numpy(), successor, stratum, config)
    return _without(linked, np.concatenate([gone, merged["unit"]]), stratum)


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


def design_weights(linked: Linked, stratum: Ints) -> Floats:
    """The supplied weights of the selected units, or else N / n of their strata."""
    if "design_weight" in linked.selected:
        return linked.selected["design_weight"].to_numpy()
    of_selected = stratum[linked.selected["unit"]]
    return np.bincount(stratum)[of_selected] / np.bincount(of_selected)[of_selected]


def _with_inactive(linked: Linked, units: Ints) -> Linked:
    dead = linked.selected["unit"].isin(units)
    selected = linked.selected.assign(status=linked.selected["status"].mask(dead, INACTIVE))
    unique = None if linked.unique is None else linked.unique.mask(dead, False, axis=0)
    return replace(linked, selected=selected, answers=linked.answers.mask(dead, 0.0, axis=0), unique=unique)


def _dead_that_leave(linked: Linked, dead: Ints, stratum: Ints, treatments: Treatments) -> Ints:
    """The dead units outside the sample. Those in it stay, and stand for the deaths that nobody knows of.

    If most deaths outside the sample are declared, that would count them twice, so then all leave.
    """
    unselected = dead[survey_rows(linked, dead) < 0]
    inactive = (linked.selected["status"] == INACTIVE).to_numpy()
    implied = (design_weights(linked, stratum)[inactive] - 1).sum()
    if not 0 < MOST_DEATHS * implied <= len(unselected):
        return unselected
    message = (
        f"It declares {len(unselected):,} dead units outside the sample, where the sample implies "
        f"{implied:,.0f}. So the list is taken as complete, and the sample's dead units leave the frame too."
    )
    treatments.findings.append(Finding("note", "treatment", message, treatments.name))
    return np.concatenate([unselected, linked.selected["unit"][inactive]])


def _with_mergers(linked: Linked, units: Ints, successor: Ints, stratum: Ints, config: Config) -> Linked:
    """A successor has the amounts of all its parts, and stands for itself: it is like no unit of its stratum.

    One that was not selected counts as a take-all non-respondent, or the design would lose what it took over.
    """
    covariates = linked.covariates.copy(deep=False)
    successors = np.unique(successor)
    for name in _amounts(linked, stratum, config):
        parts = covariates[name].iloc[np.concatenate([units, successors])]
        sums = parts.groupby(np.concatenate([successor, successors])).sum(min_count=1)
        covariates.loc[sums.index, name] = sums
    added = pd.DataFrame({"unit": successors[survey_rows(linked, successors) < 0], "status": NONRESPONDENT})
    if "design_weight" in linked.selected:
        added["design_weight"] = 1.0
    selected = pd.concat([linked.selected, added], ignore_index=True).sort_values("unit")
    selected["successor"] = selected["unit"].isin(successors)
    return replace(_with_selected(linked, selected), covariates=covariates)


def _amounts(linked: Linked, stratum: Ints, config: Config) -> list[str]:
    """The covariates that add up in a merger: those that could be a size measure, unlike an age or a rate."""
    amounts = [target.size for target in config.targets.values() if target.size]
    weight = design_weights(linked, stratum)
    for name in config.targets:
        y = linked.answers[name].to_numpy()
        known = ~np.isnan(y)
        candidates = candidates_at(linked.covariates, stratum, linked.selected["unit"].to_numpy()[known])
        errors = size_errors(candidates, y[known], weight[known])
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


def _without(linked: Linked, units: Ints, stratum: Ints) -> Linked:
    """The other selected units of a stratum take over the units that a dropped one stood for."""
    if not len(units):
        return linked
    kept = np.ones(len(linked.ids), bool)
    kept[units] = False
    selected = linked.selected.copy()
    stays = kept[selected["unit"]]
    if "design_weight" in selected:
        selected["design_weight"] = _rescaled(selected, stays, stratum, kept)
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


def _rescaled(selected: pd.DataFrame, stays: np.ndarray, stratum: Ints, kept: np.ndarray) -> Floats:
    """Supplied weights whose sum in each stratum falls in proportion to its count. Take-all units keep 1."""
    weight = selected["design_weight"].to_numpy()
    own = stratum[selected["unit"]]

    def stratum_sum(values: Floats) -> Floats:
        return np.bincount(own, values)[own]

    wanted = stratum_sum(weight) * (np.bincount(stratum, kept) / np.bincount(stratum))[own]
    others = stratum_sum((weight - 1) * stays)
    factor = np.divide(wanted - stratum_sum(stays * 1.0), others, out=np.ones(len(own)), where=others > 0)
    return 1 + (weight - 1) * np.maximum(factor, 0)
