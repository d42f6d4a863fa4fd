"""Self-contained HTML pages, described as sections of blocks. Nothing here knows about surveys."""

from smallwood.report.page.blocks import (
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
from smallwood.report.page.charts import Bars, Boxes, Dots, Lines, Scatter
from smallwood.report.page.columns import Column
from smallwood.report.page.document import Page, Section
from smallwood.report.page.tables import PlainTable, Table
from smallwood.report.page.widget import Widget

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
