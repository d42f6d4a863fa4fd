"""The page `quality.html`: the main figures, how to read them, maps, and the quality report.

It sees only the `Publication`, so it can hold no figure that the data files hide.
"""

from collections.abc import Iterable, Mapping

import pandas as pd

from smallwood.page import (
    Atlas,
    Block,
    Column,
    Facts,
    Heading,
    Links,
    Page,
    PlainTable,
    Section,
    Switch,
    Text,
)
from smallwood.page.formats import MISSING, labelled, percent
from smallwood.page.maps import Rings
from smallwood.publish import wording
from smallwood.publish.publication import codes_of
from smallwood.publish.release import CONFIDENTIAL, PUBLISHED, WITHHELD, Publication
from smallwood.publish.release import MISSING as NO_FIGURE
from smallwood.publish.workbook import MARKS
from smallwood.survey.domains import OVERALL

FILES = {
    "estimates.xlsx": "all figures, as tables to read in a spreadsheet program",
    "estimates.csv": "all figures, one to a row, for analysis",
    "estimates.sdmx.csv": "all figures in SDMX, the format in which statistical offices exchange data",
    "structure.xml": "the SDMX structure, with the code lists",
}
STATUSES = {
    CONFIDENTIAL: "Left out, because it could reveal a single unit's value, alone or with other figures.",
    WITHHELD: "Left out, because it is too unreliable.",
    NO_FIGURE: "Could not be estimated. It is not zero.",
}
INTERVAL = (
    "Only a sample of units was asked, so another sample would have given slightly different figures. The 95%"
    " interval, from the lower to the upper limit, is made so that it holds the true value in about 95 cases"
    " out of 100. It need not lie evenly around the estimate. A wide interval means an uncertain figure,"
    " and a small difference between two such figures may be chance."
)
TERMS = {
    "Unit": "One member of the population, such as a business.",
    "Frame": "The list of all units, from which the sample was drawn.",
    "Register": "An administrative source about the units, such as tax returns.",
    "Domain": "A group of units that has its own figure, such as an industry or a region.",
    "Breakdown": "A division of all units into domains.",
    "Round": "One run of the survey, for one period. A later release of a round revises its figures.",
    "Model-based estimate": "A figure in which units that gave no answer count with a predicted value.",
    "RMSE": "Root mean squared error: the typical distance between the estimate and the true value.",
    "CV": "Coefficient of variation: the RMSE as a share of the estimate. The smaller, the more reliable.",
    "Change": "The growth of the total since an earlier period. Its CV is that of the two totals' ratio.",
    "Median": "The middle value: half are lower, and half are higher.",
    "Stratified sample": "A sample that is drawn separately in each of several groups of similar units.",
    "Non-response": "A selected unit did not answer at all (unit), or left a question out (item).",
    "Out of scope": "The unit turned out not to belong to the population.",
    "Bias": "An error that would not average out over repeated samples.",
    "Bootstrap": "Measuring the error by repeating the estimation on simulated data, in replicates.",
    "SIMS": "Single Integrated Metadata Structure: the European standard behind the numbered headings.",
}


def quality_report(
    publication: Publication, files: Iterable[str] = (), boundaries: Mapping[str, Rings] | None = None
) -> bytes:
    """`files` are the names of the data files beside the page, and `boundaries` are by variable."""
    links = Links({name: FILES[name] for name in FILES if name in files})
    sections = [
        Section("The figures", [_headlines(publication), Heading("Download"), links]),
        *_maps(publication, Atlas(boundaries or {})),
        Section("How to read the figures", _guide(publication)),
        *publication.quality,
        Section("Terms", [Facts(TERMS)]),
    ]
    subtitle = "Figures and quality report" + (f" by {publication.source}" if publication.source else "")
    return Page(publication.title, sections, subtitle).html().encode()


def _measure_names(publication: Publication) -> dict[tuple[str, str], str]:
    return {
        (target, indicator): f"{publication.title_of(target)}: {name}" + (f" ({unit})" if unit else "")
        for (target, indicator), (name, unit, _) in wording.measures(publication).items()
    }


def _headlines(publication: Publication) -> Block:
    names = _measure_names(publication)
    measures = wording.measures(publication)
    rows = []
    for row in publication.figures.query(f"breakdown == {OVERALL!r}").itertuples():
        key = row.target, row.indicator
        show = percent if measures[key].is_fraction else "{:,.15g}".format
        estimate = show(row.estimate) if row.status == PUBLISHED else MARKS[row.status]
        interval = f"{show(row.lower)} to {show(row.upper)}" if pd.notna(row.lower) else MISSING
        rows.append((names[key], estimate, interval, row.grade or MISSING))
    return PlainTable(
        "The whole population", pd.DataFrame(rows, columns=["figure", "estimate", "95% interval", "grade"])
    )


def _guide(publication: Publication) -> list[Block]:
    marks = {f"{MARKS[status]}, {status}": meaning for status, meaning in STATUSES.items()}
    blocks: list[Block] = [
        Heading("Marks"),
        Text(
            "A figure that is left out has a mark in the workbook, a status in the CSV file and no colour"
            " on a map."
        ),
        Facts(marks),
    ]
    if not wording.is_graded(publication):
        return [*blocks, Text(wording.NO_ERRORS)]
    grades = {f"Grade {grade}": meaning for grade, meaning in wording.grades(publication).items()}
    return [*blocks, Heading("The 95% interval"), Text(INTERVAL), Heading("Grades"), Facts(grades)]


def _maps(publication: Publication, atlas: Atlas) -> list[Section]:
    """One section, or none if no breakdown has boundaries."""
    labels = {name: codes_of(name, publication.code_lists)["label"].to_dict() for name in publication.labels}
    names = _measure_names(publication)
    measures = wording.measures(publication)
    options: dict[str, dict[str, list[Block]]] = {}
    for (*key, breakdown), rows in publication.figures.groupby(
        ["target", "indicator", "breakdown"], sort=False
    ):
        codes = publication.labels.reindex(rows["cell"])[publication.breakdowns.get(breakdown, [])]
        codes = codes.set_axis(rows.index)
        shown = [Column("estimate", format="percent" if measures[*key].is_fraction else "number")]
        shown.append(Column("cv", format="percent"))
        figures = rows.assign(hidden=rows["status"].where(rows["status"].isin([CONFIDENTIAL, WITHHELD]), ""))
        if atlas.covers(codes):
            domains = labelled(codes, labels).rename(columns=publication.title_of)
            if maps := atlas.maps(names[*key], codes, domains, figures, shown, ["grade"]):
                options.setdefault(names[*key], {})[wording.table_name(publication, breakdown)] = maps
    switch = Switch("figure", {name: [Switch("table", tables)] for name, tables in options.items()})
    return [Section("Maps", [switch])] if options else []
