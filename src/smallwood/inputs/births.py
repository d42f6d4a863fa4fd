"""Units that a register has and the frame lacks: how much they hold, and those that join the population."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from smallwood.config import Config
from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.headers import columns_named
from smallwood.inputs.keys import normalised_keys, numbered
from smallwood.inputs.linkage import units_of
from smallwood.inputs.plan import root_of
from smallwood.inputs.registers import LinkedRegister
from smallwood.inputs.tables import Table, Validated
from smallwood.numerics.arrays import Bools, Ints

NOTABLE_SHARE = 0.01
"""Growth rates are read to a point, so a frame that lacks this much of a register bends them."""


def off_frame_shares(units: Mapping[str, Ints], validated: Validated) -> pd.DataFrame:
    """For each register amount that the round uses, the share that lies in rows with no frame unit."""
    rows = []
    for name in validated.numeric:
        key, label = validated.places[name]
        if (unit := units.get(key.removeprefix("registers."))) is not None and key != "frame":
            amount = validated.tables[key].numbers[label].abs()
            share = round(amount[unit < 0].sum() / (amount.sum() or 1), 9)
            rows.append((key.removeprefix("registers."), label, int((unit < 0).sum()), share))
    return pd.DataFrame(rows, columns=["source", "column", "rows", "share"])


def off_frame_findings(shares: pd.DataFrame, tables: Mapping[str, Table]) -> Iterator[Finding]:
    """One for each register with an amount off the frame."""
    for name, columns in shares[shares["share"] > 0].groupby("source", sort=False):
        held = listing(f"{row.share:.1%} of its {row.column}" for row in columns.itertuples())
        yield Finding(
            "warning" if columns["share"].max() >= NOTABLE_SHARE else "note",
            "off_frame",
            f"Rows with no frame unit hold {held}, and are in no estimate.",
            tables[f"registers.{name}"].name,
            count=int(columns["rows"].iloc[0]),
            remedy=f"If they are new units, set `registers.{name}.births: true`.",
        )


def with_births(validated: Validated, config: Config, findings: list[Finding]) -> tuple[Table, Bools]:
    """The frame with the new units of each register that has `births` appended, and which units these are."""
    frame = validated.tables["frame"]
    n_old = len(frame)
    scope = [validated.places[root_of(name, config)] for name in next(iter(config.breakdowns.values()), [])]
    for key, settings in config.register_keys().items():
        if settings.births:
            register = validated.tables[key]
            is_new = units_of(key, {**validated.tables, "frame": frame}, []) < 0
            born = _as_frame(register.take(np.flatnonzero(is_new)), frame, config, key, findings)
            born = _in_scope(born, frame, [label for holder, label in scope if holder == "frame"], findings)
            message = f"Units that the frame lacks, and that join the population as births: {len(born):,}."
            findings.append(Finding("note", "births", message, register.name, count=len(born)))
            frame = _appended(frame, born)
    return frame, np.arange(len(frame)) >= n_old


def _as_frame(rows: Table, frame: Table, config: Config, key: str, findings: list[Finding]) -> Table:
    """One row for each unit, with the frame's columns. Those that the register lacks are empty."""
    unit = numbered(normalised_keys(rows.ids)) if len(rows) else np.zeros(0, int)
    first = np.unique(unit, return_index=True)[1]
    # The register's own linkage reports its repeated rows, so those findings are left behind here.
    register = LinkedRegister(rows, unit, len(first), config.register_keys()[key], [])
    text = {
        label: register.codes(found[0])
        for label in frame.text
        if (found := columns_named(label, rows.text.columns))
    }
    numbers = {
        label: register.numbers(found[0])
        for label in frame.numbers
        if (found := columns_named(label, rows.numbers.columns))
    }
    findings += register.findings
    ids = rows.ids.iloc[first].set_axis(frame.ids.columns, axis=1).reset_index(drop=True)
    return Table(
        rows.name,
        rows.rows[first],
        ids,
        pd.DataFrame(text, ids.index).reindex(columns=frame.text.columns),
        pd.DataFrame(numbers, ids.index).reindex(columns=frame.numbers.columns),
    )


def _in_scope(born: Table, frame: Table, labels: list[str], findings: list[Finding]) -> Table:
    """A register covers the whole economy, and a survey only the domains that its frame has."""
    for label in labels:
        if len(born) and born.text[label].isna().all():
            message = "It gives its births no such code, which decides whether they are in scope."
            remedy = "Add the column under the name that it has in the frame."
            findings.append(Finding("error", "births_without_code", message, born.name, label, remedy=remedy))
        outside = ~born.text[label].isin(frame.text[label].cat.categories).to_numpy()
        fault = "are of births with a code that no frame unit has, which are left out as out of scope"
        findings += born.about(outside, Finding("warning", "births_out_of_scope", fault, column=label))
        born = born.take(np.flatnonzero(~outside))
    return born


def _appended(frame: Table, born: Table) -> Table:
    def codes(label: str) -> pd.Categorical:
        old = frame.text[label]
        new = born.text[label].astype(old.cat.categories.dtype).astype("category")
        return union_categoricals([old, new])

    ids = pd.concat([frame.ids, born.ids], ignore_index=True)
    return replace(
        frame,
        rows=np.concatenate([frame.rows, born.rows]),
        ids=ids,
        text=pd.DataFrame({label: codes(label) for label in frame.text}, ids.index),
        numbers=pd.concat([frame.numbers, born.numbers], ignore_index=True),
    )
