"""A reader's attack on the public table, in unit values and with no code of the product."""

import numpy as np
import pandas as pd
from scipy.optimize import linprog


def holds(units, row, breakdowns):
    """Which units a public row covers."""
    inside = np.ones(len(units), dtype=bool)
    for variable in breakdowns.get(row["breakdown"], []):
        inside &= (units[variable] == row[variable]).to_numpy()
    return inside


def equations(units, table, breakdowns, target="y"):
    """The sums of unit values that the published totals and means give."""
    rows = table[(table["target"] == target) & table["indicator"].isin(["total", "mean"])]
    rows = rows.dropna(subset="estimate").to_dict("records")
    sums = {tuple(holds(units, row, breakdowns)) for row in rows}
    return np.array(sorted(sums), dtype=float).reshape(-1, len(units))


def bounds(inside, sums, truth, known=()):
    """The least and greatest total of some units, from sums, `known` values and no negative one."""
    scale = truth.mean()
    limits = np.tile([0, np.inf], (len(truth), 1))
    limits[list(known)] = truth[list(known), None] / scale
    found = []
    for sign in (1, -1):
        result = linprog(sign * inside, A_eq=sums, b_eq=sums @ truth / scale, bounds=limits)
        assert result.status in (0, 3), result.message
        found.append(sign * result.fun * scale if result.status == 0 else np.inf)
    return tuple(found)


def is_unsafe(values, p=10):
    ordered = np.sort(np.abs(values))[::-1]
    return np.count_nonzero(ordered) < 3 or ordered[2:].sum() < p / 100 * ordered[0]


def breaches(units, breakdowns, sums, truth):
    """The first unsafe cell or intersection that an outsider or a lone contributor bounds too narrowly.

    `truth` starts with the values of `units`; further entries are other unknowns in `sums`.
    """
    variables = list(dict.fromkeys(name for names in breakdowns.values() for name in names))
    groupings = [units.groupby(names).indices for names in [*breakdowns.values(), variables]]
    sets = sorted({tuple(rows) for grouping in groupings for rows in grouping.values()})
    lone = [rows for rows in sets if len(rows) == 1]
    for rows in (np.array(rows) for rows in sets if is_unsafe(truth[list(rows)])):
        values = np.sort(truth[rows])[::-1]
        needed = max(0.1 * values[0] - values[2:].sum(), 0.05 * values.sum())
        inside = np.isin(np.arange(len(truth)), rows).astype(float)
        for known in [(), *(own for own in lone if own[0] != rows[truth[rows].argmax()])]:
            lower, upper = bounds(inside, sums, truth, known)
            if lower > values.sum() - needed or upper < values.sum() + needed:
                return [(rows.tolist(), known, lower, values.sum(), upper)]
    return []


def attack(units, table, breakdowns):
    return breaches(units, breakdowns, equations(units, table, breakdowns), units["y"].to_numpy())


def hidden(table, indicator="total", target="y"):
    """The labels of the confidential cells, such as "a/x"."""
    rows = table[(table["indicator"] == indicator) & (table["target"] == target)]
    labels = rows.loc[rows["status"] == "confidential", table.columns[: table.columns.get_loc("target")]]
    return {"/".join(filter(pd.notna, row)) or "all" for row in labels.itertuples(index=False)}
