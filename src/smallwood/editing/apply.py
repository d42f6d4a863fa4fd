"""Apply the treatments to the linked data, so that every later stage honours them."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from smallwood.config import Config
from smallwood.editing.demography import with_deaths_and_mergers
from smallwood.editing.reclassification import reclassified
from smallwood.editing.treatments import read_treatments
from smallwood.editing.values import mark_lapsed, with_values_treated
from smallwood.findings import stop_on_errors
from smallwood.inputs.keys import match, shown
from smallwood.survey.linked import Linked

RECORDED = ["id", "column", "action", "value", "new_value", "into", "reason", "outcome"]


def treated(
    linked: Linked, frame_codes: Mapping[str, pd.Series], config: Config, given: pd.DataFrame | None = None
) -> Linked:
    """The linked data after all treatments, with the record of them as the table `treatments`.

    `frame_codes` has the columns that the round's codes are derived from.
    """
    ids = linked.ids
    treatments = read_treatments(config, ids, given)
    if treatments is None:
        return linked
    linked = with_values_treated(linked, treatments, config)
    linked = reclassified(linked, treatments, frame_codes, config)
    stop_on_errors(treatments.findings)
    linked = with_deaths_and_mergers(linked, treatments, config)
    rows = treatments.rows
    # A query on a unit that took over others shows the sum of their covariates.
    lapsed = rows[(rows["action"] == "confirm") & (rows["outcome"] == "lapsed")]
    if len(lapsed) and "successor" in linked.selected:
        lapsed = lapsed.assign(unit=match(ids.iloc[lapsed["unit"]], linked.ids).position)
        mark_lapsed(linked, treatments, lapsed[lapsed["unit"] >= 0])
    # In the frame's order and spelling, so that the file's have no say in what is stored.
    record = rows.assign(id=shown(ids.iloc[rows["unit"]]).to_numpy()).sort_values(["unit", *RECORDED])
    record = record[RECORDED].astype("str").drop_duplicates(ignore_index=True)
    tables = {**linked.tables, "treatments": record}
    return replace(linked, tables=tables, findings=[*linked.findings, *treatments.findings])
