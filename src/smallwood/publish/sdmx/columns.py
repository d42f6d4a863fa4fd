"""A publication's figures as the dimensions, the measure and the attributes of SDMX."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pysdmx.model import Role

from smallwood.publish import wording
from smallwood.publish.publication import FREQUENCIES, codes_of, frequency_of, reading_rank
from smallwood.publish.release import CONFIDENTIAL, MISSING, WITHHELD, Publication
from smallwood.publish.sdmx.ids import TOTAL, UNSPECIFIED

OBS_STATUS = {"A": "Normal value", "U": "Low reliability", "Q": "Suppressed", "O": "Missing value"}
CONF_STATUS = {"F": "Free for publication", "C": "Confidential", "N": "Not for publication"}
ERRORS = {
    "rmse": "Root mean squared error",
    "cv": "Coefficient of variation",
    "lower": "Lower limit of the 95% interval",
    "upper": "Upper limit of the 95% interval",
}


@dataclass(frozen=True)
class Column:
    """One component with its value for each figure."""

    name: str
    """What the config's `names` and `codes` call it. After `mapped`, its SDMX id."""
    title: str
    role: Role
    values: pd.Series
    labels: dict[str, str] = field(default_factory=dict)
    """Its code list. Empty for numbers and free text."""
    parents: dict[str, str] = field(default_factory=dict)
    """Each code's parent, if it is a hierarchy. That of a code at the top is empty."""
    total: str = ""
    """For a breakdown variable, the code that stands for all of its codes together."""


def columns_of(publication: Publication) -> list[Column]:
    """With the round's own names and codes. A table of several periods has them in its column `period`."""
    figures = publication.figures
    period = figures.assign(period=figures.get("period", publication.period))["period"]
    frequency = period.map({each: frequency_of(each) for each in period.unique()})
    frequencies = {code: name for code, (name, _) in FREQUENCIES.items()}
    area = publication.sdmx.ref_area
    areas = {area: "Not specified" if area == UNSPECIFIED else area}
    targets = {target: publication.title_of(target) for target in publication.indicators}
    measures = wording.measures(publication)
    indicators = {indicator: measure.name for (_, indicator), measure in measures.items()}
    columns = [
        Column("FREQ", "Frequency", Role.DIMENSION, frequency, frequencies),
        Column("REF_AREA", "Reference area", Role.DIMENSION, pd.Series(area, figures.index), areas),
        Column("target", "Variable", Role.DIMENSION, figures["target"], targets),
        Column("indicator", "Indicator", Role.DIMENSION, figures["indicator"], indicators),
        *_domains(publication),
        Column("TIME_PERIOD", "Reference period", Role.DIMENSION, period),
        Column("OBS_VALUE", "Estimate", Role.MEASURE, figures["estimate"]),
        *_attributes(publication, measures),
    ]
    # Two breakdowns can share a domain, as when a code has no parts at the next level.
    key = [column.values for column in columns if column.role == Role.DIMENSION]
    first = ~pd.concat(key, axis=1, ignore_index=True).duplicated()
    return [replace(column, values=column.values[first]) for column in columns]


def _domains(publication: Publication) -> list[Column]:
    """The levels of a classification share one dimension, however the breakdowns name them."""
    labels = publication.labels
    classifications = set(publication.code_lists["classification"])
    dimensions: dict[str, list[str]] = {}
    for variable in labels:
        whole = variable.partition(":")[0]
        dimensions.setdefault(whole if whole in classifications else variable, []).append(variable)
    columns = []
    for name, variables in dimensions.items():
        listed = codes_of(name, publication.code_lists)
        # A breakdown by two levels at once has the domains of the lower one, whose code comes later.
        ranks = np.column_stack([reading_rank(labels[each], publication.code_lists) for each in variables])
        codes = pd.Series(labels[variables].to_numpy()[np.arange(len(labels)), ranks.argmax(axis=1)])
        present = codes.iloc[ranks.max(axis=1).argsort()].dropna().unique()
        names = listed["label"].to_dict() or dict(zip(present, present, strict=True))
        parents = listed["parent"].fillna("").to_dict() if listed["depth"].any() else {}
        values = codes.iloc[publication.figures["cell"]].set_axis(publication.figures.index)
        columns.append(
            Column(name, publication.title_of(name), Role.DIMENSION, values, names, parents, TOTAL)
        )
    return columns


def _attributes(publication: Publication, measures: dict[tuple[str, str], wording.Measure]) -> list[Column]:
    """The statuses are codes of the cross-domain lists CL_OBS_STATUS and CL_CONF_STATUS."""
    figures = publication.figures
    status = figures["status"]
    grade = figures["grade"].replace("", None)
    hidden = status.isin([CONFIDENTIAL, WITHHELD])
    observation = np.select([hidden, status == MISSING, grade == "C"], ["Q", "O", "U"], "A")
    confidentiality = np.select([status == CONFIDENTIAL, status == WITHHELD], ["C", "N"], "F")
    units = [measures[key].unit or None for key in zip(figures["target"], figures["indicator"], strict=True)]

    def attribute(name: str, title: str, values: object, labels: dict[str, str] | None = None) -> Column:
        return Column(name, title, Role.ATTRIBUTE, pd.Series(values, figures.index), labels or {})

    return [
        attribute("OBS_STATUS", "Observation status", observation, OBS_STATUS),
        attribute("CONF_STATUS", "Confidentiality status", confidentiality, CONF_STATUS),
        attribute("UNIT_MEASURE", "Unit of measure", pd.array(units, dtype="str")),
        *(attribute(name, title, figures[name]) for name, title in ERRORS.items()),
        attribute("grade", "Reliability grade", grade, wording.grades(publication)),
        attribute("breakdown", "Breakdown", figures["breakdown"]),
    ]
