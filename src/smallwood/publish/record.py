"""The tables of the confidential record."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from smallwood.publish.disclosure.measures import Measure
from smallwood.publish.disclosure.rules import SAFE
from smallwood.publish.figures import Figures, disclosed
from smallwood.publish.release import PRIMARY, PUBLISHED, SECONDARY, WITHHELD, Record

_SECONDARY_REASONS = ["protects_others", "released_revision", "total_hidden"]
_COLUMNS = [
    *["target", "indicator", "breakdown", "cell", "value", "magnitude", "contributors"],
    *["status", "reason", "disclosed", "protection", "lower", "upper"],
]


def cells_table(
    cells: Mapping[Measure, pd.DataFrame], figures: Figures, breakdown: pd.Series
) -> pd.DataFrame:
    statuses = {
        Measure(target, indicator.name): table["status"] for (target, indicator), table in figures.items()
    }
    tables = []
    for measure, table in cells.items():
        told = disclosed(figures, measure)
        shown = statuses[measure] == PUBLISHED if measure in statuses else told
        hidden = [table["reason"].isin(_SECONDARY_REASONS), table["reason"] != SAFE, ~shown]
        table = table.assign(
            **measure._asdict(),
            breakdown=breakdown,
            cell=np.arange(len(table)),
            status=np.select(hidden, [SECONDARY, PRIMARY, WITHHELD], PUBLISHED),
            disclosed=told | table.get("known", False),
        )
        tables.append(table.reindex(columns=_COLUMNS))
    return pd.concat(tables, ignore_index=True)


def summary(cells: pd.DataFrame) -> pd.DataFrame:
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


def _totals(record: Record) -> pd.DataFrame:
    cells = record.cells[(record.cells["indicator"] == "total") & (record.cells["status"] == PUBLISHED)]
    domain = pd.Series("", index=range(record.cells["cell"].max() + 1))
    for name in sorted(record.labels):
        domain += (f"{name}\x1f" + record.labels[name] + "\x1e").fillna("")
    table = cells[["target", "value"]].assign(domain=domain.to_numpy()[cells["cell"]])
    return table.drop_duplicates(["target", "domain"])
