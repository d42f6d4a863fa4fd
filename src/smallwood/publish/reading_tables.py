"""The workbook's tables: one for each target and breakdown, in which each total stands above its parts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.publish import wording
from smallwood.publish.publication import codes_of, reading_rank
from smallwood.publish.release import Publication
from smallwood.survey.classifications import AGGREGATE
from smallwood.survey.domains import OVERALL


@dataclass(frozen=True)
class LabelColumn:
    """A column that names the rows."""

    header: str
    texts: pd.Series
    indents: pd.Series


@dataclass(frozen=True)
class ReadingTable:
    """Its `rows`, `labels` and `figures` all have the same rows."""

    number: int
    title: str
    target: str
    breakdown: str
    rows: pd.DataFrame
    """`cell`, `period` if there are several, `bold`, and `outline`: how deep the row folds away."""
    labels: list[LabelColumn]
    figures: dict[str, pd.DataFrame]
    """By indicator."""


def reading_tables(publication: Publication) -> list[ReadingTable]:
    """All levels and aggregates of a classification share one table."""
    classified = not publication.code_lists.empty
    families: dict[str, list[str]] = {}
    for name in publication.breakdowns or [OVERALL]:
        families.setdefault(name.partition(":")[0] if classified else name, []).append(name)
    layouts = {family: _layout(publication, names) for family, names in families.items()}
    tables: list[ReadingTable] = []
    for target, own in publication.figures.groupby("target", sort=False):
        for family, (rows, labels) in layouts.items():
            key = rows.filter(["cell", "period"])
            figures = {
                name: key.merge(part, how="left") for name, part in own.groupby("indicator", sort=False)
            }
            title = _title(publication, target, family, publication.breakdowns.get(families[family][0], []))
            tables.append(ReadingTable(len(tables) + 1, title, target, family, rows, labels, figures))
    return tables


def _title(publication: Publication, target: str, breakdown: str, variables: list[str]) -> str:
    name = publication.title_of(target)
    if breakdown in publication.titles and variables != [breakdown]:
        return f"{name}: {publication.titles[breakdown]}"
    return (
        f"{name}{' ' if variables else ', '}{wording.domain_name(list(map(publication.title_of, variables)))}"
    )


def _layout(publication: Publication, names: list[str]) -> tuple[pd.DataFrame, list[LabelColumn]]:
    variables = publication.breakdowns.get(names[0], [])
    if len(names) > 1:  # A crossed hierarchy gets the margins that other breakdowns have.
        names = [name for name, own in publication.breakdowns.items() if set(own) < set(variables)] + names
    figures = publication.figures
    rows = figures.loc[figures["breakdown"].isin([OVERALL, *names])].filter(["cell", "period"])
    rows = rows.drop_duplicates(ignore_index=True)
    codes = publication.labels.iloc[rows["cell"]][variables].reset_index(drop=True)
    ranks = [reading_rank(codes[variable], publication.code_lists) for variable in variables]
    key = pd.DataFrame(dict(enumerate([*ranks, rows.get("period", 0)])), rows.index)
    # A code that has no parts is a domain at each level below its own, and is shown once.
    order = key.drop_duplicates().sort_values(list(key)).index
    rows = rows.loc[order].reset_index(drop=True)
    codes = codes.loc[order].reset_index(drop=True)

    labels = [column for variable in variables for column in _label_columns(publication, codes[variable])]
    flush = pd.Series(0, rows.index)
    labels = labels or [LabelColumn("Population", pd.Series("All", rows.index), flush)]
    if "period" in rows:
        labels.append(LabelColumn("Period", rows["period"], flush))
    depth = next((column.indents for column in labels if column.indents.max() > 1), flush)
    is_top = (depth == 1) & (codes.count(axis=1) == 1)
    return rows.assign(bold=codes.isna().all(axis=1) | is_top, outline=(depth - 1).clip(lower=0)), labels


def _label_columns(publication: Publication, codes: pd.Series) -> Iterator[LabelColumn]:
    title = publication.title_of(str(codes.name))
    listed = codes_of(str(codes.name), publication.code_lists)
    flush = pd.Series(0, codes.index)
    if listed.empty:
        yield LabelColumn(title, codes.fillna("All"), flush)
        return
    labels = listed["label"] + np.where(listed["role"] == AGGREGATE, " (overlaps the rows above)", "")
    indents = codes.map(listed["depth"]).astype(float).rank(method="dense").fillna(0).astype(int)
    yield LabelColumn("Code", codes.fillna(""), flush)
    yield LabelColumn(title, codes.map(labels).astype("str").fillna("All"), indents)
