"""The respondents that move the estimates most."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import quotient
from smallwood.page import Block, Column, Link, Switch, Table
from smallwood.page.formats import number, percent
from smallwood.report.items import Item
from smallwood.survey.data import TargetData
from smallwood.survey.domains import joined

TITLE = "Influential units"
WARNING_SHARE = 0.01
"""An effect of this share of the total shows in a published growth rate."""
DOMINANT_SHARE = 0.25
"""This share of the squared effects is about half of the standard error."""
INTRO = (
    "Check these returns before release. A unit's effect, (weight - 1) \N{MULTIPLICATION SIGN} (value -"
    " prediction), is what its surprise adds to a total if it stands for others as its weight says."
    " Robust estimators let only part of it through."
)
UNIT: list[Column | str] = ["unit", Column("domain", "Model domain"), "value", "prediction", "weight"]
RANKINGS = {
    "Largest effect on the overall total": ("effect", "effect"),
    "Largest effect on their domain": ("effect", "effect_in_domain"),
    "Largest values": ("value", "value"),
}
"""What each list shows, and what it is ordered by."""


def unit_effects(data: TargetData, prediction: Floats, ids: pd.DataFrame) -> pd.DataFrame:
    """One row for each respondent.

    In one stage the effect is the conditional bias (Beaumont, Haziza and Ruiz-Gazen 2013). Shares are of
    the observed and predicted values' absolute sum, which stays meaningful for a target that nets to zero.
    """
    sample = data.sample
    population = data.population
    domain = population.domain[sample.rows]
    predicted = prediction[sample.rows]
    values = data.completed(prediction)
    y = values[sample.rows]
    sums = np.bincount(population.domain, np.abs(values), population.n_domains)
    effect = sample.design.represented * (y - predicted)
    return pd.DataFrame(
        {
            "unit": joined(ids.iloc[sample.rows]),
            "domain": joined(population.domain_labels, "all")[domain],
            "value": y,
            "prediction": predicted,
            "weight": sample.weight,
            "effect": effect,
            "effect_overall": quotient(effect, sums.sum()),
            "effect_in_domain": quotient(effect, sums[domain]),
            "value_overall": quotient(y, sums.sum()),
            "value_in_domain": quotient(y, sums[domain]),
        }
    )


def stratum_means(data: TargetData) -> Floats:
    """What a direct estimator implies for each unit: nothing where its stratum has no respondent."""
    stratum = data.population.stratum
    sample = data.sample
    totals = np.bincount(stratum[sample.rows], sample.weight * sample.y, stratum.max() + 1)
    weights = np.bincount(stratum[sample.rows], sample.weight, stratum.max() + 1)
    return np.nan_to_num(quotient(totals, weights))[stratum]


def _largest(units: pd.DataFrame, column: str, how_many: int) -> pd.DataFrame:
    size = units[column].abs()
    return units.loc[size[size > 0].nlargest(how_many).index]


def blocks(units: pd.DataFrame, predictor: str, how_many: int) -> list[Block]:
    """The first `how_many` units of each of the `RANKINGS`."""
    note = f"Predictions are by {predictor}. Shares are of the sum of absolute observed or predicted values."
    tables = {}
    for ranking, (measure, order) in RANKINGS.items():
        in_domain = Column(f"{measure}_in_domain", "Share of domain", "percent")
        overall = Column(f"{measure}_overall", "Share of all", "percent")
        columns = list(dict.fromkeys([*UNIT, measure, in_domain, overall]))
        table = Table(f"Units with the {ranking.lower()}", _largest(units, order, how_many), columns, note)
        tables[ranking] = [table]
    return [Switch("ranking", tables)]


def items(units: pd.DataFrame, target: str) -> Iterator[Item]:
    """Warn of a unit that both moves the total and stands out: in a small sample every unit moves it."""
    squares = (units["effect"] ** 2).sum()
    for unit in _largest(units, "effect", 1).to_dict("records"):
        if abs(unit["effect_overall"]) > WARNING_SHARE and unit["effect"] ** 2 > DOMINANT_SHARE * squares:
            message = (
                f"Unit {unit['unit']} reported {number(unit['value'])} where {number(unit['prediction'])} was"
                f" predicted. With its weight of {number(unit['weight'])}, it alone moves a design-based"
                f" total by {percent(unit['effect_overall'])}."
            )
            remedy = "Check its return. Correct it with a treatment, or mark it `unique` if it has no like."
            ranking = next(iter(RANKINGS))
            table = f"Units with the {ranking.lower()}"
            link = Link(TITLE, {"target": target, "ranking": ranking}, table, {"Unit": f"={unit['unit']}"})
            yield Item(Finding("warning", "influential_unit", message, target, remedy=remedy), link)
