"""A register's columns, with one value for each frame unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.config.inputs import Register
from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.headers import columns_named
from smallwood.inputs.keys import examples
from smallwood.inputs.linkage import linked_twice
from smallwood.inputs.tables import Table, fault
from smallwood.numerics.arrays import Bools, Floats, Ints


@dataclass
class LinkedRegister:
    """The rows that found their unit."""

    table: Table
    unit: Ints
    n_units: int
    settings: Register
    findings: list[Finding]

    @classmethod
    def of(cls, table: Table, unit: Ints, n_units: int, settings: Register) -> "LinkedRegister":
        """`unit` is each row's frame position, or -1."""
        linked = np.flatnonzero(unit >= 0)
        if settings.aggregate and len(linked):
            findings = _aggregation_findings(table, unit, settings.row_id)
        else:
            findings = linked_twice(table, unit, "Set `aggregate`.")
        table = table if len(linked) == len(unit) else table.take(linked)
        return cls(table, unit[linked], n_units, settings, findings)

    def numbers(self, label: str) -> pd.Series:
        """A column of numbers, reduced by its rule under `aggregate`."""
        values = self.table.numbers[label].to_numpy()
        rule = self._rule(label, numeric=True)
        if rule in (None, "top"):
            return pd.Series(self._single(values, label, rule))
        present = ~np.isnan(values)
        counts = np.bincount(self.unit[present], minlength=self.n_units)
        if rule == "sum":
            message = "are empty where the unit's other rows are not, and add nothing to its sum"
            partial = fault("partial_sum", message, label, level="warning")
            self.findings += self.table.about(~present & (counts[self.unit] > 0), partial)
        return pd.Series(_reduced(values[present], self.unit[present], counts, str(rule)))

    def codes(self, label: str) -> pd.Series:
        """A column of codes, on which a unit's rows, or its top rows, must agree."""
        column = self.table.text[label]
        rule = self._rule(label, numeric=False)
        if rule not in (None, "top") and label not in self.table.numbers:
            message = f"The rule `{rule}` needs numbers, and these are codes. Use the rule `top`."
            self.findings.append(Finding("error", "aggregate_rule", message, self.table.name, label))
        single = self._single(column.cat.codes.where(column.notna()).to_numpy(float), label, rule)
        numbers = np.nan_to_num(single, nan=-1).astype(int)
        return pd.Series(pd.Categorical.from_codes(numbers, dtype=column.dtype))

    def _rule(self, label: str, numeric: bool) -> str | None:
        rules = self.settings.aggregate
        if isinstance(rules, dict):
            return next((rule for name, rule in rules.items() if columns_named(name, [label])), None)
        return rules if numeric or rules == "top" else None

    @cached_property
    def _top_rows(self) -> Bools:
        rank = self.table.numbers_of(self.settings.rank_by or "").fillna(-np.inf).to_numpy()
        highest = np.full(self.n_units, -np.inf)
        np.maximum.at(highest, self.unit, rank)
        return rank == highest[self.unit]

    def _single(self, values: Floats, label: str, rule: str | None) -> Floats:
        """The value on which a unit's rows, or its top rows, agree."""
        counted = ~np.isnan(values) & (self._top_rows if rule == "top" else True)
        single = np.full(self.n_units, np.nan)
        single[self.unit[counted]] = values[counted]
        if self.settings.aggregate and (differing := counted & (single[self.unit] != values)).any():
            tie = f" with the same `{self.settings.rank_by}`" if rule == "top" else ""
            message = f"differ from another row of their unit{tie}: {examples(self.table.ids[differing])}"
            remedy = "Rank by a column without ties." if tie else "Give this column a rule under `aggregate`."
            finding = fault("conflicting_rows", message, label, remedy)
            self.findings += self.table.about(counted & np.isin(self.unit, self.unit[differing]), finding)
        return single


def _aggregation_findings(table: Table, unit: Ints, row_id: list[str]) -> list[Finding]:
    """A month that is repeated or absent changes a sum, so both are made visible."""
    frequency = np.bincount(np.bincount(unit[unit >= 0]))[1:]
    usual = int(frequency.argmax()) + 1
    message = (
        f"A unit has most often {usual} row(s); {frequency[: usual - 1].sum():,} have fewer "
        f"and {frequency[usual:].sum():,} have more."
    )
    findings = [Finding("note", "rows_per_unit", message, table.name)]
    if row_id:
        rows = pd.DataFrame(dict(enumerate([unit, *map(table.text_of, row_id)])))
        twice = fault("duplicate_row", f"repeat a unit's {listing(row_id)}", remedy="Keep one of each.")
        findings += table.about(rows.duplicated(keep=False) & (unit >= 0), twice)
    return findings


def _reduced(values: Floats, unit: Ints, counts: Ints, rule: str) -> Floats:
    if rule in ("min", "max"):
        result = np.full(len(counts), np.nan)
        (np.fmin if rule == "min" else np.fmax).at(result, unit, values)
        return result
    # Adding in order of size makes the last bit independent of the order of the rows.
    order = np.argsort(values)
    sums = np.where(counts > 0, np.bincount(unit[order], values[order], len(counts)), np.nan)
    return sums if rule == "sum" else sums / np.maximum(counts, 1)
