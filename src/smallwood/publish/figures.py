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
from smallwood.publish.disclosure.measures import SHARES, Measure
from smallwood.publish.release import CONFIDENTIAL, MISSING, NUMBERS, PUBLISHED, WITHHELD
from smallwood.survey.domains import Domains

Figures = dict[tuple[str, Indicator], pd.DataFrame]
"""By target and indicator: one row for each cell, with the `NUMBERS`, `grade` and `status`."""


def final_figures(estimates: pd.DataFrame, domains: Domains, config: Config) -> Figures:
    """The `final` estimates in the order of the cells, graded but not yet protected."""
    keys = ["breakdown", *config.breakdown_variables()]
    final = estimates[estimates["estimator"] == FINAL]
    if final.empty:
        raise InputError(f"Only the estimator `{FINAL}` is published. Add it to `estimators`.")
    labels, figures = domains.labels[keys].astype("str"), {}
    groups = final.astype(dict.fromkeys(keys, "str")).groupby(["target", "indicator"])
    for target, settings in config.targets.items():
        for indicator in settings.indicators:
            rows = groups.get_group((target, indicator.name))
            table = labels.merge(rows, on=keys, how="left", validate="one_to_one")[NUMBERS].astype(float)
            figures[target, indicator] = graded(table, config.publish.reliability)
    return figures


def graded(table: pd.DataFrame, reliability: Reliability) -> pd.DataFrame:
    # An exact zero has no CV but is reliable; a zero with an error is not.
    cv = table["cv"].fillna(table["rmse"].where(table["rmse"].isna() | (table["rmse"] == 0), np.inf))
    limits = [-np.inf, reliability.caution, reliability.unreliable]
    grade = pd.Series(np.select([cv > limit for limit in limits[::-1]], ["C", "B", "A"], ""))
    missing, withheld = ~np.isfinite(table["estimate"]), (grade == "C") & reliability.withhold
    return table.assign(grade=grade, status=np.select([missing, withheld], [MISSING, WITHHELD], PUBLISHED))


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


def blanked(table: pd.DataFrame, confidential: Bools) -> pd.DataFrame:
    """All confidential rows look the same, whatever their reason, grade or error."""
    table = table.assign(status=table["status"].mask(confidential, CONFIDENTIAL))
    table.loc[table["status"] != PUBLISHED, NUMBERS] = np.nan
    table.loc[table["status"].isin([CONFIDENTIAL, MISSING]), "grade"] = ""
    return table


def disclosed(figures: Figures, measure: Measure) -> Bools:
    """The cells in which any number bears on a measure. One share of a target can give another away."""
    telling = [
        table[NUMBERS].notna().any(axis=1)
        for (target, indicator), table in figures.items()
        if Measure(measure.target) in sources(target, indicator)
        and (indicator.kind in SHARES or not measure.is_share)
    ]
    n_cells = len(next(iter(figures.values())))
    return np.any([np.zeros(n_cells, dtype=bool), *telling], axis=0)


def withheld(figures: Figures, measure: Measure) -> Bools:
    """The cells in which no figure of a measure would be published anyway."""
    return ~disclosed(
        {key: blanked(table, np.zeros(len(table), bool)) for key, table in figures.items()}, measure
    )


def stacked(figures: Figures) -> pd.DataFrame:
    """One table, with the columns `target`, `indicator` and `cell`."""
    tables = [
        table.assign(target=target, indicator=indicator.name, cell=np.arange(len(table)))
        for (target, indicator), table in figures.items()
    ]
    return pd.concat(tables, ignore_index=True)
