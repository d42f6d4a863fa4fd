"""Maps of areas. Their outlines are part of the page, so they need no tiles and work offline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats
from smallwood.page.blocks import Block, Widget
from smallwood.page.columns import Column, resolve

Rings = Mapping[str, Sequence[Floats]]
"""By an area's code: the outlines of its parts and their holes."""
GRID = 1500
"""Steps across a map. They are finer than a screen shows, and bound the size of the most detailed outline."""


@dataclass(frozen=True)
class Map(Block):
    """Areas coloured by one of the `measures` at a time, beside a table of the figures."""

    title: str
    frame: pd.DataFrame
    """With each row's `area` as in `shapes`, its `name`, and `hidden`: why it is, or else an empty text."""
    shapes: pd.DataFrame
    """As `outlines` gives them."""
    heading: str
    """What the areas are."""
    measures: Sequence[Column]
    columns: Sequence[Column | str] = ()
    """Further columns for the table."""
    by: str = ""
    """Where an area has several rows: what the column `part` is, whose values each have a map."""

    def widget(self) -> Widget:
        """The script's call. No figure of a hidden area enters the page."""
        measures = [resolve(column, self.frame) for column in self.measures]
        columns = [resolve(column, self.frame) for column in self.columns]
        figures = self.frame[[column.name for column in [*measures, *columns]]]
        data = self.frame[["area", "name", "hidden", *(["part"] if self.by else [])]]
        data = pd.concat([data, figures.mask(data["hidden"] != "", axis=0)], axis=1)
        options = {"title": self.title, "heading": self.heading, "by": self.by}
        described = {"measures": list(map(asdict, measures)), "columns": list(map(asdict, columns))}
        return Widget("map", {"data": data, "shapes": self.shapes}, options | described)


class Atlas:
    """The boundaries of several variables' areas."""

    def __init__(self, boundaries: Mapping[str, Rings]) -> None:
        self._boundaries = boundaries
        self._shapes: dict[tuple[str, frozenset[str]], pd.DataFrame] = {}

    def covers(self, codes: pd.DataFrame) -> bool:
        """Whether any column is a variable with boundaries."""
        return any(variable in self._boundaries for variable in codes)

    def maps(
        self,
        title: str,
        codes: pd.DataFrame,
        names: pd.DataFrame,
        figures: pd.DataFrame,
        measures: Sequence[Column],
        columns: Sequence[Column | str] = (),
    ) -> list[Block]:
        """A map for each column of `codes` that has boundaries. `names` is `codes` as readers see it."""
        maps: list[Block] = []
        for position, variable in enumerate(codes):
            rings = spelled_as(self._boundaries.get(variable, {}), codes[variable])
            wanted = frozenset(codes[variable]).intersection(rings)
            if not wanted:
                continue
            if (variable, wanted) not in self._shapes:
                self._shapes[variable, wanted] = outlines(rings, wanted)
            others = names.iloc[:, np.arange(names.shape[1]) != position]
            parts = [" / ".join(row) for row in others.to_numpy()]
            frame = figures.assign(area=codes[variable], name=names.iloc[:, position], part=parts)
            shapes = self._shapes[variable, wanted]
            maps.append(
                Map(title, frame, shapes, names.columns[position], measures, columns, " / ".join(others))
            )
        return maps


def spelled_as(rings: Rings, codes: Collection[str]) -> Rings:
    """The areas under these codes, where they differ only in letter case, outer spaces or leading zeros."""

    def by_essence(texts: set[str]) -> dict[str, str]:
        essence = pd.Series(list(texts), [text.strip().casefold().lstrip("0") for text in texts])
        return essence[~essence.index.duplicated(keep=False)].to_dict()

    spare = by_essence(set(rings) - set(codes))
    lacking = by_essence(set(codes) - set(rings))
    spelling = {spare[essence]: lacking[essence] for essence in spare.keys() & lacking.keys()}
    return {spelling.get(area, area): own for area, own in rings.items()}


def outlines(rings: Rings, wanted: Collection[str]) -> pd.DataFrame:
    """Each `area` with its SVG `path` and middle, in a `width` and `height` that fit the `wanted` ones.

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
    rows = []
    # The other areas come first, so that they lie underneath.
    for area in sorted(rings, key=lambda area: area in wanted):
        placed = [
            np.rint((projected(ring) - corner) * scale).clip(0, frame).astype(int) for ring in rings[area]
        ]
        if placed := [ring for ring in placed if area in wanted or np.ptp(ring, axis=0).all()]:
            largest = max(placed, key=lambda ring: np.ptp(ring, axis=0).prod())
            middle = (largest.min(axis=0) + largest.max(axis=0)) // 2
            rows.append((area, "".join(map(_path, placed)), *middle, *frame))
    return pd.DataFrame(rows, columns=["area", "path", "x", "y", "width", "height"])


def _path(ring: np.ndarray) -> str:
    steps = np.diff(ring, axis=0)
    moves = " ".join(map(str, steps[steps.any(axis=1)].ravel()))
    return f"M{ring[0, 0]} {ring[0, 1]}l{moves or '0 0'}z"
