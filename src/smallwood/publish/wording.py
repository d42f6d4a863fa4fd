"""What the workbook and the quality report both tell their readers."""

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
NO_ERRORS = "No error measures were computed for this release, so its estimates carry no interval or grade."


def indicator_name(indicator: Indicator) -> str:
    return _NAMES[indicator.kind].format(**indicator.model_dump())


def unit_of(publication: Publication, target: str, indicator: Indicator) -> str:
    """Empty where it isn't known, or the indicator is a pure number."""
    unit = publication.units.get(target, "")
    if indicator.denominator is not None:
        per = publication.units.get(indicator.denominator, "")
        return f"{unit} per {per}" if unit and per and unit != per else ""
    return "" if indicator.kind == "gini" or indicator.threshold is not None else unit


def domain_name(variables: list[str]) -> str:
    return f"by {' and '.join(variables)}" if variables else "whole population"


def grades(publication: Publication) -> dict[str, str]:
    limits = publication.reliability
    caution, unreliable = f"{100 * limits.caution:g}%", f"{100 * limits.unreliable:g}%"
    return {
        "A": f"Reliable: the CV is at most {caution}.",
        "B": f"Use with caution: the CV is above {caution} and at most {unreliable}, or most of the"
        " figure is predicted for units that the survey leaves out by design.",
        "C": f"Unreliable{' and withheld' if limits.withhold else ''}: the CV is above {unreliable}.",
    }


def error_note(publication: Publication) -> str:
    return ERRORS if is_graded(publication) else NO_ERRORS


def is_graded(publication: Publication) -> bool:
    return bool((publication.figures["grade"] != "").any())
