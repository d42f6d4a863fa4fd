"""A population whose targets are known for every unit."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.errors import InputError
from smallwood.indicators.definitions import Distribution
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import quotient
from smallwood.study.config import Study
from smallwood.study.planning import plan_of
from smallwood.study.scenarios import scenarios
from smallwood.survey.domains import Domains
from smallwood.survey.linked import NONRESPONDENT, RESPONDENT, Linked
from smallwood.survey.planning.frame import SamplingFrame


@dataclass(frozen=True)
class Known:
    """The frame with the true values that the estimates are measured against."""

    frame: SamplingFrame
    """Its linked survey is a census."""
    truth: pd.DataFrame
    """A row, or cell, for each target, indicator and domain. An indicator's first is the overall one."""
    designs: pd.DataFrame
    """One row for each scenario."""

    @classmethod
    def of(cls, frame: SamplingFrame, study: Study) -> "Known":
        """Refuses a target with gaps, and a design that the frame cannot give."""
        for name, gaps in frame.linked.answers.isna().sum().items():
            if gaps:
                raise InputError(
                    f"population: the target {name} is missing for {gaps:,} units. A study needs the true "
                    "value of every unit: fill the gaps, or take these units out of the file."
                )
        designs = [
            {
                "design": scenario.design,
                **plan_of(frame, study, scenario.sampling).facts(),
                "samples": scenario.samples,
                "bootstrapped_samples": scenario.bootstrapped_samples,
            }
            for scenario in scenarios(study)
        ]
        return cls(frame, _truth(frame.linked, study), pd.DataFrame(designs))


def in_period(census: Linked, columns: dict[str, str]) -> Linked:
    """The census with one period's columns under the names of their targets."""
    return replace(census, answers=census.answers[list(columns.values())].set_axis(list(columns), axis=1))


def surveyed(census: Linked, rows: Ints, responds: Bools) -> Linked:
    """The linked tables of a survey that selected `rows`."""
    answers = census.answers.iloc[rows].reset_index(drop=True)
    answers.loc[~responds] = np.nan
    selected = pd.DataFrame({"unit": rows, "status": np.where(responds, RESPONDENT, NONRESPONDENT)})
    return replace(census, selected=selected, answers=answers, tables={}, findings=[])


def _truth(census: Linked, study: Study) -> pd.DataFrame:
    domains = Domains.of(census.codes, study.breakdowns)
    labels = domains.labels.assign(n_population=domains.counts.astype(int))
    tables = []
    for period, columns in study.rounds.items():
        answers = in_period(census, columns).answers
        for name, target in study.targets.items():
            values = {one.name: _true_values(one, name, answers, domains) for one in target.indicators}
            for change, base in (
                period.bases().items() if period and values.keys() & {"total", "mean"} else ()
            ):
                if base in study.rounds:
                    before = domains.sum(census.answers[study.rounds[base][name]].to_numpy())
                    values[change] = (
                        quotient(domains.sum(answers[name].to_numpy()), np.maximum(before, 0)) - 1
                    )
            tables += [
                labels.assign(target=columns[name], indicator=key, truth=values[key]) for key in values
            ]
    truth = pd.concat(tables, ignore_index=True).rename_axis("cell").reset_index()
    return truth[list(dict.fromkeys(["cell", "target", "indicator", "breakdown", *truth.columns]))]


def _true_values(indicator: Indicator, target: str, answers: pd.DataFrame, domains: Domains) -> Floats:
    y = answers[target].to_numpy()
    if indicator.denominator:
        return quotient(domains.sum(y), domains.sum(answers[indicator.denominator].to_numpy()))
    if indicator.kind in ("total", "mean", "mean_active"):
        return domains.sum(y) / (1 if indicator.kind == "total" else domains.counts)
    return Distribution(domains, y).indicator(indicator)
