"""Stage 5: one shard of bootstrap replicates."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config.estimators import EstimatorEntry
from smallwood.config.indicators import Indicator
from smallwood.estimators import build
from smallwood.estimators.base import Block, Fits
from smallwood.estimators.model_based import ModelEstimator
from smallwood.indicators.activity import ActiveUnits
from smallwood.indicators.definitions import Distribution, Totals
from smallwood.numerics.arrays import Floats
from smallwood.numerics.seeds import stream
from smallwood.stages.fit import Fitted
from smallwood.stages.joint import EarlierBootstrap, EarlierReplicate
from smallwood.stages.refits import Refits, with_leader
from smallwood.uncertainty.dependence import effect_correlation, fitted_effects
from smallwood.uncertainty.persistence import JOINT, NOW
from smallwood.uncertainty.populations import Drawn, Populations

COLUMNS = ["target", "indicator", "replicate", "cell", "estimate", "truth"]
LOG = logging.getLogger(__name__)


class _Run(NamedTuple):
    """Indicators that share their bootstrap populations."""

    targets: tuple[str, ...]
    tells_inactive_apart: bool


class _Outcome(NamedTuple):
    target: str
    indicator: str
    replicate: int
    estimate: Floats
    truth: Floats


def bootstrap(
    block: Block, entry: EstimatorEntry, fitted: Fitted, seed: int, replicates: range
) -> pd.DataFrame:
    """Each replicate's estimate and true value in each cell. No rows where the error is analytic."""
    outcomes: list[_Outcome] = []
    with threadpool_limits(1, "blas"):
        for run, part in _runs(block.for_model(entry.name), fitted).items() if replicates else ():
            needed = with_leader(replicates, part, entry)
            outcomes += _outcomes(part, run, entry, fitted, seed, needed)
    outcomes = [outcome for outcome in outcomes if outcome.replicate in replicates]
    return _table(sorted(outcomes, key=lambda outcome: outcome.replicate), len(block.domains))


def _outcomes(
    block: Block, run: _Run, entry: EstimatorEntry, fitted: Fitted, seed: int, replicates: list[int]
) -> Iterator[_Outcome]:
    estimator = build(entry)
    assert isinstance(estimator, ModelEstimator)
    fits = {name: fitted.fits[name] for name in run.targets}
    populations = _populations(estimator, block, fits, run)
    compared = [name for name in run.targets if _run_of_total(block, name) == run]
    joint = [
        EarlierBootstrap(earlier, entry, earlier_fit, populations.units[name], fits[name])
        for earlier in block.earlier
        for name, earlier_fit in fitted.earlier.get(earlier.period, {}).items()
        if name in compared
        or (name in fits and "change" in earlier.indicators and block.data[name].follows_past)
    ]
    refitted = Refits(estimator, fits)
    for replicate in replicates:
        drawn = populations.draw(seed, replicate)
        data = {name: populations.observe(real, drawn, seed, replicate) for name, real in block.data.items()}
        for each, before in _earlier_replicates(joint, populations, drawn, seed, replicate):
            name = each.target
            if "change" in each.earlier.indicators:
                data[name] = each.inform(data[name], block.data[name], drawn.values[name], before)
            if name in compared:
                yield _Outcome(name, JOINT + each.earlier.period, replicate, *each.totals(before))
        observed = replace(block, data=data)
        refit_seed = int(stream(seed, "refit", replicate).integers(2**63))
        refits = refitted.fit(observed, refit_seed, replicate)
        estimates = estimator.for_replicates().estimate(observed, refits, refit_seed)
        for key, truth in _truths(block, drawn):
            yield _Outcome(*key, replicate, estimates[key].estimate, truth)
        for name in dict.fromkeys(each.target for each in joint if each.target in compared):
            both = (data[name].completed(refits[name].prediction), data[name].with_unique(drawn.values[name]))
            yield _Outcome(name, NOW, replicate, *map(block.domains.sum, both))
        LOG.info("replicate %d done after %.3f CPU seconds", replicate + 1, time.process_time())
        del drawn, refits  # or the next population would be drawn beside this one


def _earlier_replicates(
    joint: list[EarlierBootstrap], populations: Populations, drawn: Drawn, seed: int, replicate: int
) -> Iterator[tuple[EarlierBootstrap, EarlierReplicate]]:
    """A target that is drawn as the sum of others is so in both periods, or its errors would not persist."""
    for _, group in groupby(joint, lambda each: each.earlier.period):
        period = {each.target: each for each in group}
        truths = {name: each.draw(drawn, seed, replicate) for name, each in period.items()}
        for name, truth in populations.keeping_identities(truths).items():
            yield period[name], period[name].replicate(truth, seed, replicate)


def _runs(block: Block, fitted: Fitted) -> dict[_Run, Block]:
    """An indicator's populations hold only the targets that it needs, so that no other changes its error."""
    runs: dict[_Run, Block] = {}

    def part(run: _Run) -> Block:
        identities = [identity for identity in block.identities if identity.total in run.targets]
        data = {target: block.data[target] for target in run.targets}
        new = replace(block, data=data, indicators={target: [] for target in data}, identities=identities)
        return runs.setdefault(run, new)

    for name, indicators in block.indicators.items():
        for indicator in indicators:
            if fitted.estimates[name, indicator.name].rmse is None:
                apart = indicator.of_active_units and not block.data[name].sample.active.all()
                part(_Run(_needed(block, name, indicator), apart)).indicators[name].append(indicator)
        # A change needs replicates even where the level has an analytic error.
        if any(name in fits for fits in fitted.earlier.values()):
            part(_run_of_total(block, name))
    return runs


def _run_of_total(block: Block, name: str) -> _Run:
    return _Run(_needed(block, name, Indicator(kind="total")), False)


def _needed(block: Block, name: str, indicator: Indicator) -> tuple[str, ...]:
    targets = {name, *indicator.other_targets}
    for _ in block.identities:
        targets.update(*(identity.targets for identity in block.identities if targets & {*identity.targets}))
    return tuple(sorted(targets))


def _populations(estimator: ModelEstimator, block: Block, fits: Fits, run: _Run) -> Populations:
    units = {
        name: estimator.active_units(data, fits[name])
        if run.tells_inactive_apart
        else ActiveUnits(data, estimator.population_model(data, fits[name]))
        for name, data in block.data.items()
    }
    first, *others = (data.population.domain for data in block.data.values())
    comparable = others and all(np.array_equal(first, other) for other in others)
    effects = (
        [fitted_effects(first, fit.prediction, fit.arrays) for fit in fits.values()] if comparable else []
    )
    return Populations(units, block.identities, effect_correlation(effects))


def _truths(block: Block, drawn: Drawn) -> Iterator[tuple[tuple[str, str], Floats]]:
    domains = block.domains
    counts = (
        {}
        if drawn.active is None
        else dict.fromkeys(drawn.values, domains.sum(rows=np.flatnonzero(drawn.active)))
    )
    true = {name: block.data[name].with_unique(values) for name, values in drawn.values.items()}
    totals = Totals(domains, {name: domains.sum(values) for name, values in true.items()}, counts)
    for name, indicators in block.indicators.items():
        distribution = Distribution.of_population(domains, true[name], drawn.active)
        for one in indicators:
            yield (
                (name, one.name),
                distribution.indicator(one) if one.of_distribution else totals.indicator(name, one),
            )


def _table(outcomes: list[_Outcome], n_cells: int) -> pd.DataFrame:
    labels = pd.DataFrame([outcome[:3] for outcome in outcomes], columns=COLUMNS[:3])
    labels = labels.astype({"target": "category", "indicator": "category", "replicate": "int32"})
    return (
        labels.loc[labels.index.repeat(n_cells)]
        .reset_index(drop=True)
        .assign(
            cell=np.tile(np.arange(n_cells, dtype=np.int32), len(outcomes)),
            estimate=np.ravel([outcome.estimate for outcome in outcomes]),
            truth=np.ravel([outcome.truth for outcome in outcomes]),
        )
    )
