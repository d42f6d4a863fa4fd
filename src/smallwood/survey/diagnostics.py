"""What the weighting did, as tables and findings for the report."""

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import Population, Weighted
from smallwood.survey.design import Design
from smallwood.survey.response import Response

USUAL_FACTORS = (0.3, 3.0)
SIZE_BANDS = 5


def strata_table(response: Response, units: Weighted, population: Population) -> pd.DataFrame:
    """Each stratum's counts, response rate and weights."""
    strata = response.strata
    stratum = population.stratum[units.rows]
    n_selected = np.where(strata.take_none, np.nan, strata.n_selected)
    n_inactive = strata.sum(~response.active)
    n_respondents = np.bincount(stratum, units.observed, len(strata)) - n_inactive
    max_factor = np.full(len(strata), np.nan)
    np.fmax.at(max_factor, strata.of_selected, response.weight / strata.design_weight)
    kinds = [strata.take_none, strata.sum(~strata.certain) == 0]
    table = {
        "stratum": strata.names,
        "kind": np.select(kinds, ["take_none", "take_all"], "sampled"),
        "n_population": strata.n_population,
        "n_selected": strata.n_selected,
        "n_respondents": n_respondents.astype(int),
        "n_inactive": n_inactive.astype(int),
        "n_imputed": np.bincount(stratum[units.imputed], minlength=len(strata)),
        "response_rate": (n_respondents + n_inactive) / n_selected,
        "design_weight": strata.sum(strata.design_weight) / n_selected,
        "max_factor": max_factor,
        "collapsed_with": pd.Series(strata.names[response.head], dtype="str").where(response.short),
    }
    return pd.DataFrame(table).sort_values("stratum", ignore_index=True)


def response_table(response: Response) -> pd.DataFrame:
    """Response among active selected units by fifths of size, beside what the propensity model expects."""
    size = response.size[response.strata.selected[response.active]]
    starts = np.unique(np.sort(size)[np.arange(SIZE_BANDS) * len(size) // SIZE_BANDS] if len(size) else size)
    band = np.searchsorted(starts, size, side="right") - 1
    n_selected = np.bincount(band)
    n_respondents = np.bincount(band, response.responded[response.active])
    is_modelled = response.covariates is not None and response.missing.any()
    expected = np.bincount(band, 1 / (1 + response.odds[response.active])) if is_modelled else np.nan
    table = {
        "size_band": np.arange(len(starts)) + 1,
        "size_from": starts,
        "n_selected": n_selected,
        "n_respondents": n_respondents.astype(int),
        "response_rate": n_respondents / n_selected,
        "propensity": expected / n_selected,
    }
    return pd.DataFrame(table)


def imputation_table(response: Response, units: Weighted, method: str) -> pd.DataFrame:
    """How much of the direct estimate of the overall total rests on a model, and why."""
    unit_missing = np.isin(units.rows, response.strata.selected[response.missing], kind="table")
    reasons = {
        "item_nonresponse": units.imputed & ~unit_missing,
        "take_all_nonresponse": unit_missing & ~units.collapsed,
        "collapsed_stratum": unit_missing & units.collapsed,
        "take_none": units.take_none,
    }
    values = units.weight * units.y
    rows = [
        (reason, method, chosen.sum(), values[chosen].sum(), values[chosen].sum() / (values.sum() or np.nan))
        for reason, chosen in reasons.items()
        if chosen.any()
    ]
    types = {"reason": "str", "method": "str", "n_units": int, "total": float, "share": float}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def response_findings(response: Response, imputation: pd.DataFrame, target: str) -> list[Finding]:
    """What was reweighted, imputed and collapsed."""
    findings = []
    if count := int(response.missing.sum()):
        message = (
            f"Non-respondents: {count:,} of the {len(response.active):,} selected units. The weights of "
            f"respondents make up for {response.reweighted.sum():,} of them."
        )
        findings.append(Finding("note", "nonresponse", message, target, count=count))
    for row in imputation.itertuples():
        message = f"{_REASONS[row.reason]}, estimated by the {row.method} model: {row.n_units:,}"
        message += f", with {row.share:.1%} of the total." if np.isfinite(row.share) else "."
        findings.append(Finding("note", row.reason, message, target, count=int(row.n_units)))
    if count := int(response.short.sum()):
        message = (
            "Sampled strata with fewer than two respondents, which borrow from their nearest in size: "
            f"{response.strata.listed(response.short)}."
        )
        findings.append(Finding("warning", "collapsed_strata", message, target, count=count))
    factors = (response.weight / response.strata.design_weight)[~response.missing]
    remedy = "A few respondents stand for many non-respondents there: follow these up, or use coarser strata."
    return findings + unusual_factors(factors, "non-response", target, remedy)


def calibration_findings(design: Design, target: str) -> list[Finding]:
    """A warning if `design.calibration` moved some weights far."""
    if design.calibration is None or design.calibration.distance is None:
        return []
    remedy = "Use fewer or coarser variables in `design.calibration`, or set its `bounds`."
    return unusual_factors(design.calibration.factors, "calibration", target, remedy)


def unusual_factors(factors: Floats, kind: str, target: str, remedy: str) -> list[Finding]:
    """A warning if any of these factors lies outside the usual range."""
    low, high = USUAL_FACTORS
    count = int(((factors < low * (1 - 1e-9)) | (factors > high * (1 + 1e-9))).sum())
    if count == 0:
        return []
    message = (
        f"Units with a {kind} factor outside {low:g} to {high:g}: {count:,}. "
        f"The factors run from {factors.min():.2f} to {factors.max():.2f}."
    )
    return [
        Finding("warning", f"{kind.replace('-', '')}_factors", message, target, count=count, remedy=remedy)
    ]


_REASONS = {
    "item_nonresponse": "Respondents that left this answer out",
    "take_all_nonresponse": "Non-respondents that were certain or likely to be selected",
    "collapsed_stratum": "Non-respondents in collapsed strata",
    "take_none": "Units of take-none strata",
}
