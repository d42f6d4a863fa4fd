"""From protected figures to all that the writers of the public files need."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.publish.release import NUMBERS, PUBLISHED, Publication
from smallwood.publish.rounding import rounded
from smallwood.survey.classifications import REST, code_lists
from smallwood.survey.domains import Domains
from smallwood.survey.linked import Linked

FREQUENCIES = {
    "A": ("Annual", r"\d{4}(-A1)?"),
    "S": ("Half-yearly", r"\d{4}-S[12]"),
    "Q": ("Quarterly", r"\d{4}-Q[1-4]"),
    "M": ("Monthly", r"\d{4}-M?(0[1-9]|1[0-2])"),
    "W": ("Weekly", r"\d{4}-W(0[1-9]|[1-4]\d|5[0-3])"),
    "D": ("Daily", r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"),
}
"""By code: the name, and the spelling of its periods."""
NO_PERIOD = Finding(
    "warning",
    "no_period",
    "No SDMX file is written, since the round has no reference period.",
    remedy="If you need one, set `period`, such as 2018-Q1.",
)


def frequency_of(period: str | None) -> str | None:
    """The code of a valid period's frequency."""
    return next((code for code, (_, form) in FREQUENCIES.items() if re.fullmatch(form, period or "")), None)


def period_of(config: Config) -> str | None:
    """The round's period as SDMX spells it, if it has a valid one."""
    period = str(config.reference_period() or config.publish.sdmx.time_period)
    return period if frequency_of(period) else None


def publication_of(figures: pd.DataFrame, domains: Domains, linked: Linked, config: Config) -> Publication:
    """Order and round `figures`, which has `target`, `indicator`, `cell`, the `NUMBERS`, `grade`, `status`.

    The quality report is left empty.
    """
    settings = config.publish
    codes = code_lists(linked)
    labels = domains.labels.reindex(columns=config.breakdown_variables()).astype("str")
    # The order of the cells follows the units' ids, so it must not show in public.
    cells = domains.labels[["breakdown"]].assign(position=_positions(domains, labels, codes))
    for name, rests in codes[codes["role"] == REST].groupby("classification")["code"]:
        if name in labels:
            cells = cells[~labels[name].isin(rests)[cells.index]]
    table = figures.drop(columns="breakdown", errors="ignore").join(cells, on="cell", how="inner")
    table["indicator_number"] = table.groupby(["target", "indicator"], sort=False).ngroup()
    table = table.sort_values(["indicator_number", "position"], ignore_index=True)
    table = table[["target", "indicator", "breakdown", "cell", *NUMBERS, "grade", "status"]]
    return Publication(
        round=config.round,
        title=settings.title or f"Estimates for {config.round}",
        source=settings.organisation,
        figures=rounded(table, settings.rounding_units()),
        labels=labels,
        breakdowns={part.name: list(part.labels) for part in domains.breakdowns[1:]},
        indicators={name: target.indicators for name, target in config.targets.items()},
        units=settings.units,
        reliability=settings.reliability,
        sdmx=settings.sdmx.model_copy(update={"structure": None}),
        notes=settings.notes,
        quality=[],
        period=period_of(config),
        titles=settings.titles,
        code_lists=codes[codes["role"] != REST].reset_index(drop=True),
        sdmx_structure=_text_of(Path(settings.sdmx.structure.path)) if settings.sdmx.structure else None,
    )


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read as SDMX-ML, which is UTF-8 text: {error}") from None


def blank_publication(linked: Linked, config: Config) -> Publication:
    """One with all the round's rows, each with the figure 1."""
    domains = Domains.of(linked.codes, config.breakdowns)
    keys = [(name, it.name) for name, target in config.targets.items() for it in target.indicators]
    cells = pd.DataFrame({"cell": range(len(domains)), "grade": "A", "status": PUBLISHED})
    figures = pd.DataFrame(keys, columns=["target", "indicator"]).merge(cells, how="cross")
    return publication_of(figures.assign(**dict.fromkeys(NUMBERS, 1.0)), domains, linked, config)


def _positions(domains: Domains, labels: pd.DataFrame, codes: pd.DataFrame) -> np.ndarray:
    ranks = {name: reading_rank(column, codes) for name, column in labels.items()}
    order = []
    for part, cells in zip(domains.breakdowns, domains.split(np.arange(len(domains))), strict=True):
        order.append(cells[np.lexsort([cells, *(ranks[name][cells] for name in part.labels.columns[::-1])])])
    return np.argsort(np.concatenate(order))


def codes_of(variable: str, codes: pd.DataFrame) -> pd.DataFrame:
    """The rows of a `code_lists` table for a variable such as `nace` or `nace:division`, by code."""
    return codes[codes["classification"] == variable.partition(":")[0]].set_index("code")


def reading_rank(column: pd.Series, codes: pd.DataFrame) -> np.ndarray:
    """Each label's place in its classification, or else among the sorted labels. A gap, "all", is first."""
    order = codes_of(str(column.name), codes).index
    if order.empty:
        order = pd.Index(column.dropna().drop_duplicates().sort_values(key=_natural))
    return order.get_indexer(column)


def _natural(labels: pd.Series) -> pd.Series:
    """Size classes sort as 1-9, 10-49; codes such as 47.11 and 47.2 keep their order as text."""
    padded = labels.str.replace(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(20), regex=True)
    return padded + " " + labels
