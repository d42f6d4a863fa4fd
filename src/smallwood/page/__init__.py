"""Self-contained HTML pages, described as sections of blocks. Nothing here knows about surveys."""

# ruff: noqa: F401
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
    Link,
    Links,
    Notice,
    Notices,
    Row,
    Switch,
    Text,
    Widget,
)
from smallwood.page.charts import Bars, Boxes, Dots, Lines, Scatter
from smallwood.page.columns import Column
from smallwood.page.document import Page, Section
from smallwood.page.maps import Atlas, Map
from smallwood.page.tables import PlainTable, Table
