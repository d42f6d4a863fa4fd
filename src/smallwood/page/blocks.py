"""The blocks of a page, other than tables and charts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlencode

import pandas as pd


class Block:
    """Written by the macro of its class's name in templates/blocks.html, unless it has a `widget()`."""


@dataclass(frozen=True)
class Text(Block):
    """A paragraph."""

    text: str


class Heading(Text):
    """A heading within a section."""


class Code(Text):
    """Text that keeps its line breaks and indentation."""


@dataclass(frozen=True)
class Bullets(Block):
    """A list. What stands between backticks is shown as code."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Callout(Block):
    """A list in a tinted box."""

    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Facts(Block):
    """Names with their values."""

    facts: Mapping[str, Any]


@dataclass(frozen=True)
class Figure:
    """One of `Figures`."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Figures(Block):
    """Key figures in large type."""

    figures: Sequence[Figure]


def anchor_of(title: str) -> str:
    """A section's name in a link."""
    return re.sub(r"\W+", "-", title.lower()).strip("-")


@dataclass(frozen=True)
class Link:
    """A place in the page, as the reader should find it. scripts/state.js reads the address."""

    section: str
    """The section's title."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """Options of switches, by their keys."""
    table: str = ""
    """The title of a table or chart to scroll to. The folds around it are opened."""
    filters: Mapping[str, str] = field(default_factory=dict)
    """What to type under the table's headings, in place of the reader's own filters."""

    @property
    def address(self) -> str:
        """The link's `href`."""
        anchor = anchor_of(self.section)
        filters = {f"{anchor}/{self.table}/{heading}": text for heading, text in self.filters.items()}
        query = urlencode({**self.choices, **filters, **({"show": self.table} if self.table else {})})
        return f"#{anchor}?{query}".removesuffix("?")


@dataclass(frozen=True)
class Links(Block):
    """Files beside the page, by name, with what each holds."""

    files: Mapping[str, str]


@dataclass(frozen=True)
class Notice:
    """One of `Notices`."""

    level: Literal["error", "warning", "note", "good"]
    text: str
    detail: str = ""
    link: Link | None = None
    places: Mapping[str, Link] = field(default_factory=dict)
    """Further links, by their text."""


@dataclass(frozen=True)
class Notices(Block):
    """Messages, each marked with its level."""

    notices: Sequence[Notice]


@dataclass(frozen=True)
class Row(Block):
    """Blocks side by side, as far as the screen allows."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Details(Block):
    """Blocks that stay folded, also on paper, until they are opened."""

    summary: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Switch(Block):
    """Alternatives, of which only the chosen one is drawn. Switches with the same key move together."""

    key: str
    options: Mapping[str, Sequence[Block]]
    labels: Mapping[str, str] = field(default_factory=dict)
    """What the reader sees of an option. Default: its name."""


@dataclass(frozen=True)
class Widget(Block):
    """A call of the script's `widgets[name](element, options, frames)`, which draws from data."""

    name: str
    frames: Mapping[str, pd.DataFrame]
    options: Mapping[str, Any]
