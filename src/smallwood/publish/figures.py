"""The table of published figures: their grades, and which of them are left out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.indicators import Indicator
from smallwood.config.publish import Reliability
from smallwood.errors import InputError
from smallwood.numerics.arrays import Bools
from smallwood.publish.contributors import FINAL
from smallwood.publish.disclosure.measures import RESPONDENTS, SHARES, Measure
from smallwood.publish.release import CONFIDENTIAL, MISSING, NUMBERS, PUBLISHED, WITHHELD
from smallwood.survey.domains import Domains

Figures = dict[tuple[str, Indicator], pd.DataFrame]
"""By target and indicator: one row for each cell, with the `NUMBERS`, `grade`, `status` and `coarse`."""


def final_figures(estimates: pd.DataFrame, domains: Domains, config: Config) -> Figures:
    """The `final` estimates in the order of the cells, graded but not yet protected."""
    final = estimates[estimates["estimator"] == FINAL]
    if final.empty:
        raise InputError(f"Only the estimator `{FINAL}` is published. Add it to `estimators`.")
    figures = {}
    groups = final.groupby(["target", "indicator"])
    for target, settings in config.targets.items():
        for indicator in settings.indicators:
            table = by_cell(groups.get_group((target, indicator.name)), domains, config)
            figures[target, indicator] = graded(table, config.publish.reliability)
    return figures


def by_cell(rows: pd.DataFrame, domains: Domains, config: Config) -> pd.DataFrame:
    """The `NUMBERS` of one indicator's rows of the estimates, in the order of the cells."""
    keys = dict.fromkeys(["breakdown", *config.breakdown_variables()], "str")
    labels = domains.labels[list(keys)].astype(keys)
    return labels.merge(rows.astype(keys), on=list(keys), how="left", validate="one_to_one")[NUMBERS].astype(
        float
    )


def graded(table: pd.DataFrame, reliability: Reliability, coarse: Bools | bool = False) -> pd.DataFrame:
    """The numbers with the grade of their CV and the status that follows. `coarse` marks raised errors."""
    # An exact zero has no CV but is reliable; a zero with an error is not.
    cv = table["cv"].fillna(table["rmse"].where(table["rmse"].isna() | (table["rmse"] == 0), np.inf))
    limits = [-np.inf, reliability.caution, reliability.unreliable]
    grade = pd.Series(np.select([cv > limit for limit in limits[::-1]], ["C", "B", "A"], ""))
    missing = ~np.isfinite(table["estimate"])
    withheld = (grade == "C") & reliability.withhold
    status = np.select([missing, withheld], [MISSING, WITHHELD], PUBLISHED)
    return table.assign(grade=grade, status=status, coarse=coarse)


def cautioned(figures: Figures, cut_off: Mapping[str, Bools]) -> Figures:
    """No grade A in a target's `cut_off` cells: errors can't show the bias where there is no sample."""
    marked = {}
    for (target, indicator), table in figures.items():
        cells = np.any([cut_off[name] for name in [target, *indicator.other_targets]], axis=0)
        marked[target, indicator] = table.assign(
            grade=table["grade"].mask(cells & (table["grade"] == "A"), "B")
        )
    return marked


def sources(target: str, indicator: Indicator) -> list[Measure]:
    """The measures that a figure tells something about."""
    share = [Measure(target, indicator.name)] if indicator.kind in SHARES else []
    return [*map(Measure, [target, *indicator.other_targets]), *share]


def blanked(table: pd.DataFrame, confidential: Bools | bool = False) -> pd.DataFrame:
    """All confidential rows look the same, whatever their reason, grade or error."""
    table = table.assign(status=np.where(confidential, CONFIDENTIAL, table["status"]))
    table.loc[table["status"] != PUBLISHED, NUMBERS] = np.nan
    table.loc[table["status"].isin([CONFIDENTIAL, MISSING]), "grade"] = ""
    return table


def disclosed(figures: Figures) -> dict[Measure, Bools]:
    """By measure, the cells in which any number bears on it."""
    told: dict[Measure, Bools] = {}
    for (target, indicator), table in figures.items():
        for measure in sources(target, indicator):
            told[measure] = told.get(measure, False) | ~np.isnan(table[NUMBERS].to_numpy()).all(axis=1)
    return told


def follows_total(indicator: Indicator) -> bool:
    """Whether the indicator's error grows with the predicted part of the total."""
    return indicator.kind not in ("gini", *SHARES)


def exact_errors(figures: Figures) -> dict[Measure, Bools]:
    """By target, the cells in which an error gives the respondents' sum away."""
    exact: dict[Measure, Bools] = {}
    for (target, indicator), table in figures.items():
        cells = (table["rmse"].notna() & ~table["coarse"]).to_numpy() & follows_total(indicator)
        for name in [target, *indicator.other_targets]:
            exact[Measure(name, RESPONDENTS)] = exact.get(Measure(name, RESPONDENTS), False) | cells
    return exact
