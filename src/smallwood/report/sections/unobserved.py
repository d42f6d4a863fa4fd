"""The units without an answer that carry the most. A wrong size in the frame shows nowhere else."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import quotient
from smallwood.page import Column, Table
from smallwood.page.formats import counted, number, percent
from smallwood.report.items import UNOBSERVED, Item
from smallwood.survey.data import TargetData
from smallwood.survey.domains import joined

WARNING_SHARE = 0.2
BEYOND_ANSWERS = 10
"""A size in the wrong unit is a thousand times too large, so this leaves room for real giants."""
MIN_RESPONDENTS = 10
"""With fewer, a domain's largest answer says little, and that of all domains stands instead."""
COLUMNS = [
    Column("unit"),
    Column("domain", "Model domain"),
    Column("size", "Size measure"),
    Column("prediction"),
    Column("in_domain", "Share of domain", "percent"),
    Column("overall", "Share of all", "percent"),
    Column("suspect"),
]


def largest(data: TargetData, prediction: Floats, ids: pd.DataFrame, how_many: int) -> pd.DataFrame:
    """The unobserved units with the largest predictions, and all that are `suspect`, the largest first."""
    population = data.population
    values = np.abs(data.completed(prediction))
    sums = np.bincount(population.domain, values, population.n_domains)
    threshold = np.maximum(WARNING_SHARE * sums, BEYOND_ANSWERS * _largest_answers(data))
    values[data.sample.rows] = 0
    suspect = values > threshold[population.domain]
    rows: Ints = np.union1d(pd.Series(values).nlargest(how_many).index, np.flatnonzero(suspect))
    rows = rows[values[rows] > 0]
    rows = rows[np.argsort(-values[rows], kind="stable")]
    domain = population.domain[rows]
    return pd.DataFrame(
        {
            "unit": joined(ids.iloc[rows]),
            "domain": joined(population.domain_labels, "all")[domain],
            "size": population.size[rows] if population.size_name else np.nan,
            "prediction": prediction[rows],
            "in_domain": quotient(values[rows], sums[domain]),
            "overall": quotient(values[rows], sums.sum()),
            "suspect": suspect[rows],
        }
    )


def _largest_answers(data: TargetData) -> Floats:
    domain = data.population.domain[data.sample.rows]
    answers = np.zeros(data.population.n_domains)
    np.maximum.at(answers, domain, np.abs(data.sample.y))
    return np.where(np.bincount(domain, minlength=len(answers)) >= MIN_RESPONDENTS, answers, answers.max())


def table(units: pd.DataFrame) -> Table:
    """The units of `largest`."""
    note = "These units gave no answer, so they count as their register data say. Check those data."
    return Table(UNOBSERVED.table, units, COLUMNS, note)


def items(units: pd.DataFrame, target: str) -> Iterator[Item]:
    """One warning, which names the largest suspect."""
    suspects = units[units["suspect"]]
    others = f" The same holds for {counted(len(suspects) - 1, 'other unit')}." if len(suspects) > 1 else ""
    for unit in suspects.head(1).to_dict("records"):
        message = (
            f"Unit {unit['unit']} was not observed, and is predicted at {number(unit['prediction'])}:"
            f" {percent(unit['in_domain'])} of its model domain, {percent(unit['overall'])} of the total, and"
            f" far above any answer in that domain.{others}"
        )
        remedy = "Check its size in the frame and the registers."
        link = replace(UNOBSERVED, choices={"target": target}, filters={"Suspect": "yes"})
        yield Item(Finding("warning", "dominant_prediction", message, target, remedy=remedy), link)
