"""Checks of a column's values, as Great Expectations expectations."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.cells import matches
from smallwood.inputs.keys import has_repeats
from smallwood.inputs.tables import about_rows
from smallwood.numerics.arrays import Ints

LARGE_TABLE = 200_000
"""Beyond this many rows, the library takes seconds for each expectation."""
OUTCOME = ["source", "column", "check", "expectation", "level", "rows_checked", "rows_failed", "passed"]


class Expectation(NamedTuple):
    """One of the library's kinds of expectation, with its arguments."""

    name: str
    arguments: dict[str, Any]
    wording: str
    """Completes "each value is ..."."""
    surely_holds: Callable[[Any], bool]
    """A first look, which can spare the library's import. Only the library ever fails a value."""


PRESENT = Expectation("ExpectColumnValuesToNotBeNull", {}, "present", lambda values: not values.hasnans)
UNIQUE = Expectation("ExpectColumnValuesToBeUnique", {}, "unique", lambda values: not has_repeats(values))


def between(low: float | None, high: float | None, strict_min: bool = False) -> Expectation:
    """Within the limits that are given. Like all but `PRESENT`, it lets a gap pass."""
    limits = {"above" if strict_min else "at least": low, "at most": high}
    wording = " and ".join(f"{words} {limit:.15g}" for words, limit in limits.items() if limit is not None)
    arguments = {"min_value": low, "max_value": high, "strict_min": strict_min}
    span = (
        -np.inf if low is None else low,
        np.inf if high is None else high,
        "right" if strict_min else "both",
    )
    return Expectation(
        "ExpectColumnValuesToBeBetween",
        arguments,
        wording,
        lambda values: values.dropna().between(*span).all(),
    )


def one_of(codes: list[str]) -> Expectation:
    """Among the codes."""
    arguments = {"value_set": codes}
    wording = f"one of {listing(codes)}"
    return Expectation(
        "ExpectColumnValuesToBeInSet", arguments, wording, lambda values: values.dropna().isin(codes).all()
    )


def unlike(pattern: str, wording: str) -> Expectation:
    """No whole value fits the pattern, in any letter case."""
    arguments = {"regex": f"(?i)^(?:{pattern})$"}
    return Expectation(
        "ExpectColumnValuesToNotMatchRegex",
        arguments,
        wording,
        lambda it: not matches(it, f"(?i){pattern}").any(),
    )


@dataclass
class Checker:
    """Runs the expectations on one table, and keeps their outcomes and the table's findings."""

    source: str
    rows: Ints
    screen: bool
    """Hand Great Expectations only what fails a first look, since its import takes seconds."""
    findings: list[Finding] = field(default_factory=list)
    outcomes: list[tuple] = field(default_factory=list)

    def expect(
        self, expectation: Expectation, values: pd.Series, finding: Finding, shown: pd.Series | None = None
    ) -> list[int]:
        """Record the finding for the values that fail, and return their positions in the table.

        `values` and the cells to quote, `shown`, are indexed by position.
        """
        screened = self.screen or len(self.rows) > LARGE_TABLE
        passes = values.empty or (screened and expectation.surely_holds(values))
        failed = [] if passes else _unexpected(expectation, values)
        check = (f"is {expectation.wording}", expectation.name, finding.level)
        self.outcomes.append((self.source, finding.column, *check, len(values), len(failed), not failed))
        return self.report(failed, finding, shown)

    def report(self, positions: list[int], finding: Finding, shown: pd.Series | None = None) -> list[int]:
        """Record a finding for these rows, if any. It serves faults that no expectation can state."""
        if positions:
            examples = None if shown is None else shown.reindex(positions)
            self.findings += about_rows(self.source, self.rows[positions], finding, examples)
        return positions


def _unexpected(expectation: Expectation, values: pd.Series) -> list[int]:
    library, batches = _great_expectations()
    stated = getattr(library.expectations, expectation.name)(column="value", **expectation.arguments)
    batch = batches.get_batch({"dataframe": values.to_frame("value")})
    result_format = {"result_format": "COMPLETE", "return_unexpected_index_query": False}
    outcome = batch.validate(stated, result_format=result_format)
    if "unexpected_count" not in outcome.result:
        raise RuntimeError(f"Great Expectations could not run {expectation.name}: {outcome.exception_info}")
    return outcome.result.get("unexpected_index_list") or []


@cache
def _great_expectations() -> tuple[Any, Any]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = great_expectations.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("inputs").add_dataframe_asset("column")
    return great_expectations, asset.add_batch_definition_whole_dataframe("all rows")
