"""A population whose targets are known for every unit."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.errors import InputError
from smallwood.indicators.definitions import Distribution, quotient
from smallwood.numerics.arrays import Bools, Floats, Ints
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


def surveyed(census: Linked, rows: Ints, responds: Bools) -> Linked:
    """The linked tables of a survey that selected `rows`."""
    answers = census.answers.iloc[rows].reset_index(drop=True)
    answers.loc[~responds] = np.nan
    selected = pd.DataFrame({"unit": rows, "status": np.where(responds, RESPONDENT, NONRESPONDENT)})
    return replace(census, selected=selected, answers=answers, tables={}, findings=[])


def _truth(census: Linked, study: Study) -> pd.DataFrame:
    domains = Domains.of(census.codes, study.breakdowns)
    tables = [
        domains.labels.assign(
            target=name,
            indicator=indicator.name,
            n_population=domains.counts.astype(int),
            truth=_true_values(indicator, name, census.answers, domains),
        )
        for name, target in study.targets.items()
        for indicator in target.indicators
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
