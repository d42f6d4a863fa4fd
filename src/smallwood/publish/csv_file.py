"""The CSV file for people and their spreadsheets."""

import re

import pandas as pd

from smallwood.publish.publication import codes_of
from smallwood.publish.release import NUMBERS, Publication
from smallwood.publish.wording import significance

# What a spreadsheet would run as a formula. A plain negative number is harmless.
_FORMULA = re.compile(r"^(?!-\d+(?:\.\d+)?$)(?=\s*[=+@-]|[\t\r])")


def spreadsheet_csv(publication: Publication) -> bytes:
    """One row for each figure. The byte order mark makes Excel read it as UTF-8."""
    figures = publication.figures
    keys = figures.assign(round=figures.get("round", publication.round))
    if not publication.titles.keys().isdisjoint(publication.indicators):
        keys["target_label"] = keys["target"].map(publication.title_of)
    keys = keys.filter(["round", "period", "target", "target_label", "indicator", "breakdown"])
    values = figures[[*NUMBERS, "grade", "status"]]
    if figures["indicator"].str.startswith("change").any():
        values = values.assign(significant=significance(figures))
    domains = _domains(publication, reserved=[*keys, *values]).iloc[figures["cell"]].set_axis(figures.index)
    return csv_text(pd.concat([keys.apply(_as_text), domains, values], axis=1)).encode("utf-8-sig")


def csv_text(table: pd.DataFrame) -> str:
    """Whole numbers have no decimal point, and lines end as RFC 4180 asks."""
    return table.to_csv(index=False, lineterminator="\r\n", float_format="%.15g")


def _domains(publication: Publication, reserved: list[str]) -> pd.DataFrame:
    """Each cell's codes and labels. A column that is named like another gets a prefix."""
    columns: dict[str, pd.Series] = {}
    for variable, codes in publication.labels.items():
        own = {str(variable): codes}
        if len(listed := codes_of(str(variable), publication.code_lists)):
            own[f"{variable}_label"] = codes.map(listed["label"])
        for name, column in own.items():
            while name in [*reserved, *columns] or (name != variable and name in publication.labels):
                name = f"domain_{name}"
            columns[name] = _as_text(column)
    return pd.DataFrame(columns, publication.labels.index).rename(
        columns=lambda name: _FORMULA.sub("'", name)
    )


def _as_text(column: pd.Series) -> pd.Series:
    return column.map({text: _FORMULA.sub("'", text) for text in column.dropna().unique()})
