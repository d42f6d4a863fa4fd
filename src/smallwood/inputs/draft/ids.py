"""Guess the columns that link a table to the frame."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from smallwood.errors import InputError
from smallwood.inputs.cells import as_text, matches
from smallwood.inputs.headers import plain
from smallwood.inputs.keys import match
from smallwood.inputs.tables import Raw
from smallwood.numerics.arrays import Ints

ID_NAME = re.compile(r"(^|[\W_])(id|key|code|nr|no|number|ref|reference)$|^id[\W_]")
HEAD = 2000
MIN_DISTINCT = 0.9
"""Less than 1, so that a frame with a few duplicate ids gets a config and then a clear error."""
MAX_CANDIDATES = 3


class Link(NamedTuple):
    """A table's id column, and the frame's column that it matches."""

    frame_column: str
    column: str
    unit: Ints
    """Each row's frame position, or -1."""
    repeated: bool


def _candidates(table: Raw, distinct: float) -> list[str]:
    """Columns that could be ids: those named like one first, then from the left."""
    found = []
    for label in table.data:
        head = as_text(table.data[label].iloc[:HEAD]).dropna()
        fractional = matches(head, r"-?\d+[.,]\d*[1-9]").any()
        if head.nunique() >= max(distinct * min(HEAD, len(table.data)), 1) and not fractional:
            found.append(label)
    return sorted(found, key=lambda label: not ID_NAME.search(plain(label)))


def frame_keys(frame: Raw) -> dict[str, pd.Series]:
    """The frame's likeliest id columns."""
    labels = _candidates(frame, MIN_DISTINCT)[:MAX_CANDIDATES]
    if not labels:
        raise InputError(
            f"{frame.name}: no single column identifies its units. Give the frame first, then the survey. "
            "For a composite key, write the config by hand with `id: [first, second]`."
        )
    return {label: as_text(frame.data[label]) for label in labels}


def best_link(table: Raw, keys: dict[str, pd.Series]) -> Link | None:
    """The first pair of columns, those of one name before the others, by which most of the rows link."""
    own = _candidates(table, 0.02)
    pairs = [(key, label) for key in keys for label in own if plain(key) == plain(label)]
    named = [pair for pair in pairs if pair[0] == next(iter(keys)) or ID_NAME.search(plain(pair[0]))]
    for key, label in [*named, *((key, label) for key in keys for label in own[:MAX_CANDIDATES])]:
        unit = match(as_text(table.data[label]).to_frame(), keys[key].to_frame()).position
        linked = unit[unit >= 0]
        if len(linked) > 0.5 * min(len(unit), len(keys[key])) or (len(linked) and (key, label) in named):
            return Link(key, label, unit, repeated=bool(np.bincount(linked).max() > 1))
    return None
