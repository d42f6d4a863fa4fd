"""How much of the frame each register reaches."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.inputs.keys import shown
from smallwood.inputs.linkage import examples
from smallwood.inputs.tables import Table
from smallwood.numerics.arrays import Bools, Ints
from smallwood.survey.domains import group_codes, group_labels

SIZE_QUANTILES = [0.2, 0.4, 0.6, 0.8, 0.95, 0.99]
Grouping = tuple[Ints, list[str]]


def found_units(unit: Ints, n_units: int) -> Bools:
    return np.bincount(unit + 1, minlength=n_units + 1)[1:] > 0


def link_rates(
    units: Mapping[str, Ints], codes: pd.DataFrame, size: pd.Series | None, config: Config
) -> pd.DataFrame:
    """`units` holds, for each register, the frame position of its rows."""
    columns = ["source", "by", "group", "units", "linked", "rate"]
    groupings: dict[str, Grouping] = {"overall": (np.zeros(len(codes), dtype=int), ["all"])}
    if units and config.design.strata:
        stratum = group_codes(codes, config.design.strata)
        labels = group_labels(codes, config.design.strata, stratum)
        groupings["stratum"] = stratum, list(shown(labels))
    if units and size is not None and size.notna().any():
        groupings["size"] = _size_bands(size)
    tables = []
    for name, unit in units.items():
        found = found_units(unit, len(codes))
        for by, (group, names) in groupings.items():
            total, linked = (np.bincount(rows, minlength=len(names)) for rows in (group, group[found]))
            table = pd.DataFrame(dict(zip(columns, [name, by, names, total, linked], strict=False))).query(
                "units > 0"
            )
            tables.append(table.sort_values("group") if by == "stratum" else table)
    if not tables:
        return pd.DataFrame(columns=columns)
    rates = pd.concat(tables, ignore_index=True)
    return rates.assign(rate=rates["linked"] / rates["units"])


def _size_bands(size: pd.Series) -> Grouping:
    edges = np.unique(np.nanquantile(size, SIZE_QUANTILES, method="lower"))
    spelt = [f"{edge:,.0f}" if abs(edge) >= 1000 else f"{edge:.4g}" for edge in edges]
    names = [
        *(f"{size.name} up to {edge}" for edge in spelt),
        f"{size.name} over {spelt[-1]}",
        f"no {size.name}",
    ]
    return np.where(size.isna(), len(edges) + 1, np.searchsorted(edges, size)), names


def unlinked_rows(units: Mapping[str, Ints], tables: Mapping[str, Table]) -> pd.DataFrame:
    """Register rows with no frame unit, and frame units with no register row, with their row in that file."""
    frame, parts = tables["frame"], []
    for name, unit in units.items():
        sides = {
            "not_in_frame": (tables[f"registers.{name}"], unit < 0),
            "not_in_register": (frame, ~found_units(unit, len(frame))),
        }
        for side, (table, rows) in sides.items():
            ids = shown(table.ids[rows]).reset_index(drop=True)
            parts.append(pd.DataFrame({"source": name, "side": side, "id": ids, "row": table.rows[rows]}))
    return (
        pd.concat(parts, ignore_index=True)
        if parts
        else pd.DataFrame(columns=["source", "side", "id", "row"])
    )


def link_rate_findings(
    units: Mapping[str, Ints], tables: Mapping[str, Table], config: Config
) -> Iterator[Finding]:
    frame = tables["frame"]
    for name, unit in units.items():
        register, floor = tables[f"registers.{name}"], config.registers[name].min_link_rate
        found = found_units(unit, len(frame))
        absent = int((~found).sum())
        message = f"It has {found.mean():.1%} of the frame's units, and lacks {absent:,}."
        if found.mean() < floor:
            own, frames = examples(register.ids[:3]), examples(frame.ids[:3])
            sample = f" Its ids look like {own}, the frame's like {frames}."
            remedy = (
                f"Check `id`, add a `crosswalk`, or lower `registers.{name}.min_link_rate` from {floor:g}."
            )
            yield Finding("error", "link_rate", message + sample, register.name, count=absent, remedy=remedy)
        elif absent:
            message += " They are estimated without its covariates."
            yield Finding("note", "link_rate", message, register.name, count=absent)
        yield from register.about(
            unit < 0, Finding("note", "not_in_frame", "belong to no frame unit, and are left out")
        )
