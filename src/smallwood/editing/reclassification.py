"""The treatment `reclassify`: a unit changes its domains, and keeps its stratum."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.messages import listing
from smallwood.editing.treatments import Treatments
from smallwood.inputs.codes import without_gaps
from smallwood.inputs.headers import columns_named
from smallwood.inputs.keys import match
from smallwood.numerics.arrays import Ints
from smallwood.survey.domains import nests_in, partitions
from smallwood.survey.linked import MISSING, Linked


def reclassified(
    linked: Linked, treatments: Treatments, frame_codes: Mapping[str, pd.Series], config: Config
) -> Linked:
    """A unit takes the new code, and with it each coarser code that this one implies in the frame."""
    rows = treatments.having("reclassify")
    if rows.empty:
        return linked
    before = {name: without_gaps(column).array for name, column in {**frame_codes, **linked.codes}.items()}
    published = [name for names in partitions(linked.codes, config.breakdowns).values() for name in names]
    after = {name: column.codes.copy() for name, column in before.items()}
    rows = _with_columns(rows, before, treatments, config)
    covariates = linked.covariates.copy(deep=False)
    for name, own in rows.groupby("column"):
        numbers = before[name].codes
        new = _code_numbers(own["new_value"], before[name])
        remedy = "Correct the code, or reclassify the unit in a coarser column."
        treatments.refuse(own[new < 0], f"give a `{name}` that no unit of the frame has", remedy)
        # Any unit that has the new code shows what it implies.
        example = np.zeros(len(before[name].categories), int)
        example[numbers] = np.arange(len(numbers))
        for other, column in before.items():
            if other == name or _implies(before[name], column):
                after[other][own["unit"]] = column.codes[example[new]]
        for other, column in linked.covariates.select_dtypes("category").items():
            if other == name or _implies(before[name], column.array):
                covariates.loc[own["unit"], other] = column.array[example[new]]
    _check_consistency(rows, before, after, published, treatments)
    codes = {name: pd.Categorical.from_codes(after[name], dtype=before[name].dtype) for name in linked.codes}
    return replace(linked, codes=pd.DataFrame(codes), covariates=covariates, sampling_codes=linked.codes)


def _with_columns(
    rows: pd.DataFrame, codes: Mapping[str, pd.Categorical], treatments: Treatments, config: Config
) -> pd.DataFrame:
    """Where a row names no code column, as a query's doesn't, it is the one that has the new code."""
    domains = [name for name in config.breakdown_variables() if name in codes]

    def column_of(name: str, code: str) -> str:
        found = columns_named(name, codes)
        if not found and (not name or columns_named(name, config.targets)):
            found = [domain for domain in domains if code in codes[domain].categories]
        return found[0] if len(found) == 1 else ""

    column = pd.Series(map(column_of, rows["column"], rows["new_value"]), rows.index, dtype="str")
    remedy = f"Give one of {listing(codes, 20)} under `column`."
    treatments.refuse(rows[column == ""], "reclassify a unit in no column of codes", remedy)
    treatments.rows.loc[rows.index, "column"] = column
    rows = rows.assign(column=column)[column != ""]
    for name, own in rows.groupby("column"):
        treatments.rows.loc[own.index, "value"] = codes[name][own["unit"]].astype("str")
    return rows


def _code_numbers(text: pd.Series, column: pd.Categorical) -> Ints:
    position, _, ambiguous = match(text.to_frame(), column.categories.to_frame())
    return np.where(ambiguous, -1, position)


def _implies(fine: pd.Categorical, coarse: pd.Categorical) -> bool:
    """Units without a code say nothing about the hierarchy."""
    coded = np.asarray(fine != MISSING)
    return bool(coded.any()) and nests_in(fine.codes[coded].astype(int), coarse.codes[coded])


def _check_consistency(
    rows: pd.DataFrame,
    before: Mapping[str, pd.Categorical],
    after: Mapping[str, Ints],
    published: list[str],
    treatments: Treatments,
) -> None:
    """The tables must still add up, so a unit can't change its division and keep its class."""
    for name, own in rows.groupby("column"):
        new = _code_numbers(own["new_value"], before[name])
        overruled = (new >= 0) & (after[name][own["unit"]] != new)
        treatments.refuse(own[overruled], f"disagree with another row on the unit's `{name}`", "Keep one.")
        for finer in dict.fromkeys(published):
            moved = pd.Categorical.from_codes(after[finer], dtype=before[finer].dtype)
            coarse = pd.Categorical.from_codes(after[name], dtype=before[name].dtype)
            if _implies(before[finer], before[name]) and not _implies(moved, coarse):
                fault = f"change a unit's `{name}`, and leave its `{finer}` outside of it"
                treatments.refuse(own[new >= 0], fault, f"Reclassify it in `{finer}`, and `{name}` follows.")
