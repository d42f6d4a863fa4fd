"""Self-contained HTML pages, described as sections of blocks. Nothing here knows about surveys."""

from smallwood.page.blocks import (
    Block,
    Bullets,
    Callout,
    Code,
    Details,
    Facts,
    Figure,
    Figures,
    Heading,
    Notice,
    Notices,
    Row,
    Switch,
    Text,
)
from smallwood.page.charts import Bars, Boxes, Dots, Lines, Scatter
from smallwood.page.columns import Column
from smallwood.page.document import Page, Section
from smallwood.page.tables import PlainTable, Table
from smallwood.page.widget import Widget

__all__ = [
    "Bars",
    "Block",
    "Boxes",
    "Bullets",
    "Callout",
    "Code",
    "Column",
    "Details",
    "Dots",
    "Facts",
    "Figure",
    "Figures",
    "Heading",
    "Lines",
    "Notice",
    "Notices",
    "Page",
    "PlainTable",
    "Row",
    "Scatter",
    "Section",
    "Switch",
    "Table",
    "Text",
    "Widget",
]
