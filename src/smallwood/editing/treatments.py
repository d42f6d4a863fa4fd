"""Read the treatments file, and find the unit of each decision that is in force."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.messages import listing
from smallwood.config.period import Period
from smallwood.errors import InputError
from smallwood.findings import Finding, stop_on_errors
from smallwood.inputs.headers import columns_named
from smallwood.inputs.keys import match
from smallwood.inputs.numbers import NumberColumn
from smallwood.inputs.reading import read_table
from smallwood.inputs.tables import FIRST_ROWS, Raw
from smallwood.numerics.arrays import Bools, Ints

ACTIONS = ["confirm", "correct", "missing", "unique", "dead", "merged", "reclassify"]
COLUMNS = ["id", "column", "action", "value", "new_value", "into", "from", "until", "reason"]
NEEDED = {
    "confirm": ["column", "value"],
    "correct": ["column", "new_value"],
    "missing": ["column"],
    "merged": ["into"],
    "reclassify": ["new_value"],
}
"""The cells that an action can't do without."""
ID_SEPARATOR = " / "
"""Between the parts of a composite key."""


@dataclass
class Treatments:
    """The decisions that are in force in this round, and what was noticed about them."""

    name: str
    rows: pd.DataFrame
    """By row number of the file: `COLUMNS` as text, empty where blank; the frame positions `unit` and
    `into_unit`; `old` and `new`, which are `value` and `new_value` as numbers; and the `outcome`."""
    findings: list[Finding] = field(default_factory=list)

    def having(self, *actions: str) -> pd.DataFrame:
        """The rows with these actions, without those that have lapsed."""
        return self.rows[self.rows["action"].isin(actions) & (self.rows["outcome"] != "lapsed")]

    def refuse(self, rows: pd.DataFrame, fault: str, remedy: str = "") -> None:
        """Note an error, whose `fault` completes "3 row(s) ...", if there are any such rows."""
        if len(rows):
            self.findings.append(Finding("error", "bad_treatment", **self._about(rows, fault), remedy=remedy))

    def warn(self, rows: pd.DataFrame, fault: str, remedy: str = "") -> None:
        """Note a warning in the same way."""
        if len(rows):
            self.findings.append(Finding("warning", "treatment", **self._about(rows, fault), remedy=remedy))

    def _about(self, rows: pd.DataFrame, fault: str) -> dict:
        return {
            "message": f"{len(rows):,} row(s) {fault}: {listing(rows['id'].unique(), 10)}.",
            "source": self.name,
            "count": len(rows),
            "rows": tuple(rows.index[:FIRST_ROWS].tolist()),
        }


def read_treatments(
    config: Config, ids: pd.DataFrame, given: pd.DataFrame | None = None
) -> Treatments | None:
    """The `given` table or else the config's file, if there is either. `ids` are the frame's."""
    raw = _raw(config, given)
    if raw is None:
        return None
    treatments = Treatments(raw.name, _cells(raw))
    _check_cells(treatments)
    _keep_in_force(treatments, config.reference_period())
    _read_numbers(treatments, config.treatments.decimal if config.treatments else None)
    rows = treatments.rows
    merged = rows["action"] == "merged"
    rows["unit"] = _units(rows["id"], ids)
    rows["into_unit"] = _units(rows["into"].where(merged, ""), ids)
    remedy = "Spell each id as the frame does. For a unit that has left the frame, fill in `until`."
    treatments.refuse(rows[rows["unit"] < 0], "are of units that the frame lacks", remedy)
    absent = rows[merged & (rows["into_unit"] < 0) & (rows["into"] != "")]
    treatments.refuse(absent.assign(id=absent["into"]), "merge into units that the frame lacks", remedy)
    stop_on_errors(treatments.findings)
    return treatments


def _raw(config: Config, given: pd.DataFrame | None) -> Raw | None:
    if given is not None:
        if not isinstance(given, pd.DataFrame):
            raise InputError(f"treatments: expected a pandas DataFrame, but got {type(given).__name__}.")
        return Raw.given("treatments", given)
    if config.treatments is None:
        return None
    if config.treatments.path is None:
        raise InputError("treatments: no table was given, and the config has no `path` for it.")
    return read_table(config.treatments, Path(config.treatments.path).name, COLUMNS)


def _cells(raw: Raw) -> pd.DataFrame:
    """The rows that have an action. A query that is still unanswered has none."""
    cells = pd.DataFrame("", raw.data.index, COLUMNS, dtype="str")
    for name in COLUMNS:
        labels = columns_named(name, raw.header)
        if len(labels) > 1 or (not labels and name in ("id", "action")):
            raise InputError(f"{raw.name}: it needs one column `{name}`, and has {len(labels)}.")
        if labels:
            # queries.csv puts an apostrophe before what a spreadsheet would change or run.
            cells[name] = raw.text_of(labels[0]).fillna("").str.removeprefix("'")
    cells = cells.assign(action=cells["action"].str.lower(), outcome="applied").set_axis(raw.rows)
    return cells[cells["action"] != ""].copy()


def _check_cells(treatments: Treatments) -> None:
    rows = treatments.rows
    treatments.refuse(
        rows[~rows["action"].isin(ACTIONS)], "have an unknown action", f"Use {listing(ACTIONS, 7)}."
    )
    for action, names in NEEDED.items():
        for name in names:
            blank = (rows["action"] == action) & (rows[name] == "")
            treatments.refuse(rows[blank], f"have the action `{action}` and no `{name}`", "Fill it in.")


def _keep_in_force(treatments: Treatments, period: Period | None) -> None:
    """A row holds in the periods that start between the start of `from` and the end of `until`."""
    rows = treatments.rows
    in_force: Bools = np.ones(len(rows), bool)
    for name in ("from", "until"):
        for text in sorted(set(rows[name]) - {""}):
            chosen = (rows[name] == text).to_numpy()
            limit = Period.read(text)
            if limit is None:
                treatments.refuse(rows[chosen], f"have no period under `{name}`", "Write it like 2018-Q1.")
            elif period is None:
                remedy = "Set `period` in the config."
                treatments.refuse(rows[chosen], f"have `{name}`, and the round has no period", remedy)
            elif name == "from":
                in_force[chosen] &= _first_month(limit) <= _first_month(period)
            else:
                in_force[chosen] &= _first_month(period) < _first_month(limit.shifted(1))
    treatments.rows = rows[in_force].copy()


def _first_month(period: Period) -> int:
    return 12 * period.year + 12 * (period.number - 1) // period.per_year


def _read_numbers(treatments: Treatments, mark: str | None) -> None:
    rows = treatments.rows
    values = rows["value"].where(rows["action"].isin(["confirm", "correct", "missing", "unique"]), "")
    new_values = rows["new_value"].where(rows["action"] == "correct", "")
    cells = pd.concat([values, new_values], ignore_index=True)
    column = NumberColumn.of(cells, [])
    mark = mark or column.proven_mark()
    numbers = column.parsed(mark or ".")
    twice = pd.concat([rows, rows])
    if mark is None:
        remedy = 'Set `decimal: "."` or `decimal: ","` under `treatments`.'
        fault = "have a number that can be read with a decimal mark or with a thousands separator"
        treatments.refuse(twice.iloc[column.with_two_readings().index], fault, remedy)
    unread = (cells != "").to_numpy() & ~np.isfinite(numbers)
    treatments.refuse(twice[unread], "have no number under `value` or `new_value`", "Correct them.")
    rows["old"] = numbers[: len(rows)]
    rows["new"] = numbers[len(rows) :]


def _units(text: pd.Series, ids: pd.DataFrame) -> Ints:
    """Each id's position in the frame. -1 stands for none, and for more than one."""
    units = np.full(len(text), -1)
    filled = (text != "").to_numpy()
    if filled.any():
        keys = text[filled].to_frame()
        if ids.shape[1] > 1:
            keys = text[filled].str.split(ID_SEPARATOR, n=ids.shape[1] - 1, expand=True)
            keys = keys.reindex(columns=range(ids.shape[1]), fill_value="").fillna("")
        position, _, ambiguous = match(keys, ids)
        units[filled] = np.where(ambiguous, -1, position)
    return units
