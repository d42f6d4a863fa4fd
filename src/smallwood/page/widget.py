"""The blocks that a script draws from data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from smallwood.page.blocks import Block
from smallwood.page.store import Store


class Drawn(Block, ABC):
    macro = "drawn"

    @abstractmethod
    def widget(self) -> "Widget": ...


@dataclass(frozen=True)
class Widget(Drawn):
    """A call of the script's `widgets[name](element, options, frames)`."""

    name: str
    frames: Mapping[str, pd.DataFrame]
    options: Mapping[str, Any] = field(default_factory=dict)

    def widget(self) -> "Widget":
        return self

    def call(self, store: Store) -> dict[str, Any]:
        frames = {name: store.add(frame) for name, frame in self.frames.items()}
        return {"name": self.name, "options": self.options, "frames": frames}
