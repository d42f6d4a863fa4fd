"""A whole page as one file, with a content security policy that lets it load nothing."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from smallwood.page import formats
from smallwood.page.blocks import Block, anchor_of
from smallwood.page.store import Store

HERE = Path(__file__).parent
STYLES = [HERE / "styles" / f"{name}.css" for name in ["page", "blocks", "tables", "charts", "print"]]
# The others register their widgets with dom.js, so it goes first.
SCRIPTS = sorted((HERE / "scripts").glob("*.js"), key=lambda path: (path.stem != "dom", path))

TEMPLATES = Environment(
    loader=FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(shown=formats.shown)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


@dataclass(frozen=True)
class Section:
    """A part of the page, with an entry in its navigation."""

    title: str
    blocks: Sequence[Block]
    intro: str = ""

    @property
    def anchor(self) -> str:
        """The section's name in a link."""
        return anchor_of(self.title)


@dataclass(frozen=True)
class Page:
    """A title and sections."""

    title: str
    sections: Sequence[Section]
    subtitle: str = ""
    banner: str = ""
    """A marking above the title, such as "Confidential"."""
    toolbar: Sequence[str] = ()
    """The keys of the switches whose drop-downs stay at the top of the screen."""
    scripts: Sequence[Path] = ()
    """Files that define further widgets."""

    def html(self) -> str:
        """The whole file. It has a script only if a block needs one."""
        store = Store()
        body = TEMPLATES.get_template("body.html").render(page=self, store=store)
        style = _joined(STYLES)
        is_scripted = bool(store.packed) or "<template" in body
        script = _joined([*SCRIPTS, *self.scripts]) if is_scripted else ""
        return TEMPLATES.get_template("page.html").render(
            page=self, body=body, store=store, style=style, script=script, digest=_digest
        )


def _joined(paths: Iterable[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _digest(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
