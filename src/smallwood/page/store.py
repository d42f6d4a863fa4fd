"""A page's data, packed so that the browser decodes only what it shows. scripts/store.js unpacks it."""

import base64
import hashlib
import json
import zlib
from typing import Any

import numpy as np
import pandas as pd

from smallwood.page.blocks import Widget
from smallwood.page.formats import shown


class Store:
    """Frames by the digest of their content, so that one which several blocks show is stored once."""

    def __init__(self) -> None:
        self.packed: dict[str, dict[str, Any]] = {}
        # Holding a frame keeps its id from being reused.
        self._seen: dict[int, tuple[pd.DataFrame, str]] = {}

    def call(self, widget: Widget) -> dict[str, Any]:
        """Store the widget's frames, and give what the script needs to draw it."""
        frames = {name: self._add(frame) for name, frame in widget.frames.items()}
        return {"name": widget.name, "options": widget.options, "frames": frames}

    def _add(self, frame: pd.DataFrame) -> str:
        if id(frame) not in self._seen:
            packed = pack(frame)
            key = "data-" + hashlib.sha256(json.dumps(packed).encode()).hexdigest()[:16]
            self.packed[key] = packed
            self._seen[id(frame)] = frame, key
        return self._seen[id(frame)][1]


def pack(frame: pd.DataFrame) -> dict[str, Any]:
    """Each column as doubles, without loss. A text column holds positions in its list of levels."""
    levels = {}
    numbers = np.empty((frame.shape[1], len(frame)), dtype="<f8")
    for position, (_, values) in enumerate(frame.items()):
        if pd.api.types.is_any_real_numeric_dtype(values):
            numbers[position] = values.to_numpy(dtype=float, na_value=np.nan)
        else:
            if values.dtype != "str":
                values = values.astype(object).map(shown, na_action="ignore")
            numbers[position], distinct = pd.factorize(values)
            levels[position] = distinct.tolist()
    # The first bytes of all numbers, then the second bytes, and so on: alike bytes compress better.
    planes = numbers.view(np.uint8).reshape(-1, 8).T.tobytes()
    return {
        "names": list(map(str, frame.columns)),
        "levels": levels,
        "bytes": base64.b64encode(zlib.compress(planes, level=3)).decode(),
    }
