"""The respondents that move the estimates most."""

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.numerics.arrays import Floats
from smallwood.page import Block, Column, Switch, Table
from smallwood.page.formats import number, percent
from smallwood.report.statistics import ratio
from smallwood.report.views import joined
from smallwood.survey.data import TargetData

WARNING_SHARE = 0.01
DOMINANT_SHARE = 0.25
INTRO = (
    "Check these returns before release. A unit's effect, (weight - 1) \N{MULTIPLICATION SIGN} (value -"
    " prediction), is what its surprise adds to a total if it stands for others as its weight says."
    " Robust estimators let only part of it through."
)
UNIT = [
    Column("unit"),
    Column("domain", "Model domain"),
    Column("value"),
    Column("prediction"),
    Column("weight"),
]


def unit_effects(data: TargetData, prediction: Floats, ids: pd.DataFrame) -> pd.DataFrame:
    """One row for each respondent.

    The effect estimates the unit's conditional bias (Beaumont, Haziza and Ruiz-Gazen 2013). Shares are of
    the observed and predicted values' absolute sum, which stays meaningful for a target that nets to zero.
    """
    sample, population = data.sample, data.population
    domain, predicted = population.domain[sample.rows], prediction[sample.rows]
    sums = np.bincount(population.domain, np.abs(data.completed(prediction)), population.n_domains)
    effect = (sample.weight - 1) * (sample.y - predicted)
    return pd.DataFrame(
        {
            "unit": joined(ids.iloc[sample.rows]),
            "domain": joined(population.domain_labels)[domain],
            "value": sample.y,
            "prediction": predicted,
            "weight": sample.weight,
            "effect": effect,
            "effect_overall": ratio(effect, sums.sum()),
            "effect_in_domain": ratio(effect, sums[domain]),
            "value_overall": ratio(sample.y, sums.sum()),
            "value_in_domain": ratio(sample.y, sums[domain]),
        }
    )


def stratum_means(data: TargetData) -> Floats:
    """What a direct estimator implies for each unit: nothing where its stratum has no respondent."""
    stratum, sample = data.population.stratum, data.sample
    totals, weights = (
        np.bincount(stratum[sample.rows], values, stratum.max() + 1)
        for values in (sample.weight * sample.y, sample.weight)
    )
    return np.nan_to_num(ratio(totals, weights))[stratum]


def _largest(units: pd.DataFrame, column: str, how_many: int) -> pd.DataFrame:
    size = units[column].abs()
    return units.loc[size[size > 0].nlargest(how_many).index]


def blocks(units: pd.DataFrame, predictor: str, how_many: int) -> list[Block]:
    note = f"Predictions are by {predictor}. Shares are of the sum of absolute observed or predicted values."
    effects = [*UNIT, Column("effect"), *_shares("effect")]
    values = [*UNIT, *_shares("value")]
    lists = {
        "Largest effect on the overall total": Table(
            "Units with the largest effect on the overall total",
            _largest(units, "effect", how_many),
            effects,
            note,
        ),
        "Largest effect on their domain": Table(
            "Units with the largest effect on their domain",
            _largest(units, "effect_in_domain", how_many),
            effects,
            note,
        ),
        "Largest values": Table(
            "Units with the largest values", _largest(units, "value", how_many), values, note
        ),
    }
    return [Switch("ranking", {name: [table] for name, table in lists.items()})]


def _shares(of: str) -> list[Column]:
    return [
        Column(f"{of}_in_domain", "Share of domain", "percent"),
        Column(f"{of}_overall", "Share of all", "percent"),
    ]


def findings(units: pd.DataFrame, target: str) -> list[Finding]:
    """Warn of a unit that both moves the total and stands out: in a small sample every unit moves it."""
    squares = (units["effect"] ** 2).sum()
    return [
        Finding(
            "warning",
            "influential_unit",
            f"Unit {unit['unit']} reported {number(unit['value'])} where {number(unit['prediction'])} was"
            f" predicted. With its weight of {number(unit['weight'])}, it alone moves a design-based total"
            f" by {percent(unit['effect_overall'])}.",
            source=target,
            remedy="Check its return; see Influential units.",
        )
        for unit in _largest(units, "effect", 1).to_dict("records")
        if abs(unit["effect_overall"]) > WARNING_SHARE and unit["effect"] ** 2 > DOMINANT_SHARE * squares
    ]
