"""Write the public files."""

from collections.abc import Mapping
from pathlib import Path

from smallwood.page.maps import Rings
from smallwood.publish.csv_file import spreadsheet_csv
from smallwood.publish.public_page import quality_report
from smallwood.publish.release import Publication
from smallwood.publish.sdmx import sdmx_files
from smallwood.publish.workbook import workbook


def data_files(publication: Publication, stem: str = "estimates") -> dict[str, bytes]:
    """By name, the files with the figures. For several periods, these need a column `period`."""
    files = {f"{stem}.csv": spreadsheet_csv(publication), f"{stem}.xlsx": workbook(publication)}
    if publication.has_period:
        files[f"{stem}.sdmx.csv"], files["structure.xml"] = sdmx_files(publication)
    return files


def write_publication(
    publication: Publication, folder: Path, boundaries: Mapping[str, Rings] | None = None
) -> None:
    """Equal publications give equal bytes. Nothing is written until all files are made."""
    contents = data_files(publication)
    contents["quality.html"] = quality_report(publication, list(contents), boundaries)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
