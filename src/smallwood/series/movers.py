"""What lies behind a change: each domain's contribution, and the firms that moved most."""

import numpy as np
import pandas as pd

from smallwood.inputs.keys import shown
from smallwood.series.table import TimeSeries
from smallwood.stages.earlier import earlier_units
from smallwood.stages.results import Results
from smallwood.survey.domains import OVERALL, Domains, joined

LARGE_MOVE = 0.05
MOST_MOVES = 30
FIRMS_FOR_A_MOVE = 5


def contributions(series: TimeSeries) -> pd.DataFrame:
    """Each domain's (T2 - T1) over the overall T1. Those of a breakdown add up to the overall change."""
    totals = series.matrix("total")
    names = series.names
    is_overall = (names["breakdown"] == OVERALL).to_numpy()
    group = names.groupby(["target", "estimator"], sort=False).ngroup().to_numpy()
    overall = np.full((group.max() + 1, totals.shape[1]), np.nan)
    overall[group[is_overall]] = totals[is_overall]
    # A domain that a period lacks has nothing in it.
    moves = np.diff(np.nan_to_num(totals)) / np.where(overall > 0, overall, np.nan)[group, :-1]
    moves[np.isnan(overall[group, 1:])] = np.nan
    tables = [
        names.assign(period=str(period), contribution=moves[:, position])[~is_overall]
        for position, period in enumerate(series.periods[1:])
    ]
    return pd.concat(tables, ignore_index=True).dropna(subset="contribution")


def firms_behind(before: Results, after: Results, target: str, estimator: str) -> pd.DataFrame:
    """For the largest moves of the first breakdown's domains, the units whose own values moved most.

    A move counts from 5% of the domain's total. A unit that one period lacks has zero there.
    """
    periods = {}
    for name, results in {"before": before, "after": after}.items():
        data = results.data[target]
        parts = Domains.of(results.linked.codes, results.config.breakdowns).breakdowns
        part = parts[min(1, len(parts) - 1)]
        answered = np.zeros(len(data.population), bool)
        answered[data.sample.rows] = True
        periods[name] = pd.DataFrame(
            {
                "domain": pd.Categorical.from_codes(part.code, joined(part.labels)),
                name: data.completed(results.fits[target, estimator].prediction),
                f"answered_{name}": answered,
            }
        )
    earlier = earlier_units(after.linked.ids, before.linked.ids)
    number = np.where(earlier >= 0, earlier, -1 - np.arange(len(earlier)))
    units = (
        periods["before"]
        .assign(unit=periods["before"].index)
        .merge(
            periods["after"].assign(unit=number, row=np.arange(len(number))),
            how="outer",
            on=["unit", "domain"],
        )
    )
    units["move"] = units["after"].fillna(0) - units["before"].fillna(0)
    sums = units.groupby("domain", observed=True)[["before", "move"]].sum()
    change = (sums["move"] / sums["before"].where(sums["before"] > 0)).rename("domain_change")
    large = sums["move"].abs()[change.abs() >= LARGE_MOVE].nlargest(MOST_MOVES).index
    units = units[units["domain"].isin(large)]
    units = units.loc[units["move"].abs().sort_values(ascending=False, kind="stable").index]
    units = units.groupby("domain", observed=True).head(FIRMS_FOR_A_MOVE).astype({"domain": "str"})
    ids = np.where(
        units["row"].notna(),
        shown(after.linked.ids.iloc[units["row"].fillna(0).astype(int)]),
        shown(before.linked.ids.iloc[units["unit"].clip(lower=0)]),
    )
    units = units.assign(
        id=ids, contribution=units["move"] / units["domain"].map(sums["before"]).astype(float)
    )
    for name in periods:
        units[f"source_{name}"] = (
            units[f"answered_{name}"].map({True: "answer", False: "model"}).fillna("not in the domain")
        )
    return units.join(change, on="domain").sort_values("domain", kind="stable")
