"""What the workbook and the quality report both tell their readers."""

from typing import NamedTuple

import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.publish.release import Publication

_NAMES = {
    "total": "Total",
    "mean": "Mean per unit",
    "mean_active": "Mean per active unit",
    "quantile": "Quantile at {p:.15g}",
    "share_above": "Share of units above {threshold:,.15g}",
    "share_below": "Share of units below {threshold:,.15g}",
    "gini": "Gini coefficient",
    "ratio": "Ratio to {denominator}",
    "change": "Change on the period before",
    "change_year": "Change on the year before",
    "index": "Index",
    "annual_total": "Annual total",
    "annual_mean": "Annual mean",
    "total_benchmarked": "Benchmarked total",
    "change_benchmarked": "Benchmarked change on the period before",
    "index_benchmarked": "Benchmarked index",
}

METHOD = (
    "The figures are model-based estimates. A unit that answered the survey counts with its reported value,"
    " and every other unit of the population with a value predicted from the survey and from registers."
)
ERRORS = (
    "The root mean squared error (RMSE) is the typical distance between an estimate and the true value. The"
    " coefficient of variation (CV) is the RMSE as a share of the estimate. Lower and upper are the limits of"
    " a 95% interval. To protect respondents, the errors of some small domains are rounded up."
)
ROUNDING = "Figures are rounded, so parts may not add up to their total exactly."
NO_ERRORS = "No error measures were computed for this release, so its estimates carry no interval or grade."


class Measure(NamedTuple):
    """An indicator of a target, as readers see it."""

    name: str
    unit: str = ""
    """Empty where it isn't known, or the indicator is a pure number."""
    is_fraction: bool = False


def indicator_name(indicator: Indicator) -> str:
    """Such as "Quantile at 0.5"."""
    return _NAMES[indicator.kind].format(**indicator.model_dump())


def measures(publication: Publication) -> dict[tuple[str, str], Measure]:
    """By target and indicator, in the order of the figures."""
    known = {
        (target, it.name): Measure(
            indicator_name(it), _unit(publication, target, it), it.threshold is not None
        )
        for target, indicators in publication.indicators.items()
        for it in indicators
    }
    pairs = publication.figures[["target", "indicator"]].drop_duplicates().itertuples(index=False, name=None)
    return {
        (target, name): known.get((target, name)) or _over_time(name, publication.units.get(target, ""))
        for target, name in pairs
    }


def _over_time(indicator: str, unit: str) -> Measure:
    is_change = indicator.startswith("change")
    return Measure(_NAMES[indicator], "" if is_change or indicator.startswith("index") else unit, is_change)


def _unit(publication: Publication, target: str, indicator: Indicator) -> str:
    unit = publication.units.get(target, "")
    if indicator.denominator is not None:
        per = publication.units.get(indicator.denominator, "")
        return f"{unit} per {per}" if unit and per and unit != per else ""
    return "" if indicator.kind == "gini" or indicator.threshold is not None else unit


def domain_name(variables: list[str]) -> str:
    """Such as "by industry and region"."""
    return f"by {' and '.join(variables)}" if variables else "whole population"


def table_name(publication: Publication, breakdown: str) -> str:
    """Such as "by industry and region", with the level of a classification in brackets."""
    name = domain_name(list(map(publication.title_of, publication.breakdowns.get(breakdown, []))))
    level = breakdown.partition(":")[2] if len(publication.code_lists) else ""
    return f"{name} ({level})" if level else name


def grades(publication: Publication) -> dict[str, str]:
    """What each grade means."""
    limits = publication.reliability
    caution = f"{100 * limits.caution:g}%"
    unreliable = f"{100 * limits.unreliable:g}%"
    return {
        "A": f"Reliable: the CV is at most {caution}.",
        "B": f"Use with caution: the CV is above {caution} and at most {unreliable}, or most of the"
        " figure is predicted for units that the survey leaves out by design.",
        "C": f"Unreliable{' and withheld' if limits.withhold else ''}: the CV is above {unreliable}.",
    }


def significance(figures: pd.DataFrame) -> pd.Series:
    """For each change with an interval, whether that leaves out zero. The published limits decide."""
    is_tested = figures["indicator"].astype("str").str.startswith("change") & figures["lower"].notna()
    return (
        ((figures["lower"] > 0) | (figures["upper"] < 0)).map({True: "yes", False: "no"}).where(is_tested, "")
    )


def error_note(publication: Publication) -> str:
    """What the error measures mean, or that there are none."""
    return ERRORS if is_graded(publication) else NO_ERRORS


def is_graded(publication: Publication) -> bool:
    """Whether any figure has a grade, and so an error measure."""
    return bool((publication.figures["grade"] != "").any())
