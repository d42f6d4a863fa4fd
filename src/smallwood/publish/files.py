"""Write the public files."""

from pathlib import Path

from smallwood.page import Page
from smallwood.publish.release import Publication
from smallwood.publish.text_files import sdmx_csv, spreadsheet_csv
from smallwood.publish.workbook import workbook


def quality_report(publication: Publication) -> bytes:
    subtitle = "Quality report" + (f" by {publication.source}" if publication.source else "")
    subtitle += ", under the headings of the Single Integrated Metadata Structure (SIMS)"
    return Page(publication.title, publication.quality, subtitle).html().encode()


FILES = {
    "estimates.csv": spreadsheet_csv,
    "estimates.xlsx": workbook,
    "estimates.sdmx.csv": sdmx_csv,
    "quality.html": quality_report,
}


def write_publication(publication: Publication, folder: Path) -> None:
    """Equal publications give equal bytes. Nothing is written until all files are made."""
    contents = {name: make(publication) for name, make in FILES.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
