"""Checks of column values, run by Great Expectations."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.tables import FIRST_ROWS
from smallwood.numerics.arrays import Bools, Ints

LARGE_TABLE = 200_000
COLUMNS = ["source", "column", "check", "level", "rows_checked", "rows_failed", "passed"]
EXPECTATIONS = {
    "not_null": "ExpectColumnValuesToNotBeNull",
    "unique": "ExpectColumnValuesToBeUnique",
    "between": "ExpectColumnValuesToBeBetween",
    "in_set": "ExpectColumnValuesToBeInSet",
}


@dataclass(frozen=True)
class Rule:
    """What is expected, and what to say when it fails."""

    code: str
    expected: str
    """Completes "each value ..."."""
    fault: str
    """Completes "3 row(s) ..."."""
    remedy: str
    kind: Literal["not_null", "unique", "between", "in_set"] = "not_null"
    arguments: dict[str, Any] = field(default_factory=dict)
    level: Literal["error", "warning"] = "error"

    def holds(self, values: pd.Series) -> bool:
        if self.kind == "not_null":
            return not values.hasnans
        present = values.dropna()
        if self.kind == "unique":
            return bool(np.diff(np.sort(present)).all())  # Sorting beats hashing where most values differ.
        if self.kind == "in_set":
            return bool(present.isin(self.arguments["value_set"]).all())
        low, high = self.arguments.get("min_value"), self.arguments.get("max_value")
        return bool(present.between(-np.inf if low is None else low, np.inf if high is None else high).all())


def unless(faulty: Bools) -> pd.Series:
    """Values for a `not_null` rule that fail where `faulty` is true."""
    return pd.Series(np.where(faulty, np.float32("nan"), np.float32(0)))


@dataclass
class Checker:
    """Runs the rules on one table and keeps the outcomes."""

    source: str
    rows: Ints
    screen: bool
    """Hand Great Expectations only the rules that fail a first look, which spares its import and its time."""
    findings: list[Finding] = field(default_factory=list)
    outcomes: list[tuple] = field(default_factory=list)

    def expect(self, rule: Rule, column: str, values: pd.Series, shown: pd.Series | None = None) -> None:
        """`values` and the cells to quote, `shown`, are indexed by their position in the table."""
        passes = values.empty or ((self.screen or len(self.rows) > LARGE_TABLE) and rule.holds(values))
        count, positions = (0, []) if passes else _unexpected(rule, values)
        self.outcomes.append((self.source, column, rule.expected, rule.level, len(values), count, not count))
        if count:
            examples = [] if shown is None else shown.reindex(positions).dropna().unique()
            quoted = f", such as {listing(map(_quoted, examples))}" if len(examples) else ""
            rows = tuple(self.rows[positions].tolist())
            message = f"{count:,} row(s) {rule.fault}{quoted}."
            self.findings.append(
                Finding(rule.level, rule.code, message, self.source, column, count, rows, rule.remedy)
            )


def _quoted(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else f"{str(value)[:40]!r}"


def outcome_table(checkers: Sequence[Checker]) -> pd.DataFrame:
    return pd.DataFrame([outcome for checker in checkers for outcome in checker.outcomes], columns=COLUMNS)


def _unexpected(rule: Rule, values: pd.Series) -> tuple[int, list[int]]:
    library, batches = _great_expectations()
    expectation = getattr(library.expectations, EXPECTATIONS[rule.kind])(column="value", **rule.arguments)
    batch = batches.get_batch({"dataframe": values.to_frame("value")})
    summary = {"result_format": "SUMMARY", "partial_unexpected_count": FIRST_ROWS}
    outcome = batch.validate(expectation, result_format=summary)
    if "unexpected_count" not in outcome.result:
        raise RuntimeError(f"Great Expectations could not run {rule.code}: {outcome.exception_info}")
    return outcome.result["unexpected_count"], outcome.result["partial_unexpected_index_list"]


@cache
def _great_expectations() -> tuple[Any, Any]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = great_expectations.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("inputs").add_dataframe_asset("column")
    return great_expectations, asset.add_batch_definition_whole_dataframe("all rows")
