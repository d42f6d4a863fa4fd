"""Maps of areas. Their outlines are part of the page, so they need no tiles and work offline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats
from smallwood.page.blocks import Block, Widget
from smallwood.page.columns import Column, resolve

GRID = 1500
"""Steps across a map. They are finer than a screen shows, and bound the size of the most detailed outline."""


@dataclass(frozen=True)
class Map(Block):
    """Areas coloured by one of the `measures` at a time, beside a table of the figures."""

    title: str
    frame: pd.DataFrame
    shapes: pd.DataFrame
    """As `outlines` gives them."""
    area: str
    """The column of the areas' codes."""
    name: str
    """The column of the areas' names."""
    measures: Sequence[Column]
    columns: Sequence[Column | str] = ()
    """Further columns for the table."""
    hidden: str | None = None
    """The column that says why an area is hidden, if it is. No figure of a hidden area enters the page."""
    by: str | None = None
    """The column whose values each have a map, where an area has several rows."""
    note: str = ""

    def widget(self) -> Widget:
        """The script's call, with only the columns that the map shows."""
        measures = [resolve(column, self.frame) for column in self.measures]
        columns = [resolve(column, self.frame) for column in self.columns]
        figures = self.frame[[column.name for column in [*measures, *columns]]]
        if self.hidden:
            figures = figures.mask(self.frame[self.hidden].fillna("") != "", axis=0)
        names = self.frame[list(dict.fromkeys(filter(None, [self.area, self.name, self.hidden, self.by])))]
        options = {key: getattr(self, key) for key in ["title", "area", "name", "hidden", "by", "note"]}
        options |= {"measures": list(map(asdict, measures)), "columns": list(map(asdict, columns))}
        return Widget("map", {"data": pd.concat([names, figures], axis=1), "shapes": self.shapes}, options)


def outlines(rings: Mapping[str, Sequence[Floats]], wanted: Collection[str]) -> pd.DataFrame:
    """An SVG `path` for each `area`, in a frame of `width` and `height` that is fitted to the `wanted` ones.

    Longitudes are shrunk by the cosine of the middle latitude, which keeps the shapes of a country true.
    Coordinates beyond the range of degrees are taken as projected already.
    """
    points = np.vstack([ring for area in rings if area in wanted for ring in rings[area]])
    is_degrees = bool((np.abs(points) <= [360, 90]).all())
    wraps = is_degrees and np.ptp(points[:, 0] % 360) < np.ptp(points[:, 0]) - 180
    latitude = (points[:, 1].min() + points[:, 1].max()) / 2
    stretch = np.cos(np.radians(latitude)) if is_degrees else 1

    def projected(ring: Floats) -> Floats:
        return np.column_stack([(ring[:, 0] % 360 if wraps else ring[:, 0]) * stretch, -ring[:, 1]])

    corner = projected(points).min(axis=0)
    size = projected(points).max(axis=0) - corner
    scale = GRID / (size.max() or 1)
    frame = np.rint(size * scale).astype(int)
    paths = {}
    # The other areas come first, so that they lie underneath.
    for area in sorted(rings, key=lambda area: area in wanted):
        placed = [
            np.rint((projected(ring) - corner) * scale).clip(0, frame).astype(int) for ring in rings[area]
        ]
        paths[area] = "".join(_path(ring) for ring in placed if area in wanted or np.ptp(ring, axis=0).all())
    table = pd.DataFrame(
        {"area": list(paths), "path": list(paths.values()), "width": frame[0], "height": frame[1]}
    )
    return table[table["path"] != ""]


def _path(ring: np.ndarray) -> str:
    steps = np.diff(ring, axis=0)
    moves = " ".join(map(str, steps[steps.any(axis=1)].ravel()))
    return f"M{ring[0, 0]} {ring[0, 1]}l{moves or '0 0'}z"
