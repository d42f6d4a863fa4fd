"""What a round takes from an earlier period's round, matched to its own units and cells."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.estimators import EstimatorEntry
from smallwood.config.period import Period
from smallwood.errors import InputError
from smallwood.estimators.base import LEVEL_COLUMNS, Earlier
from smallwood.inputs.keys import match
from smallwood.numerics.arrays import Floats, Ints
from smallwood.stages.results import Results
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains, matching_rows
from smallwood.survey.linked import Linked


@dataclass(frozen=True)
class FinishedRound:
    """The parts of a round that later ones read."""

    period: Period
    indicators: list[str]
    """Those of the later round that compare with it."""
    estimators: Sequence[EstimatorEntry]
    ids: pd.DataFrame
    successors: Ints
    """The units that reported for others after a merger."""
    domains: Domains
    data: Mapping[str, TargetData]
    predictions: Callable[[str], dict[tuple[str, str], Floats]]
    """Of a target, by the estimators that borrow from them."""
    estimates: pd.DataFrame

    @classmethod
    def of(cls, results: Results, later: Period) -> "FinishedRound":
        """As the round of a `later` period needs it."""
        config = results.config
        period = config.reference_period()
        assert period
        indicators = [name for name, base in later.bases().items() if base == period]
        borrowers = [
            entry.name for entry in config.estimators if entry.method == "final" and "change" in indicators
        ]
        return cls(
            period,
            indicators,
            config.estimators,
            results.linked.ids,
            _successors(results.linked),
            Domains.of(results.linked.codes, config.breakdowns),
            results.data,
            lambda target: {(target, name): results.fits[target, name].prediction for name in borrowers},
            results.combined.estimates,
        )


def rounds_before(config: Config, finished: Mapping[Period, Results]) -> list[FinishedRound]:
    """Those of the `finished` rounds that the round of `config` measures change from."""
    period = config.reference_period()
    if period is None:
        return []
    bases = dict.fromkeys(period.bases().values())
    return [FinishedRound.of(finished[base], period) for base in bases if base in finished]


def still_needed(
    finished: Mapping[Period, Results], period: Period, results: Results
) -> dict[Period, Results]:
    """The rounds that those after `period` can measure change from: the last year's, with this one."""
    oldest = period.shifted(1 - period.per_year)
    return {when: each for when, each in finished.items() if when >= oldest} | {period: results}


def last_answers_of(linked: Linked, finished: Sequence[FinishedRound]) -> pd.DataFrame | None:
    """Shaped like `linked.answers`: what the selected units answered in the period before."""
    before = next((each for each in finished if "change" in each.indicators), None)
    if before is None:
        return None
    unit = earlier_units(linked.ids, before.ids)
    unit[_restructured(linked, before, unit)] = -1
    unit = unit[linked.selected["unit"]]
    samples = {name: before.data[name].sample for name in linked.answers if name in before.data}
    return pd.DataFrame(
        {name: pd.Series(each.y, each.rows).reindex(unit).to_numpy() for name, each in samples.items()}
    )


def matched(finished: FinishedRound, linked: Linked, domains: Domains, targets: list[str]) -> Earlier:
    """The earlier round as a block of `targets` sees it."""
    data = {name: _bare(finished.data[name]) for name in targets if name in finished.data}
    unit = earlier_units(linked.ids, finished.ids)
    return Earlier(
        period=str(finished.period),
        indicators=finished.indicators,
        estimators=list(finished.estimators),
        unit=unit,
        restructured=_restructured(linked, finished, unit),
        cell=matching_rows(_codes(domains.labels), _codes(finished.domains.labels)),
        domains=finished.domains,
        data=data,
        predictions={key: values for name in data for key, values in finished.predictions(name).items()},
        levels={
            (name, estimator): _in_cells(totals, domains)
            for name in data
            for estimator, totals in _totals(finished.estimates, name).groupby("estimator", sort=False)
        },
    )


def earlier_units(ids: pd.DataFrame, earlier_ids: pd.DataFrame) -> Ints:
    """Each unit's position in the earlier frame, or -1."""
    if ids.shape[1] != earlier_ids.shape[1]:
        raise InputError(
            "The earlier round has another kind of id. Set `series.change: false` for this round."
        )
    found = match(ids, earlier_ids)
    unit = np.where(found.ambiguous, -1, found.position)
    if (unit < 0).all():
        raise InputError(
            "No unit of the frame has an id of the earlier round's frame, so the error of change is unknown. "
            "Use the same ids, or set `series.change: false` for this round."
        )
    return unit.astype(np.int32)


def _successors(linked: Linked) -> Ints:
    selected = linked.selected
    return selected["unit"].to_numpy()[selected["successor"]] if "successor" in selected else np.zeros(0, int)


def _restructured(linked: Linked, finished: FinishedRound, unit: Ints) -> Ints:
    """The units that report for others in either period. Their two answers need not cover the same firms."""
    return np.union1d(_successors(linked), np.flatnonzero(np.isin(unit, finished.successors)))


def _codes(labels: pd.DataFrame) -> pd.DataFrame:
    """A domain is the same whatever its breakdown is called."""
    return labels.drop(columns="breakdown")


def _bare(data: TargetData) -> TargetData:
    return replace(data, tables={}, findings=[])


def _totals(estimates: pd.DataFrame, target: str) -> pd.DataFrame:
    rows = estimates[estimates["target"] == target]
    if (rows["indicator"] == "total").any():
        return rows[rows["indicator"] == "total"]
    means = rows[rows["indicator"] == "mean"]
    return means.assign(**{column: means[column] * means["n_population"] for column in LEVEL_COLUMNS})


def _in_cells(totals: pd.DataFrame, domains: Domains) -> pd.DataFrame:
    variables = totals.columns[totals.columns.get_loc("breakdown") + 1 : totals.columns.get_loc("estimator")]
    row = matching_rows(_codes(domains.labels), totals[variables])
    return totals[LEVEL_COLUMNS].astype(float).reset_index(drop=True).reindex(row).reset_index(drop=True)
