"""Column names as people type them: letter case, stray spaces and a space for an underscore don't count."""

import unicodedata
from collections.abc import Iterable, Sequence

HEAD_ROWS = 100
"""The header is looked for in this many rows."""
ALL_OTHERS = "*"
"""Among the names of the columns to read, this asks for all the rest too."""


def plain(name: object) -> str:
    """The spelling by which names are compared."""
    text = unicodedata.normalize("NFC", str(name)).replace("\ufeff", "").replace("_", " ")
    return " ".join(text.split()).casefold()


def columns_named(name: str, header: Iterable[str]) -> list[str]:
    """The columns of exactly this name, or else those that differ only in case and spaces."""
    alike = [label for label in header if plain(label) == plain(name)]
    return [label for label in alike if label == name] or alike


def column_named(name: str, header: Iterable[str]) -> str:
    """The first of `columns_named`, for a column that is known to be there."""
    return columns_named(name, header)[0]


def positions_of(names: Sequence[str] | None, header: Sequence[str]) -> list[int]:
    """Where the columns to read are. None asks for all that have a name."""
    wanted = {plain(name) for name in (header if names is None or ALL_OTHERS in names else names)} - {""}
    return [position for position, label in enumerate(header) if plain(label) in wanted]


def header_position(head: Sequence[Sequence[str]], names: Iterable[str] | None) -> int:
    """Below any title: the first row with the most of the wanted names, or else with the most cells."""
    wanted = {plain(name) for name in names or []}
    found = [len(wanted & {plain(cell) for cell in row}) for row in head]
    if any(found):
        return found.index(max(found))
    filled = [len({plain(cell) for cell in row} - {""}) for row in head]
    # A title has fewer cells than half of a full row.
    return next((position for position, count in enumerate(filled) if 2 * count > max(filled)), 0)
