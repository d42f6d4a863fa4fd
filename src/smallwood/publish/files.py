"""Write the public files."""

from pathlib import Path

from smallwood.page import Page
from smallwood.publish.csv_file import spreadsheet_csv
from smallwood.publish.release import Publication
from smallwood.publish.sdmx import sdmx_files
from smallwood.publish.workbook import workbook


def quality_report(publication: Publication) -> bytes:
    """The page `quality.html`."""
    subtitle = "Quality report" + (f" by {publication.source}" if publication.source else "")
    subtitle += ", under the headings of the Single Integrated Metadata Structure (SIMS)"
    return Page(publication.title, publication.quality, subtitle).html().encode()


def data_files(publication: Publication, stem: str = "estimates") -> dict[str, bytes]:
    """By name, the files with the figures. For several periods, these need a column `period`."""
    files = {f"{stem}.csv": spreadsheet_csv(publication), f"{stem}.xlsx": workbook(publication)}
    if publication.has_period:
        files[f"{stem}.sdmx.csv"], files["structure.xml"] = sdmx_files(publication)
    return files


def write_publication(publication: Publication, folder: Path) -> None:
    """Equal publications give equal bytes. Nothing is written until all files are made."""
    contents = data_files(publication) | {"quality.html": quality_report(publication)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
