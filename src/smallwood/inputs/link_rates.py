"""How much of the frame each register reaches. `units` holds, by register, its rows' frame positions."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.inputs.keys import examples, shown
from smallwood.inputs.tables import Table, fault
from smallwood.numerics.arrays import Bools, Ints
from smallwood.survey.domains import group_codes, group_labels

SIZE_QUANTILES = [0.2, 0.4, 0.6, 0.8, 0.95, 0.99]
"""Finer at the top, where a missed link costs most."""


def _found(unit: Ints, n_units: int) -> Bools:
    return np.bincount(unit + 1, minlength=n_units + 1)[1:] > 0


def link_rates(
    units: Mapping[str, Ints], codes: pd.DataFrame, size: pd.Series | None, strata: list[str]
) -> pd.DataFrame:
    """The share of frame units that each register has: overall, by stratum and by size."""
    groupings = {"overall": (np.zeros(len(codes), dtype=int), ["all"])}
    if units and strata:
        stratum = group_codes(codes, strata)
        groupings["stratum"] = stratum, list(shown(group_labels(codes, strata, stratum)))
    if units and size is not None and size.notna().any():
        groupings["size"] = _size_bands(size)
    rows = []
    for name, unit in units.items():
        found = _found(unit, len(codes))
        for by, (group, labels) in groupings.items():
            counts = zip(labels, np.bincount(group), np.bincount(group, found).astype(int), strict=False)
            for label, total, linked in sorted(counts) if by == "stratum" else counts:
                if total:
                    rows.append((name, by, label, total, linked, linked / total))
    return pd.DataFrame(rows, columns=["source", "by", "group", "units", "linked", "rate"])


def _size_bands(size: pd.Series) -> tuple[Ints, list[str]]:
    edges = np.unique(np.nanquantile(size, SIZE_QUANTILES, method="lower"))
    spelt = [f"{edge:,.0f}" if abs(edge) >= 1000 else f"{edge:.4g}" for edge in edges]
    names = [f"{size.name} up to {edge}" for edge in spelt]
    names += [f"{size.name} over {spelt[-1]}", f"no {size.name}"]
    return np.where(size.isna(), len(edges) + 1, np.searchsorted(edges, size)), names


def unlinked_rows(units: Mapping[str, Ints], tables: Mapping[str, Table]) -> pd.DataFrame:
    """Register rows with no frame unit, and frame units with no register row, with their row in that file."""
    frame = tables["frame"]
    parts = []
    for name, unit in units.items():
        for side, table, rows in [
            ("not_in_frame", tables[f"registers.{name}"], unit < 0),
            ("not_in_register", frame, ~_found(unit, len(frame))),
        ]:
            ids = shown(table.ids[rows])
            parts.append(pd.DataFrame({"source": name, "side": side, "id": ids, "row": table.rows[rows]}))
    return pd.concat(parts or [pd.DataFrame(columns=["source", "side", "id", "row"])], ignore_index=True)


def link_rate_findings(
    units: Mapping[str, Ints], tables: Mapping[str, Table], config: Config
) -> Iterator[Finding]:
    """An error for a register below its `min_link_rate`, and else notes on what did not link."""
    frame = tables["frame"]
    for name, unit in units.items():
        register = tables[f"registers.{name}"]
        floor = config.registers[name].min_link_rate
        found = _found(unit, len(frame))
        absent = int((~found).sum())
        message = f"It has {found.mean():.1%} of the frame's units, and lacks {absent:,}."
        if found.mean() < floor:
            message += f" Its ids look like {examples(register.ids[:3])}"
            message += f", the frame's like {examples(frame.ids[:3])}."
            remedy = (
                f"Check `id`, add a `crosswalk`, or lower `registers.{name}.min_link_rate` from {floor:g}."
            )
            yield Finding("error", "link_rate", message, register.name, count=absent, remedy=remedy)
        elif absent:
            message += " They are estimated without its covariates."
            yield Finding("note", "link_rate", message, register.name, count=absent)
        left_out = fault("not_in_frame", "belong to no frame unit, and are left out", level="note")
        yield from register.about(unit < 0, left_out)
