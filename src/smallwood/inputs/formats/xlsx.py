"""What calamine leaves out of an .xlsx sheet: the number formats, and formulas that have no result."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

PLAIN_FORMATS = {"0": "General", "1": "0", "2": "0.00", "49": "@"}
"""Of the formats that a file gives by number alone, those that suit codes. The others are for amounts."""
FORMULA = re.compile(rb"<(\w+:)?f[ >/]")


class Cell(NamedTuple):
    """Rows and columns are counted from 0."""

    row: int
    column: int
    number_format: str
    uncalculated: bool


def special_cells(path: Path, sheet: str) -> Iterator[Cell]:
    """The cells that have a number format or a formula without a result."""
    with ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        formats = _number_formats(archive)
        part = _part_of(sheet, book, archive)
        if not formats and not FORMULA.search(archive.read(part)):
            return
        # A program that cannot calculate asks for this, and stores nothing or 0 as each result.
        provisional = any(it.get("fullCalcOnLoad") in ("1", "true") for it in book.iterfind("{*}calcPr"))
        for row, column, cell in _cells(archive, part):
            uncalculated = _lacks_result(cell, provisional)
            if uncalculated or cell.get("s", "0") in formats:
                yield Cell(row, column, formats.get(cell.get("s", "0"), "General"), uncalculated)


def _lacks_result(cell: ElementTree.Element, provisional: bool) -> bool:
    if not len(cell) or not cell[0].tag.endswith("}f"):
        return False
    result = cell.findtext("{*}v") or cell.findtext("{*}is/{*}t") or ""
    if provisional:
        return result in ("", "0")
    return not result and cell.get("t") != "str"  # =IF(A1, A1, "") gives an empty text.


def _number_formats(archive: ZipFile) -> dict[str, str]:
    """By the number of the style, the formats that change how a number is spelt."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in styles.iterfind("{*}numFmts/*")}
    known = {**PLAIN_FORMATS, **own}
    formats = [known.get(style.get("numFmtId", "0"), "#,##0") for style in styles.iterfind("{*}cellXfs/*")]
    return {str(style): code for style, code in enumerate(formats) if code.lower() not in ("general", "@")}


def _part_of(sheet: str, book: ElementTree.Element, archive: ZipFile) -> str:
    entry = next(entry for entry in book.iterfind("{*}sheets/*") if entry.get("name") == sheet)
    link = next(value for name, value in entry.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _cells(archive: ZipFile, part: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """A row or a cell without an address follows the one before it."""
    row = 0
    with archive.open(part) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}row"):
                row = int(element.get("r", row + 1))
                column = 0
                for cell in element:
                    column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                    yield row - 1, column - 1, cell
                element.clear()


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def as_shown(value: float, number_format: str) -> str | None:
    """A code as its format spells it: 1.1 under `00.00`, like 110 under `00\\.00`, is `01.10`.

    None if the format hides digits, or is too intricate to follow.
    """
    tokens = re.findall(r'"[^"]*"|\\.|.', number_format.removesuffix(";@"))
    if value < 0 or not all(re.fullmatch(r'[0#. /-]|"[^"]*"|\\.', token) for token in tokens):
        # A format for amounts, such as #,##0, adds nothing to a whole number unless it pads it.
        pads = re.search(r"(?<![.0])00", number_format)
        return f"{value:.0f}" if value.is_integer() and not pads else None
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [position for position, token in enumerate(tokens) if token in ("0", "#")]
    before = [position for position in places if position < point]
    if not before or "#" in tokens[point:]:
        return None
    spelt = f"{value:.{len(places) - len(before)}f}"
    if float(spelt) != value:
        return None
    digits = list(spelt.lstrip("0").replace(".", ""))
    text = [token.strip('"').removeprefix("\\") for token in tokens]
    for position in reversed(places):
        text[position] = digits.pop() if digits else tokens[position].strip("#")
    text[places[0]] = "".join(digits) + text[places[0]]
    return "".join(text)
