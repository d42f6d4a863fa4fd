"""What calamine leaves out of an .ods sheet: how its numbers are shown, and formulas that have no result."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from smallwood.inputs.formats.xlsx import Cell

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def special_cells(path: Path, sheet: str) -> Iterator[Cell]:
    """The file holds each number's text, from which its format follows: `01.10` has the format `00.00`."""
    top = 0
    for row in _rows(path, sheet):
        rows = range(top, top + int(row.get(f"{TABLE}number-rows-repeated", 1)))
        top = rows.stop
        left = 0
        for cell in row:
            columns = range(left, left + int(cell.get(f"{TABLE}number-columns-repeated", 1)))
            left = columns.stop
            text = cell.findtext("{*}p") or ""
            has_result = f"{OFFICE}value-type" in cell.attrib or len(cell) > 0
            uncalculated = f"{TABLE}formula" in cell.attrib and not has_result
            if uncalculated or (text and text != cell.get(f"{OFFICE}value", text)):
                number_format = re.sub(r"\d", "0", re.sub(r",(?=\d\d?$)", ".", text))
                yield from (Cell(*place, number_format, uncalculated) for place in product(rows, columns))


def _rows(path: Path, sheet: str) -> Iterator[ElementTree.Element]:
    name = None
    with ZipFile(path) as archive, archive.open("content.xml") as file:
        for event, element in ElementTree.iterparse(file, ["start", "end"]):
            if event == "start" and element.tag == f"{TABLE}table":
                name = element.get(f"{TABLE}name")
            elif event == "end" and element.tag == f"{TABLE}table-row":
                if name == sheet:
                    yield element
                element.clear()
