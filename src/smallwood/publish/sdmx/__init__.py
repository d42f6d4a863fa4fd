"""The figures as SDMX-CSV 2, with the structure that describes them in SDMX-ML."""

from smallwood.publish.csv_file import csv_text
from smallwood.publish.release import Publication
from smallwood.publish.sdmx.columns import columns_of
from smallwood.publish.sdmx.mapping import mapped, table_of
from smallwood.publish.sdmx.structure import Structure, structure_xml


def sdmx_files(publication: Publication) -> tuple[bytes, bytes]:
    """The data and their structure. Raises an `InputError` unless the one agrees with the other."""
    settings = publication.sdmx
    xml = publication.sdmx_structure
    given = Structure.read(xml, settings) if xml else None
    columns = mapped(columns_of(publication), settings, given)
    xml = xml or structure_xml(columns, settings, publication.title)
    structure = given or Structure.read(xml, settings)
    table = table_of(columns, structure, skip_unlisted=settings.skip_unlisted)
    structure.validate(table)
    # The action R(eplace) makes a receiver drop a value that a revision no longer gives.
    header = {"STRUCTURE": structure.kind, "STRUCTURE_ID": structure.id, "ACTION": "R"}
    return csv_text(table.assign(**header)[[*header, *table]]).encode(), xml.encode()
