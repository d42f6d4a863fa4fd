"""`smallwood.plan`: a sample's plan for a table in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from smallwood.errors import InputError
from smallwood.inputs.headers import column_named
from smallwood.inputs.tables import Raw
from smallwood.study.loading import parse_study
from smallwood.study.planning import plan_of
from smallwood.study.reading import read_frame

ROW = "(row)"
"""A column that carries each unit's row through the linkage, which sorts by id."""


def plan(
    frame: pd.DataFrame, config: Mapping[str, Any], registers: Mapping[str, pd.DataFrame] | None = None
) -> pd.DataFrame:
    """The id, `stratum` and `inclusion_probability` of each frame unit, in the frame's order.

    `config` has the keys of a study, of which only `sampling` is needed. `frame` may stand for `population`.
    """
    if not isinstance(frame, pd.DataFrame) or not isinstance(config, Mapping):
        raise InputError("smallwood.plan takes the frame as a DataFrame, and the config as a dict.")
    settings = {"targets": {"(target)": {}}, **config}
    source = settings.pop("frame", None) or settings.get("population", {})
    study = parse_study({**settings, "population": {**source, "path": "frame", "synthetic": None}}, "config")
    table = Raw.given("frame", frame).data
    units = read_frame(study, [ROW], table.assign(**{ROW: np.arange(len(table), dtype=float)}), registers)
    planned = plan_of(units, study)
    rows = units.numbers[ROW].to_numpy(int)
    order = np.argsort(rows)
    ids = table[[column_named(name, table.columns) for name in study.population.id]]
    result = ids.iloc[rows[order]].reset_index(drop=True)
    result["stratum"] = pd.array(planned.names, dtype="str")[planned.stratum[order]]
    result["inclusion_probability"] = planned.probabilities[order]
    return result
