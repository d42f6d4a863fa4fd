"""The blocks that hold words or other blocks. Each has a macro in templates/blocks.html."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal


class Block:
    macro: ClassVar[str]


@dataclass(frozen=True)
class Text(Block):
    macro = "text"
    text: str


@dataclass(frozen=True)
class Heading(Block):
    macro = "heading"
    text: str


@dataclass(frozen=True)
class Code(Block):
    macro = "code"
    text: str


@dataclass(frozen=True)
class Bullets(Block):
    macro = "bullets"
    lines: Sequence[str]


@dataclass(frozen=True)
class Callout(Block):
    macro = "callout"
    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Facts(Block):
    macro = "facts"
    facts: Mapping[str, Any]


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Figures(Block):
    """Key figures in large type."""

    macro = "figures"
    figures: Sequence[Figure]


@dataclass(frozen=True)
class Notice:
    level: Literal["error", "warning", "note", "good"]
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Notices(Block):
    macro = "notices"
    notices: Sequence[Notice]


@dataclass(frozen=True)
class Row(Block):
    """Blocks side by side, as far as the screen allows."""

    macro = "row"
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Details(Block):
    """Blocks that stay folded, also on paper, until they are opened."""

    macro = "details"
    summary: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Switch(Block):
    """Alternatives, of which only the chosen one is drawn. Switches with the same key move together."""

    macro = "switch"
    key: str
    options: Mapping[str, Sequence[Block]]
