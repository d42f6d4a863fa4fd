"""The tables of the confidential record."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools
from smallwood.publish.disclosure.measures import RESPONDENTS, Measure
from smallwood.publish.disclosure.rules import SAFE
from smallwood.publish.errors import widening
from smallwood.publish.figures import Figures
from smallwood.publish.release import PRIMARY, PUBLISHED, SECONDARY, WITHHELD, Record

_SECONDARY_REASONS = ["protects_others", "released_revision", "total_hidden"]
_COLUMNS = [
    *["target", "indicator", "breakdown", "cell", "value", "magnitude", "contributors"],
    *["status", "reason", "rule", "disclosed", "exact_error", "widening", "protection", "lower", "upper"],
]


def cells_table(
    cells: Mapping[Measure, pd.DataFrame],
    figures: Figures,
    disclosed: Mapping[Measure, Bools],
    breakdown: pd.Series,
) -> pd.DataFrame:
    """`Record.cells`, from each measure's assessment."""
    statuses = {
        Measure(target, indicator.name): table["status"] for (target, indicator), table in figures.items()
    }
    tables = []
    for measure, table in cells.items():
        if measure.indicator == RESPONDENTS:
            continue
        told = disclosed.get(measure, disclosed[Measure(measure.target)])
        shown = statuses[measure] == PUBLISHED if measure in statuses else told
        hidden = [table["reason"].isin(_SECONDARY_REASONS), table["reason"] != SAFE, ~shown]
        table = table.assign(
            **measure._asdict(),
            breakdown=breakdown,
            cell=np.arange(len(table)),
            status=np.select(hidden, [SECONDARY, PRIMARY, WITHHELD], PUBLISHED),
            disclosed=(told if measure in disclosed else shown) | table.get("public", False),
            exact_error=disclosed[Measure(measure.target, RESPONDENTS)] & (measure.indicator == "total"),
            widening=widening(cells, measure.target),
        )
        tables.append(table.reindex(columns=_COLUMNS))
    return pd.concat(tables, ignore_index=True).astype({"reason": "str", "rule": "str"})


def figures_table(published: Figures, computed: Figures, breakdown: pd.Series) -> pd.DataFrame:
    """`Record.figures`."""
    tables = [
        table.assign(
            target=target,
            indicator=indicator.name,
            breakdown=breakdown,
            cell=np.arange(len(table)),
            computed_rmse=computed[target, indicator]["rmse"],
            computed_cv=computed[target, indicator]["cv"],
            coarse=table["coarse"] & (table["rmse"] > 0),
        )
        for (target, indicator), table in published.items()
    ]
    return pd.concat(tables, ignore_index=True)


def summary(cells: pd.DataFrame) -> pd.DataFrame:
    """`Record.summary`."""
    totals = cells[cells["indicator"] == "total"]
    counts = {status: totals["status"] == status for status in [PUBLISHED, PRIMARY, SECONDARY, WITHHELD]}
    hidden = totals["magnitude"].where(counts[PRIMARY] | counts[SECONDARY], 0)
    table = totals[["target", "breakdown", "magnitude"]].assign(cells=1, **counts, hidden_share=hidden)
    sums = table.groupby(["target", "breakdown"], sort=False, as_index=False).sum()
    return sums.assign(hidden_share=sums["hidden_share"] / sums["magnitude"]).drop(columns="magnitude")


def revisions(new: Record, released: Sequence[Record]) -> list[pd.DataFrame]:
    """For each released revision, the totals that both publish: `target`, `value_before`, `value`."""
    return [
        _totals(old).merge(_totals(new), on=["target", "domain"], suffixes=("_before", ""))
        for old in released
    ]


def domain_keys(labels: pd.DataFrame) -> np.ndarray:
    """A text for each cell, which is the same for the same domain in any round."""
    domain = pd.Series("", index=labels.index)
    for name in sorted(labels):
        domain += (f"{name}\x1f" + labels[name] + "\x1e").fillna("")
    # Without breakdowns the labels have no column, and are stored without their one row.
    return domain.to_numpy() if len(domain) else np.array([""])


def _totals(record: Record) -> pd.DataFrame:
    cells = record.cells[(record.cells["indicator"] == "total") & (record.cells["status"] == PUBLISHED)]
    table = cells[["target", "value"]].assign(domain=domain_keys(record.labels)[cells["cell"]])
    return table.drop_duplicates(["target", "domain"])
