"""Charts. The browser draws them as SVG at the width that it has."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
import pandas as pd

from smallwood.page.blocks import Block, Widget
from smallwood.page.columns import Column, resolve

BOX_QUANTILES = {"p5": 0.05, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p95": 0.95}


@dataclass(frozen=True)
class Chart(Block):
    """The columns `x` and `y` of a frame, drawn as the subclass says."""

    title: str
    frame: pd.DataFrame
    x: Column | str
    y: Column | str
    series: str | None = None
    """The column that decides the colour."""
    label: str | None = None
    """The column that names a point under the pointer."""
    reference: float | Literal["diagonal"] | None = None
    """A line to compare with: at a value of y, or of x where y is a category."""
    bounds: tuple[str, str] | None = None
    """For `Dots` and `Lines`: the columns of each interval's ends."""
    note: str = ""

    def widget(self) -> Widget:
        """The script's call, with only the columns that the chart shows."""
        x = resolve(self.x, self.frame)
        y = resolve(self.y, self.frame)
        options = {"kind": type(self).__name__.lower(), "x": asdict(x), "y": asdict(y)}
        for name in ["title", "series", "label", "reference", "bounds", "note"]:
            options[name] = getattr(self, name)
        return Widget("chart", {"data": self._data(x.name, y.name)}, options)

    def _data(self, x: str, y: str) -> pd.DataFrame:
        names = filter(None, [self.label, self.series, y, x, *(self.bounds or ())])
        return self.frame[list(dict.fromkeys(names))]


class Scatter(Chart):
    """A point for each row."""


class Lines(Chart):
    """A line for each series, in a band if there are `bounds`. Texts in x keep their order."""


class Bars(Chart):
    """A horizontal bar of length x for each category y."""


class Dots(Chart):
    """A point at x for each category y, with an interval if there are `bounds`."""


class Boxes(Chart):
    """The median, quartiles and 5th and 95th percentiles of the finite x in each category y."""

    def _data(self, x: str, y: str) -> pd.DataFrame:
        groups = list(dict.fromkeys(filter(None, [y, self.series])))
        finite = self.frame[np.isfinite(self.frame[x].astype(float))]
        rows = [
            [*group, len(values), *np.quantile(values, list(BOX_QUANTILES.values()))]
            for group, values in finite.groupby(groups, sort=False)[x]
        ]
        return pd.DataFrame(rows, columns=[*groups, "points", *BOX_QUANTILES])
