"""The two CSV files: one for people and their spreadsheets, one in SDMX-CSV 2 for machines."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from smallwood.publish import wording
from smallwood.publish.release import CONFIDENTIAL, MISSING, NUMBERS, WITHHELD, Publication

# What a spreadsheet would run as a formula. A plain negative number is harmless.
_FORMULA = r"^(?!-\d+(?:\.\d+)?$)(?=\s*[=+@-]|[\t\r])"
_SDMX_TOTAL = "_T"
_SDMX_RESERVED = ["STRUCTURE_NAME", "SERIES_KEY", "OBS_KEY", "DATAFLOW"]


def spreadsheet_csv(publication: Publication) -> bytes:
    """The byte order mark makes Excel read it as UTF-8."""
    figures = publication.figures
    keys = figures[["target", "indicator", "breakdown"]].apply(_as_text)
    keys.insert(0, "round", _as_text(pd.Series([publication.round]))[0])
    values = figures[[*NUMBERS, "grade", "status"]]
    labels = publication.labels.apply(_as_text)
    labels.columns = _distinct(_as_text(pd.Series(labels.columns, dtype="str")), [*keys, *values], "domain_")
    return _csv([keys, _of_figures(labels, figures), values]).encode("utf-8-sig")


def sdmx_csv(publication: Publication) -> bytes:
    """Codes are exact. The action R(eplace) makes a receiver drop a value that a revision no longer gives."""
    figures, flow = publication.figures, publication.sdmx
    keys = pd.DataFrame(
        {
            "STRUCTURE": "dataflow",
            "STRUCTURE_ID": f"{flow.agency}:{flow.dataflow}({flow.version})",
            "ACTION": "R",
            **{name.upper(): figures[name] for name in ["target", "indicator", "breakdown"]},
        }
    )
    observations = _observations(publication)
    labels = publication.labels.fillna(_SDMX_TOTAL)
    labels.columns = _distinct(map(_component_id, labels), [*keys, *observations, *_SDMX_RESERVED], "DOMAIN_")
    return _csv([keys, _of_figures(labels, figures), observations]).encode()


def _observations(publication: Publication) -> pd.DataFrame:
    """The statuses are codes of the SDMX lists CL_OBS_STATUS and CL_CONF_STATUS."""
    figures = publication.figures
    status, grade = figures["status"], figures["grade"]
    unit = {
        (target, indicator.name): wording.unit_of(publication, target, indicator)
        for target, indicators in publication.indicators.items()
        for indicator in indicators
    }
    period = re.sub(r"(?i)^(\d{4})[-_ ]?([qsmw]\d{1,2})$", _sdmx_period, publication.round)
    return pd.DataFrame(
        {
            "TIME_PERIOD": publication.sdmx.time_period or period,
            "OBS_VALUE": figures["estimate"],
            "OBS_STATUS": np.select(
                [status.isin([CONFIDENTIAL, WITHHELD]), status == MISSING, grade == "C"], ["Q", "O", "U"], "A"
            ),
            "CONF_STATUS": np.select([status == CONFIDENTIAL, status == WITHHELD], ["C", "N"], "F"),
            "UNIT_MEASURE": [unit[key] for key in zip(figures["target"], figures["indicator"], strict=True)],
            **{name.upper(): figures[name] for name in [*NUMBERS[1:], "grade"]},
        }
    )


def _sdmx_period(match: re.Match[str]) -> str:
    kind, number = match[2][0].upper(), int(match[2][1:])
    return f"{match[1]}-{kind}{number:0{2 if kind in 'MW' else 1}}"


def _component_id(name: str) -> str:
    identifier = re.sub(r"[^A-Z0-9_]", "_", name.upper())
    return identifier if identifier[:1].isalpha() else f"DOMAIN_{identifier}"


def _as_text(column: pd.Series) -> pd.Series:
    formula = re.compile(_FORMULA)
    return column.map({text: formula.sub("'", text) for text in column.dropna().unique()})


def _distinct(names: Iterable[str], reserved: list[str], prefix: str) -> list[str]:
    """A breakdown variable that is named like another column gets a prefix."""
    taken = list(reserved)
    for name in names:
        while name in taken:
            name = prefix + name
        taken.append(name)
    return taken[len(reserved) :]


def _of_figures(labels: pd.DataFrame, figures: pd.DataFrame) -> pd.DataFrame:
    return labels.iloc[figures["cell"]].set_axis(figures.index)


def _csv(parts: list[pd.DataFrame]) -> str:
    return pd.concat(parts, axis=1).to_csv(index=False, lineterminator="\r\n")
